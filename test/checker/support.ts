import { expect } from "vitest";
import { createMachine } from "xstate";
import { replay } from "../../checker/replay.ts";
import { verify } from "../../checker/verify.ts";
import { always, sometimes, statecharts } from "../../index.ts";

export const anything = always("anything", () => true);

/** The finding for one property, by exhaustive search unless told otherwise. */
export async function find(system, property = anything, options = {}) {
  const [finding] = await verify(system.open(), [property], {
    search: "exhaustive",
    seed: "test",
    suite: "test",
    ...options,
  });
  return finding;
}

/** The system with one session for all its searches, so that each transition is computed once. */
export function withOneSession(system) {
  const session = system.open();
  return { open: () => session };
}

/** Whether some state satisfies the predicate. A search that does not decide this fails the test. */
export async function reachable(system, predicate) {
  const { verdict } = await find(system, sometimes("reachable", predicate));
  expect(["holds", "violated"]).toContain(verdict);
  return verdict === "holds";
}

/** Every value that `read` gives in some state. A search that does not finish fails the test. */
export async function valuesOf(system, read) {
  const seen = new Set();
  const { verdict } = await find(
    system,
    always("collect", (view) => seen.add(read(view)).size > 0),
  );
  expect(verdict).toBe("holds");
  return [...seen];
}

export const outcomeOf = async (system, property, path) => (await replay(system.open(), property, path)).outcome;

/** One machine named `m`, with an input for each listed event type. */
export function single(config, types = [], more = {}) {
  const machine = config.__xstatenode ? config : createMachine(config);
  return statecharts({
    actors: { m: machine },
    inputs: { m: types.map((type) => (typeof type === "string" ? { type } : type)) },
    ...more,
  });
}

export const fair = (type) => ({ event: { type }, fair: true });

export const eventsOf = (finding) => finding.path.steps.map((step) => step.event ?? step.action);
