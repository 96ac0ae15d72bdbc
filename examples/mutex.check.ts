// Mutual exclusion through a lock server. Both clients want the lock again and again.
// Without fairness the server could ignore one client's request for ever; with it, a queue lets nobody starve.
// The broken twin answers "busy" and has clients ask again, so one of them can lose every race, even on a fair run.
import { always, eventually, type Suite, sometimes, statecharts, suite } from "stopcheck";
import { type AnyStateMachine, assign, enqueueActions, sendTo, setup } from "xstate";

const client = setup({
  types: {} as { context: { id: string }; input: { id: string }; events: { type: "granted" | "busy" } },
  actions: {
    tell: sendTo(
      ({ system }) => system.get("lock"),
      ({ context }, type: "acquire" | "release") => ({ type, client: context.id }),
    ),
  },
}).createMachine({
  id: "client",
  context: ({ input }) => input,
  initial: "thinking",
  states: {
    thinking: { after: { 100: "waiting" } },
    waiting: { entry: { type: "tell", params: "acquire" }, on: { granted: "critical", busy: "thinking" } },
    critical: { after: { 10: "thinking" }, exit: { type: "tell", params: "release" } },
  },
});

const lockSetup = setup({
  types: {} as { context: { queue: string[] }; events: { type: "acquire" | "release"; client: string } },
  guards: { someoneWaits: ({ context }) => context.queue.length > 0 },
  actions: {
    answer: sendTo(
      ({ event, system }) => system.get(event.client),
      (_, type: "granted" | "busy") => ({ type }),
    ),
    join: assign({ queue: ({ context, event }) => [...context.queue, event.client] }),
    grantNext: enqueueActions(({ context, enqueue, system }) => {
      enqueue.sendTo(system.get(context.queue[0] ?? ""), { type: "granted" });
      enqueue.assign({ queue: context.queue.slice(1) });
    }),
  },
});

const free = lockSetup.createStateConfig({
  on: { acquire: { target: "held", actions: { type: "answer", params: "granted" } } },
});

const queueingLock = lockSetup.createMachine({
  id: "lock",
  context: { queue: [] },
  initial: "free",
  states: {
    free,
    held: {
      on: {
        acquire: { actions: "join" },
        release: [{ guard: "someoneWaits", actions: "grantNext" }, { target: "free" }],
      },
    },
  },
});

const refusingLock = lockSetup.createMachine({
  id: "lock",
  context: { queue: [] },
  initial: "free",
  states: { free, held: { on: { acquire: { actions: { type: "answer", params: "busy" } }, release: "free" } } },
});

function mutex(name: string, lock: AnyStateMachine, expect?: Suite["expect"]): Suite {
  return suite({
    name,
    system: statecharts({
      actors: { lock, a: { machine: client, input: { id: "a" } }, b: { machine: client, input: { id: "b" } } },
      network: { ordered: true },
    }),
    properties: [
      always("exclusive", ({ actors }) => !(actors.a?.matches("critical") && actors.b?.matches("critical"))),
      sometimes("contended", ({ actors }) => actors.a?.value === "critical" && actors.b?.value === "waiting"),
      eventually("b-gets-the-lock", ({ actors }) => actors.b?.value === "critical"),
    ],
    expect,
  });
}

export default [
  mutex("mutex-queueing", queueingLock),
  mutex("mutex-refusing", refusingLock, { "b-gets-the-lock": "violated" }),
];
