import type { RunError } from "../../checker/run-error.ts";
import { stepsAlong } from "../../checker/search/states/explore.ts";
import { StateStore } from "../../checker/search/states/state-store.ts";
import type { StateGraph } from "../../checker/space.ts";
import type { Composition } from "./composition.ts";

/**
 * The exception with the shortest run. A search that meets one does not know its steps, so this goes over the same
 * states again. Call it only once a failed state has been reached, since it has no budget.
 */
export function firstFailure(composition: Composition, graph: StateGraph): RunError | undefined {
  const store = new StateStore(graph.width);
  store.add(graph.initial, -1);
  for (let index = 0; index < store.size; index++) {
    const state = store.get(index);
    const failure = composition.failure(state);
    if (failure) return failure.after(stepsAlong(graph, store.runTo(index)));
    graph.expand(state, (_step, next) => store.add(next, index));
  }
  return undefined;
}
