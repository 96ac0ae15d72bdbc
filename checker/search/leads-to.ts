import type { Property } from "../property.ts";
import { withSchedule } from "../run-error.ts";
import type { Space, State } from "../space.ts";
import type { Step } from "../step.ts";
import { BatchInserter } from "./batch-inserter.ts";
import type { Budget } from "./budget.ts";
import { explore } from "./explore.ts";
import { Graph, IntList } from "./graph.ts";
import { ExploredRegion, LEFT_BOUNDS } from "./liveness.ts";
import type { Proof } from "./proof.ts";
import { StateStore } from "./state-store.ts";

// What is known of an expanded state, as bits.
const GOAL = 1;
/** The goal is false, and the trigger was true here or earlier on the way by which the search came. */
const OWED = 2;
/** No step is forced. */
const MAY_STOP = 4;
const BEYOND_BOUNDS = 8;

/**
 * Looks for a weakly fair run on which the trigger is true, and the goal is false from then on. Each state is stored
 * once. The edges that leave states without the goal make a graph, and the part of it that the triggers reach is then
 * searched as `liveness` searches its own.
 */
export async function searchLeadsTo<V>(
  space: Space<V>,
  property: Property<V>,
  trigger: Property<V>,
  budget: Budget,
): Promise<Proof> {
  const [isGoal, isTrigger] = [space.tester(property), space.tester(trigger)];
  const store = new StateStore(space.width);
  const graph = new Graph();
  const flags = new IntList();
  const region = new ExploredRegion(space, store, () => budget.pacer.heartbeat());
  // Where the goal is true, no edge is kept, so the numbers of the next states are not needed at once.
  const inserter = new BatchInserter(store, space.width, () => {});
  store.add(space.initial, -1);
  let current = 0;
  let forced = false;
  let triggered = false;
  const pass = (_: Step, next: State): void => inserter.add(next, current);
  const link = (step: Step, next: State): void => {
    forced ||= step.fair !== undefined;
    graph.link(store.add(next, current));
  };
  const classify = (state: State, index: number): number => {
    try {
      const fires = isTrigger(state);
      triggered ||= fires;
      return isGoal(state) ? GOAL : fires ? OWED : (flags.items[store.parentOf(index)] ?? 0) & OWED;
    } catch (error) {
      throw withSchedule(error, region.lasso(store.ancestry(index), []).steps);
    }
  };
  const expand = (state: State, index: number): boolean => {
    let bits = classify(state, index);
    current = index;
    forced = false;
    if (bits === GOAL) space.expand(state, pass);
    else space.expand(state, link, true);
    graph.finishNode();
    if (bits !== GOAL && !forced) bits |= space.beyondBounds?.(state) ? BEYOND_BOUNDS : MAY_STOP;
    flags.push(bits);
    return bits === (OWED | MAY_STOP);
  };
  const reserve = (): number => graph.reserve + store.size * 16;
  const { depth, cut } = await explore(store, { expand, flush: () => inserter.flush(), reserve }, budget);

  const found = { states: store.size, triggered };
  const has = (node: number, bit: number): boolean => ((flags.items[node] as number) & bit) !== 0;
  const { order, from } = graph.spread(
    (node) => has(node, OWED),
    (node) => !has(node, GOAL),
  );
  const wayTo = (node: number): number[] => {
    const tail: number[] = [];
    let first = node;
    for (; from[first] !== first; first = from[first] as number) tail.push(first);
    return [...store.ancestry(first), ...tail.reverse()];
  };
  const deadEnd = order.find((node) => has(node, MAY_STOP));
  if (deadEnd !== undefined) return { ...found, path: region.lasso(wayTo(deadEnd), []) };
  const cycle = region.nearestFairCycle(graph, (node) => from[node] !== -1);
  if (cycle) return { ...found, path: region.lasso(wayTo(cycle[0] as number), region.fairLoop(cycle)) };
  if (cut !== undefined) return { ...found, depth, cut };
  return order.some((node) => has(node, BEYOND_BOUNDS)) ? { ...found, cut: LEFT_BOUNDS } : found;
}
