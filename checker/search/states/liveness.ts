import type { Property } from "../../property.ts";
import { withSchedule } from "../../run-error.ts";
import type { Space, State } from "../../space.ts";
import type { Path, Step, StepName } from "../../step.ts";
import { Automaton, type Moment } from "../automaton.ts";
import type { Budget } from "../budget.ts";
import type { Proof } from "../proof.ts";
import { explore, stepsAlong } from "./explore.ts";
import { ExploredRegion } from "./fair-cycles.ts";
import { Graph } from "./graph.ts";
import { IntList } from "./int-list.ts";
import { StateStore } from "./state-store.ts";

const LEFT_BOUNDS =
  "Some runs leave the constraint while they are still waiting, and what they do then was not searched.";

// What is known of an expanded state, as bits.
const GOAL = 1;
/** The goal is owed on the way by which the search came. */
const OWED = 2;
/** No step is forced. */
const MAY_STOP = 4;
const BEYOND_BOUNDS = 8;

/**
 * Looks for a weakly fair run on which a goal is owed for ever: the run stops where no step is forced, or ends in a fair
 * loop. Each state is stored once. The edges that leave states without the goal make a graph, and such a run lies in the
 * part of it that can be reached from a state where the goal is owed.
 */
export async function searchLiveness<V>(space: Space<V>, property: Property<V>, budget: Budget): Promise<Proof> {
  const { trigger } = property;
  const [isGoal, isTrigger] = [space.tester(property), trigger && space.tester(trigger)];
  // With no trigger, the goal is owed only once. States that have it are not stored, so all the others owe it.
  const isCleared = (state: State): boolean => trigger === undefined && isGoal(state);
  if (isCleared(space.initial)) return { states: 1 };
  const automaton = new Automaton(property);
  const store = new StateStore(space.width);
  const graph = new Graph();
  const flags = new IntList();
  const has = (node: number, bit: number): boolean => ((flags.items[node] ?? 0) & bit) !== 0;
  const region = new ExploredRegion(space, store, () => budget.pacer.heartbeat());
  store.add(space.initial, -1);
  let current = 0;
  let forced = false;
  const pass = (_: Step, next: State): number => store.add(next, current);
  const link = (step: Step, next: State): void => {
    forced ||= step.fair !== undefined;
    if (!isCleared(next)) graph.link(store.add(next, current));
  };
  const classify = (state: State, index: number): number => {
    if (isTrigger === undefined) return OWED;
    const test = (asked: Property<V>): boolean => (asked === trigger ? isTrigger : isGoal)(state);
    const here: Moment<V> = { test, view: () => space.view(state) };
    try {
      const memory = automaton.next(here, has(store.parentOf(index), OWED) ? "owed" : "open");
      return memory === "met" ? GOAL : memory === "owed" ? OWED : 0;
    } catch (error) {
      throw withSchedule(error, stepsAlong(space, store.runTo(index)));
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
  const { depth, cut } = await explore(store, { expand, reserve }, budget);

  const found = { states: store.size, triggered: automaton.triggered };
  const { order, from } = graph.spread(
    (node) => has(node, OWED),
    (node) => !has(node, GOAL),
  );
  /** The way to a state that keeps the goal owed, followed by a loop. */
  const lasso = (node: number, loop: readonly StepName[]): Path => {
    const tail: State[] = [];
    let first = node;
    for (; from[first] !== first; first = from[first] as number) tail.push(store.get(first));
    const stem = stepsAlong(space, [...store.runTo(first), ...tail.reverse()]);
    return { steps: [...stem, ...loop], loop: stem.length };
  };
  const deadEnd = order.find((node) => has(node, MAY_STOP));
  if (deadEnd !== undefined) return { ...found, path: lasso(deadEnd, []) };
  const cycle = region.nearestFairCycle(graph, (node) => from[node] !== -1);
  if (cycle) return { ...found, path: lasso(cycle[0] as number, region.fairLoop(cycle)) };
  if (cut !== undefined) return { ...found, depth, cut };
  return order.some((node) => has(node, BEYOND_BOUNDS)) ? { ...found, cut: LEFT_BOUNDS } : found;
}
