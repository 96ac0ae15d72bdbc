import {
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type AnyStateNode,
  matchesState,
  pathToStateValue,
  type StateValue,
} from "xstate";
import { nearestName } from "../../errors.ts";
import { memo } from "../../memo.ts";
import { brief } from "../../validate.ts";
import { nodesOf } from "../nodes.ts";

/** XState answers false when asked for a state or tag that does not exist. This notices when a predicate asks for one. */
export class StateQueries {
  /** The first such question since this was last cleared, as the end of a sentence. */
  mistake: string | undefined;
  readonly #watched = new WeakMap<AnyMachineSnapshot, AnyMachineSnapshot>();
  readonly #charts = new WeakMap<AnyStateMachine, Chart>();

  /** A copy of the snapshot for predicates, whose `matches` and `hasTag` are checked. */
  watch(actor: string, snapshot: AnyMachineSnapshot): AnyMachineSnapshot {
    return memo(this.#watched, snapshot, () => {
      const chart = memo(this.#charts, snapshot.machine, () => chartOf(snapshot.machine));
      const note = (what: string, name: string, known: readonly string[]): false => {
        const nearest = nearestName(name, known);
        const hint = nearest === undefined ? `It has no ${what}s.` : `Did you mean "${nearest}"?`;
        this.mistake ??= `the ${what} "${name}", which "${actor}" does not have. ${hint}`;
        return false;
      };
      const matches = (query: StateValue): boolean => {
        const unknown = branchesOf(query).find(({ value }) => !isState(chart, value));
        return unknown ? note("state", unknown.path, chart.paths) : snapshot.matches(query);
      };
      const hasTag = (tag: string): boolean =>
        chart.tags.includes(tag) ? snapshot.hasTag(tag) : note("tag", String(tag), chart.tags);
      return Object.freeze({ ...snapshot, matches, hasTag }) as AnyMachineSnapshot;
    });
  }
}

interface Chart {
  readonly nodes: readonly AnyStateNode[];
  readonly paths: readonly string[];
  readonly tags: readonly string[];
  /** A state value in which every state is active at once. */
  readonly everything: StateValue;
}

function chartOf({ root }: AnyStateMachine): Chart {
  const canBeActive = (node: AnyStateNode): boolean => node.type !== "history";
  const allActive = (node: AnyStateNode): StateValue => {
    const children = Object.values(node.states).filter(canBeActive);
    return Object.setPrototypeOf(Object.fromEntries(children.map((child) => [child.key, allActive(child)])), null);
  };
  const nodes = nodesOf(root).slice(1).filter(canBeActive);
  const tags = [root, ...nodes].flatMap((node) => node.tags);
  return { nodes, paths: nodes.map(({ path }) => path.join(".")), tags, everything: allActive(root) };
}

/** A query that names several regions, as one query for each. `value` is undefined for what is no state value at all. */
function branchesOf(query: unknown): { readonly path: string; readonly value?: StateValue }[] {
  if (typeof query === "string") return [{ path: query, value: query }];
  if (typeof query !== "object" || query === null) return [{ path: brief(query) }];
  if ("machine" in query && "matches" in query) return [];
  return Object.entries(query).flatMap(([key, inner]) => {
    const branches = branchesOf(inner);
    if (branches.length === 0) return { path: key, value: { [key]: {} } };
    return branches.map(({ path, value }) => ({
      path: `${key}.${path}`,
      value: value === undefined ? undefined : { [key]: value },
    }));
  });
}

function isState({ everything, nodes }: Chart, value: StateValue | undefined): boolean {
  if (value === undefined) return false;
  // The second test is for a state with a dot in its name, which XState splits on both sides of the comparison.
  return matchesState(value, everything) || nodes.some(({ path }) => matchesState(value, pathToStateValue(path)));
}
