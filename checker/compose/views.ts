import { InputError } from "../errors.ts";
import { evaluate, type Property, strictView } from "../property.ts";
import type { State } from "../space.ts";
import type { Composition } from "./composition.ts";
import { at, type Part } from "./part.ts";

/** Past this many nodes a predicate's cache stops growing, and the predicate runs for each new case. */
const MAX_NODES = 400_000;

/** What predicates see: each actor's snapshot and the observer's value, fetched only when read. */
function lazyView<V>({ parts, actors }: Composition, read: (slot: number) => unknown): V {
  const getters = (list: readonly Part[], target: object): object => {
    for (const part of list) {
      const slot = parts.indexOf(part);
      Object.defineProperty(target, part.name, { enumerable: true, get: () => read(slot) });
    }
    return target;
  };
  return strictView(getters(parts.slice(actors.length), { actors: strictView(getters(actors, {}), "actor") })) as V;
}

export function viewOf<V>(composition: Composition, state: State): V {
  const cells = state.slice();
  return lazyView(composition, (slot) => at(composition.parts, slot).value(at(cells, slot)));
}

/** A decision tree: which slot the predicate reads next and, for each value seen there, what it does then. */
type Node = boolean | { readonly slot: number; readonly part: Part; readonly branches: Node[] };

/** Remembers a predicate's answers by the parts of the state that it read to give them. */
export class PredicateCache<V> {
  /** Every slot that the predicate has ever read. */
  readonly slotsRead = new Set<number>();
  readonly #parts: readonly Part[];
  readonly #property: Property<V>;
  readonly #view: V;
  readonly #top: Node[] = [];
  #nodes = 0;
  #state: State;
  #reads: number[] = [];

  constructor(composition: Composition, property: Property<V>) {
    this.#parts = composition.parts;
    this.#property = property;
    this.#state = composition.initial;
    this.#view = lazyView(composition, (slot) => {
      if (!this.#reads.includes(slot)) this.#reads.push(slot);
      this.slotsRead.add(slot);
      return at(this.#parts, slot).value(at(this.#state, slot));
    });
  }

  test(state: State): boolean {
    let node = this.#top[0];
    while (typeof node === "object") node = node.branches[node.part.valueId(state[node.slot] as number)];
    return node ?? this.#learn(state);
  }

  #learn(state: State): boolean {
    this.#state = state;
    this.#reads = [];
    const answer = evaluate(this.#property, this.#view);
    if (this.#nodes > MAX_NODES) return answer;
    let branches = this.#top;
    let index = 0;
    for (const slot of this.#reads) {
      const part = at(this.#parts, slot);
      if (branches[index] === undefined) this.#nodes++;
      const node = branches[index] ?? { slot, part, branches: [] };
      if (typeof node === "boolean" || node.slot !== slot) throw this.#impure();
      branches[index] = node;
      branches = node.branches;
      index = part.valueId(at(state, slot));
    }
    if (branches[index] !== undefined) throw this.#impure();
    branches[index] = answer;
    this.#nodes++;
    return answer;
  }

  #impure(): InputError {
    return new InputError(
      `The predicate of "${this.#property.name}" is impure: it read different things in equal states.`,
    );
  }
}
