// Two-phase commit as in the TwoPhase specification of Gray and Lamport, "Consensus on Transaction Commit" (2006):
// one transaction manager and n resource managers, on a network that never forgets a message.
import { always, type Suite, statecharts, suite } from "stopcheck";
import { assign, enqueueActions, sendTo, setup } from "xstate";

export const resourceManager = setup({
  types: {} as {
    context: { id: string };
    input: { id: string };
    events: { type: "prepare" | "give-up" | "commit" | "abort" };
  },
  actions: {
    vote: sendTo(
      ({ system }) => system.get("tm"),
      ({ context }) => ({ type: "prepared", rm: context.id }),
    ),
  },
}).createMachine({
  id: "resource-manager",
  context: ({ input }) => input,
  initial: "working",
  on: { commit: ".committed", abort: ".aborted" },
  states: {
    working: { on: { prepare: { target: "prepared", actions: "vote" }, "give-up": "aborted" } },
    prepared: {},
    committed: { type: "final" },
    aborted: { type: "final" },
  },
});

export const transactionManager = setup({
  types: {} as {
    context: { rms: string[]; prepared: string[] };
    input: { rms: string[] };
    events: { type: "prepared"; rm: string } | { type: "commit" | "abort" };
  },
  guards: { allPrepared: ({ context }) => context.prepared.length === context.rms.length },
  actions: {
    // Kept in the order of `rms`, so that the order of the votes does not make new states.
    countVote: assign({
      prepared: ({ context, event }) =>
        context.rms.filter((rm) => context.prepared.includes(rm) || ("rm" in event && rm === event.rm)),
    }),
    announce: enqueueActions(({ context, event, enqueue, system }) => {
      for (const rm of context.rms) enqueue.sendTo(system.get(rm), { type: event.type });
    }),
  },
}).createMachine({
  id: "transaction-manager",
  context: ({ input }) => ({ rms: input.rms, prepared: [] }),
  initial: "collecting",
  states: {
    collecting: {
      on: {
        prepared: { actions: "countVote" },
        commit: { guard: "allPrepared", target: "committed", actions: "announce" },
        abort: { target: "aborted", actions: "announce" },
      },
    },
    committed: { type: "final" },
    aborted: { type: "final" },
  },
});

export function twoPhase(count: number, { symmetry = false, manager = transactionManager } = {}): Suite {
  const rms = Array.from({ length: count }, (_, index) => `rm${index}`);
  return suite({
    name: `two-phase-${count}${symmetry ? "-symmetric" : ""}`,
    system: statecharts({
      actors: {
        tm: { machine: manager, input: { rms } },
        ...Object.fromEntries(rms.map((id) => [id, { machine: resourceManager, input: { id } }])),
      },
      inputs: {
        tm: [{ type: "commit" }, { type: "abort" }],
        ...Object.fromEntries(rms.map((id) => [id, [{ type: "prepare" }, { type: "give-up" }]])),
      },
      network: { duplicate: "unbounded" },
      symmetry: symmetry ? [rms] : [],
    }),
    properties: [
      always("consistent", ({ actors }) => {
        const states = rms.map((rm) => actors[rm]?.value);
        return !(states.includes("committed") && states.includes("aborted"));
      }),
    ],
  });
}
