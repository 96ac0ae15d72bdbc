import type { Space, State } from "../checker/space.ts";
import type { Call, Ledger } from "../models/ledger.ts";
import type { View } from "../models/view.ts";
import type { Metrics } from "./summary.ts";

/** Each metric's worst and best value over all schedules. They need not come from the same schedule. */
export interface Extremes {
  readonly worst: Metrics;
  readonly best: Metrics;
}

/** One state after the cancel, with the counts so far. */
interface Node {
  readonly state: State;
  /** The fewest steps from the cancel. */
  readonly depth: number;
  readonly ended: boolean;
  readonly dispatches: number;
  readonly effects: number;
  readonly uncommitted: number;
  readonly predecessors: Node[];
  readonly successors: Node[];
}

function total(ledger: Ledger, count: (call: Call) => number): number {
  return ledger.calls.reduce((sum, call) => sum + count(call), 0);
}

/** Every state that can follow `start`, breadth first, or undefined if there are more than `limit`. */
function statesAfter(space: Space<View>, start: State, limit: number): Node[] | undefined {
  const nodes = new Map<string, Node>();
  const nodeOf = (state: State, depth: number): Node => {
    const key = state.join();
    const known = nodes.get(key);
    if (known) return known;
    const { ledger } = space.view(state);
    const node: Node = {
      state: state.slice(),
      depth,
      ended: ledger.ended,
      dispatches: total(ledger, (call) => call.dispatchesAfterCancel),
      effects: total(ledger, (call) => call.effectsAfterCancel),
      uncommitted: total(ledger, (call) => Number(call.dispatches > 0 && !call.committed)),
      predecessors: [],
      successors: [],
    };
    nodes.set(key, node);
    return node;
  };
  nodeOf(start, 0);
  for (const node of nodes.values()) {
    if (nodes.size > limit) return undefined;
    space.expand(node.state, (_step, state) => {
      const next = nodeOf(state, node.depth + 1);
      node.successors.push(next);
      next.predecessors.push(node);
    });
  }
  return [...nodes.values()];
}

const most = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), 0);
const least = (values: readonly number[]): number => values.reduce((a, b) => Math.min(a, b), Infinity);

/**
 * The lowest value at which a count that never falls can finish. It has finished in a state from which it cannot rise
 * again. This also works for a policy that loops for ever, whose schedules have no last state.
 */
function lowestFinal(nodes: readonly Node[], count: (node: Node) => number): number {
  const rising = new Set(nodes.filter((node) => node.successors.some((next) => count(next) > count(node))));
  for (const node of rising) for (const earlier of node.predecessors) rising.add(earlier);
  return least(nodes.filter((node) => !rising.has(node)).map(count));
}

/** The most steps to the run's end, worked out backwards from it. Infinite if a loop or a dead end can come first. */
function longestToEnd(nodes: readonly Node[]): number {
  const steps = new Map(nodes.filter((node) => node.ended).map((node) => [node, 0]));
  const unmeasured = new Map(nodes.map((node) => [node, node.successors.length]));
  for (const node of steps.keys()) {
    for (const earlier of node.predecessors) {
      const left = (unmeasured.get(earlier) ?? 0) - 1;
      unmeasured.set(earlier, left);
      if (left === 0 && !earlier.ended)
        steps.set(earlier, 1 + most(earlier.successors.map((next) => steps.get(next) ?? 0)));
    }
  }
  return steps.size === nodes.length ? most([...steps.values()]) : Infinity;
}

/** Explores every interleaving from the state just after a cancel. Returns undefined past `limit` states. */
export function extremesFrom(space: Space<View>, start: State, limit: number): Extremes | undefined {
  const nodes = statesAfter(space, start, limit);
  if (nodes === undefined) return undefined;
  const ends = nodes.filter(
    (node) => node.ended && (node.depth === 0 || node.predecessors.some(({ ended }) => !ended)),
  );
  const orphans = ends.map((node) => node.uncommitted);
  const breaches = (node: Node): number => node.dispatches + node.effects;
  return {
    worst: {
      dispatches: most(nodes.map((node) => node.dispatches)),
      orphans: most(orphans),
      latency: longestToEnd(nodes),
      effects: most(nodes.map((node) => node.effects)),
      compliance: Number(most(nodes.map(breaches)) === 0),
    },
    best: {
      dispatches: lowestFinal(nodes, (node) => node.dispatches),
      orphans: ends.length === 0 ? 0 : least(orphans),
      latency: least(ends.map((node) => node.depth)),
      effects: lowestFinal(nodes, (node) => node.effects),
      compliance: Number(lowestFinal(nodes, breaches) === 0),
    },
  };
}
