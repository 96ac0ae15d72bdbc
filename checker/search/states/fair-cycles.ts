// Finds fair loops among explored states. A run can circle fairly in a strongly connected component if each fairness
// group is somewhere disabled, taken or restarted.
import type { State, StateGraph } from "../../space.ts";
import { type Step, type StepName, serves } from "../../step.ts";
import type { Graph } from "./graph.ts";
import type { StateStore } from "./state-store.ts";

interface Edge {
  readonly step: Step;
  /** The number of the next state, or -1 if it is outside the component. */
  readonly to: number;
}

/** The explored states. A component is a sorted list of their numbers. */
export class ExploredRegion {
  readonly #space: StateGraph;
  readonly #store: StateStore;
  readonly #heartbeat: () => void;

  constructor(space: StateGraph, store: StateStore, heartbeat: () => void) {
    this.#heartbeat = heartbeat;
    this.#space = space;
    this.#store = store;
  }

  /** The fair component with the earliest state, among those whose states are accepted. */
  nearestFairCycle(graph: Graph, accept: (node: number) => boolean): Int32Array | undefined {
    let nearest: Int32Array | undefined;
    graph.cycles((nodes) => {
      if (!accept(nodes[0] as number)) return;
      const sorted = nodes.toSorted();
      if ((sorted[0] as number) < (nearest?.[0] ?? this.#store.size) && this.#isFair(sorted)) nearest = sorted;
    });
    return nearest;
  }

  #isFair(component: Int32Array): boolean {
    let owed: string[] | undefined;
    for (const node of component) {
      const edges = this.#edges(node, component);
      owed = (owed ?? fairGroups(edges)).filter((group) => !excuses(edges, group));
      if (owed.length === 0) return true;
    }
    return false;
  }

  /** A loop from the component's first state on which each fairness group enabled there is taken or disabled. */
  fairLoop(component: Int32Array): StepName[] {
    const entry = component[0] as number;
    const loop: Edge[] = [];
    const here = (): number => loop.at(-1)?.to ?? entry;
    for (const group of fairGroups(this.#edges(entry, component))) {
      if (loop.some(({ step, to }) => serves(step, group) || !fairGroups(this.#edges(to, component)).includes(group)))
        continue;
      for (const edge of this.#shortestPath(here(), component, (node) => excuses(this.#edges(node, component), group)))
        loop.push(edge);
      const taken = this.#edges(here(), component).find(({ step, to }) => serves(step, group) && to >= 0);
      if (taken) loop.push(taken);
    }
    return [...loop, ...this.#shortestPath(here(), component, (node) => node === entry)].map(({ step }) => step.name);
  }

  /** The shortest way within the component to an accepted state. */
  #shortestPath(start: number, component: Int32Array, accept: (node: number) => boolean): Edge[] {
    const cameBy = new Map<number, { from: number; edge: Edge } | undefined>([[start, undefined]]);
    for (const node of cameBy.keys()) {
      if (accept(node)) {
        const shortestPath: Edge[] = [];
        for (let hop = cameBy.get(node); hop; hop = cameBy.get(hop.from)) shortestPath.push(hop.edge);
        return shortestPath.reverse();
      }
      for (const edge of this.#edges(node, component))
        if (edge.to >= 0 && !cameBy.has(edge.to)) cameBy.set(edge.to, { from: node, edge });
    }
    throw new Error("A component is not connected.");
  }

  #edges(node: number, component: Int32Array): Edge[] {
    this.#heartbeat();
    const edges: Edge[] = [];
    const visit = (step: Step, next: State): void => {
      const to = this.#store.indexOf(next);
      edges.push({ step, to: contains(component, to) ? to : -1 });
    };
    this.#space.expand(this.#store.get(node), visit, true);
    return edges;
  }
}

function fairGroups(edges: readonly Edge[]): string[] {
  return edges.flatMap(({ step }) => step.fair ?? []);
}

/** Whether a loop through this state can be fair to the group: it is disabled here, or served without leaving. */
function excuses(edges: readonly Edge[], group: string): boolean {
  return edges.every(({ step }) => step.fair !== group) || edges.some(({ step, to }) => to >= 0 && serves(step, group));
}

function contains(sorted: Int32Array, value: number): boolean {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === value;
}
