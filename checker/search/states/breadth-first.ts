import type { Property } from "../../property.ts";
import type { Space, State, StateGraph, Symmetry, Tester } from "../../space.ts";
import type { Path, Step } from "../../step.ts";
import type { Budget } from "../budget.ts";
import type { Proof } from "../proof.ts";
import { explore, findStep, sameState, stepsAlong } from "./explore.ts";
import { PackedStore } from "./packed-store.ts";

export type Testable<V> = StateGraph & Pick<Space<V>, "tester">;

interface Options<V> {
  readonly budget: Budget;
  readonly symmetry?: Symmetry<V>;
  readonly maxDepth?: number;
  /** Is asked about each state as it is reached. One that it refuses is left out. */
  readonly admit?: (state: State) => boolean;
}

/**
 * Visits every reachable state, looking for one that breaks each `always` and one that satisfies each `sometimes`.
 * The paths that it finds are the shortest. It stops early once every property has one.
 */
export async function breadthFirst<V>(
  space: Testable<V>,
  properties: readonly Property<V>[],
  { budget, symmetry, maxDepth, admit }: Options<V>,
): Promise<Proof[]> {
  const hits = new Map<Property<V>, number>();
  let open = properties.map((property): { property: Property<V>; test: Tester; wanted: boolean } => {
    const wanted = property.kind === "sometimes";
    return symmetry
      ? { property, test: symmetry.finder(property, wanted), wanted: true }
      : { property, test: space.tester(property), wanted };
  });
  const store = new PackedStore(space.width, (state, index) => {
    for (const goal of open) {
      if (goal.test(state) !== goal.wanted) continue;
      hits.set(goal.property, index);
      open = open.filter((other) => other !== goal);
    }
  });
  const visit = (_step: Step | undefined, next: State): void => {
    if (admit === undefined || admit(next)) store.offer(symmetry === undefined ? next : symmetry.representative(next));
  };
  const bySlot = symmetry || admit ? undefined : space.bySlot;
  const expand = (state: State): boolean => {
    if (open.length === 0) return true;
    if (bySlot) store.offerSuccessors(bySlot);
    else space.expand(state, visit);
    return open.length === 0;
  };
  visit(undefined, space.initial);
  store.flush();
  const { depth, cut } = await explore(store, { expand, flush: () => store.flush() }, budget, maxDepth);
  return properties.map((property) => {
    const hit = hits.get(property);
    if (hit === undefined) return cut === undefined ? { states: store.size } : { states: store.size, depth, cut };
    const run = store.runTo(hit);
    return {
      states: hit + 1,
      path: symmetry ? unfold(space, symmetry, property, run) : { steps: stepsAlong(space, run) },
    };
  });
}

/** With symmetry, consecutive stored states need not be one step apart. This finds a real run through their classes. */
function unfold<V>(space: Testable<V>, symmetry: Symmetry<V>, property: Property<V>, classes: readonly State[]): Path {
  const run = [space.initial];
  for (const target of classes.slice(1)) {
    run.push(findStep(space, run.at(-1) as State, (next) => sameState(symmetry.representative(next), target)).next);
  }
  const test = space.tester(property);
  const aligned = symmetry.align(run, (state) => test(state) === (property.kind === "sometimes"));
  return { steps: stepsAlong(space, aligned) };
}
