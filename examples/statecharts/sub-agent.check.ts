// A parent passes a stop on to a sub-agent in another process, so the cancel crosses the network and can be lost.
import { properties, type Suite, statecharts, suite } from "stopcheck";
import { type AnyStateMachine, createMachine, fromPromise, sendTo, setup } from "xstate";

const tell = (actor: string, type: string) => sendTo(({ system }) => system.get(actor), { type });

const helper = setup({
  actors: { book: fromPromise(async () => "ticket"), fence: fromPromise(async () => "fenced") },
}).createMachine({
  id: "helper",
  initial: "idle",
  states: {
    // The cancel may overtake the task.
    idle: { on: { task: "booking", cancel: "finished" } },
    booking: { invoke: { src: "book", onDone: "finished", onError: "fencing" }, on: { cancel: "fencing" } },
    fencing: { invoke: { src: "fence", onDone: "finished", onError: { target: "fencing", reenter: true } } },
    // Its answer can be lost too, so it says so twice.
    finished: { entry: tell("parent", "finished"), after: { 1000: { actions: tell("parent", "finished") } } },
  },
});

/** Sends the cancel once, and ends. */
const hasty = createMachine({
  id: "parent",
  initial: "waiting",
  states: {
    waiting: {
      entry: tell("helper", "task"),
      on: { finished: "done", stop: { target: "done", actions: tell("helper", "cancel") } },
    },
    done: { type: "final" },
  },
});

/** Ends only once the helper has finished, and repeats the cancel in case it was lost. */
const patient = createMachine({
  id: "parent",
  initial: "waiting",
  on: { finished: ".done" },
  states: {
    waiting: { entry: tell("helper", "task"), on: { stop: "cancelling" }, after: { 60000: "cancelling" } },
    cancelling: { entry: tell("helper", "cancel"), after: { 1000: "repeating" } },
    repeating: { entry: tell("helper", "cancel") },
    done: { type: "final" },
  },
});

function check(name: string, parent: AnyStateMachine, expect: Suite["expect"]): Suite {
  return suite({
    name,
    system: statecharts({
      actors: { parent, helper },
      cancel: { actor: "parent", event: { type: "stop" } },
      calls: { book: { provider: "fencing", key: "booking-7" }, fence: { fence: "book" } },
      drop: 1,
    }),
    properties: [properties["no-dispatch-after-cancel"], properties["no-orphans"], properties.settles],
    // No parent can keep the helper from booking while the cancel is still on its way.
    expect: { "no-dispatch-after-cancel": "violated", ...expect },
  });
}

export default [
  check("hasty-parent", hasty, { "no-orphans": "violated", settles: "violated" }),
  check("patient-parent", patient, {}),
];
