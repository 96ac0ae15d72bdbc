import { TooLargeError } from "../errors.ts";
import type { State, StateGraph } from "../space.ts";
import type { StepName } from "../step.ts";
import type { Budget } from "./budget.ts";
import type { StateStore } from "./state-store.ts";

export interface Exploration {
  /** Every state at up to this many steps from the start is in the store. */
  readonly depth: number;
  /** Why it ended before its queue was empty, unless the caller asked for that. */
  readonly cut?: string;
}

/** Adds one state's successors to the store. Gives true when there is no need to go on. */
export type Expander = (state: State, index: number) => boolean;

/** Breadth-first order, within a budget. The store is the queue. */
export async function explore(
  store: StateStore,
  expander: Expander,
  budget: Budget,
  maxDepth = Number.POSITIVE_INFINITY,
): Promise<Exploration> {
  const state = store.get(0);
  let depth = 0;
  let levelEnd = 1;
  let index = 0;
  /** Kept apart from the loop that awaits, which the compiler optimises less well. */
  const batch = (): boolean => {
    for (const end = index + 32; index < end && store.size <= budget.states; index++) {
      if (index === store.size) return true;
      if (index === levelEnd) {
        depth++;
        levelEnd = store.size;
      }
      if (depth >= maxDepth || expander(store.get(index, state), index)) return true;
    }
    return false;
  };
  try {
    while (!batch()) {
      let cut = budget.spent(store.size);
      if (cut === undefined && budget.pacer.due) {
        await budget.pacer.breathe({ search: "exhaustive", count: store.size, unit: "states" });
        cut = budget.starved(store.nextGrowth);
      }
      if (cut !== undefined) return { depth, cut };
    }
    return { depth };
  } catch (error) {
    if (error instanceof TooLargeError) return { depth, cut: error.message };
    if (error instanceof RangeError && /allocation failed/i.test(error.message))
      return { depth, cut: "The search ran out of memory." };
    throw error;
  }
}

export function sameState(a: State, b: State): boolean {
  return a.every((cell, slot) => cell === b[slot]);
}

/** The first step from `state` whose result is accepted, and that result. */
export function findStep(
  space: StateGraph,
  state: State,
  accept: (next: State) => boolean,
): { name: StepName; next: State } {
  let found: { name: StepName; next: State } | undefined;
  space.expand(state, ({ name }, next) => {
    if (found === undefined && accept(next)) found = { name, next: next.slice() };
  });
  if (found === undefined) throw new Error("A stored state does not follow from its parent.");
  return found;
}

/** The steps between consecutive states. Finding them again is cheaper than storing one for each state. */
export function stepsAlong(space: StateGraph, run: readonly State[]): StepName[] {
  return run
    .slice(1)
    .map((target, index) => findStep(space, run[index] as State, (next) => sameState(next, target)).name);
}
