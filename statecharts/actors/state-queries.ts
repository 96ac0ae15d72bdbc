import {
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type AnyStateNode,
  matchesState,
  pathToStateValue,
  type StateValue,
} from "xstate";
import { didYouMean } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import { brief } from "../../checker/support/validate.ts";
import { nodesOf } from "../nodes.ts";

/** A state or tag that a predicate asked for, and the nodes of which one must be active for a yes. */
export interface Question {
  readonly actor: string;
  readonly what: string;
  readonly nodes: readonly AnyStateNode[];
}

/** XState answers false when asked for a state or tag that does not exist. This notices what predicates ask for. */
export class StateQueries {
  /** The first such question since this was last cleared, as the end of a sentence. */
  mistake: string | undefined;
  /** By actor and what was asked. */
  readonly asked = new Map<string, Question>();
  /** By actor, the context fields that a predicate read in a state that lacks them. */
  readonly absentFields = new Map<string, Set<string>>();
  /** The same for the functions that fill the ledger. */
  readonly absentForLedger = new Map<string, Set<string>>();
  #absent = this.absentFields;
  /** Whether reads of context fields are being noted. */
  notingFields = false;
  readonly #contexts = new WeakMap<object, object>();
  readonly #watched = new WeakMap<AnyMachineSnapshot, AnyMachineSnapshot>();
  readonly #charts = new WeakMap<AnyStateMachine, Chart>();

  /** A copy of the snapshot for predicates, whose `matches` and `hasTag` are checked. */
  watch(actor: string, snapshot: AnyMachineSnapshot): AnyMachineSnapshot {
    return memo(this.#watched, snapshot, () => {
      const chart = memo(this.#charts, snapshot.machine, () => chartOf(snapshot.machine));
      const note = (what: string, name: string, known: readonly string[]): false => {
        const hint = didYouMean(name, known) || ` It has no ${what}s.`;
        this.mistake ??= `the ${what} "${name}", which "${actor}" does not have.${hint}`;
        return false;
      };
      const ask = (what: string, fits: (node: AnyStateNode) => boolean): unknown =>
        memo(this.asked, `${actor} ${what}`, () => ({ actor, what, nodes: chart.nodes.filter(fits) }));
      const matches = (query: StateValue): boolean => {
        const branches = branchesOf(query);
        const unknown = branches.find(({ value }) => !isState(chart, value));
        for (const { path } of branches) ask(`state "${path}"`, (node) => node.path.join(".") === path);
        return unknown ? note("state", unknown.path, chart.paths) : snapshot.matches(query);
      };
      const hasTag = (tag: string): boolean => {
        if (!chart.tags.includes(tag)) return note("tag", String(tag), chart.tags);
        ask(`tag "${tag}"`, (node) => node.tags.includes(tag));
        return snapshot.hasTag(tag);
      };
      const get = (): unknown => (this.notingFields ? this.#noting(actor, snapshot.context) : snapshot.context);
      const copy = Object.defineProperty({ ...snapshot, matches, hasTag }, "context", { get, enumerable: true });
      return Object.freeze(copy) as AnyMachineSnapshot;
    });
  }

  /** Calls `read`, which fills the ledger, only to learn which context fields it reads. */
  noteFields(read: () => unknown): void {
    this.notingFields = true;
    this.#absent = this.absentForLedger;
    try {
      read();
    } catch {
      // Some functions, such as `structuredClone`, refuse the proxy that notes the fields.
    } finally {
      this.notingFields = false;
      this.#absent = this.absentFields;
    }
  }

  #noting(actor: string, context: object): object {
    if (Object(context) !== context || Object.getPrototypeOf(context) !== Object.prototype) return context;
    const get = (target: object, key: string | symbol): unknown => {
      if (typeof key === "string" && !(key in target) && key !== "toJSON" && key !== "then")
        memo(this.#absent, actor, () => new Set()).add(key);
      return Reflect.get(target, key);
    };
    return memo(this.#contexts, context, () => new Proxy(context, { get }));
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
