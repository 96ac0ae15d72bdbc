import { evaluate, PredicateError, type Property } from "../../../checker/property.ts";
import type { State } from "../../../checker/space.ts";
import { memo } from "../../../checker/support/memo.ts";
import type { ActorTree } from "../../actors/actor-tree.ts";
import { nameOf, unknownBehind } from "../../actors/unknowns/spies.ts";
import type { Composition } from "../composition.ts";
import { lazyView } from "../lazy-view.ts";
import { at } from "../part.ts";
import { DecisionTree } from "./decision-tree.ts";

export function viewOf<V>(composition: Composition, state: State, onRead?: (slot: number) => void): V {
  const cells = state.slice();
  return lazyView(composition, (slot) => {
    onRead?.(slot);
    return at(composition.parts, slot).value(at(cells, slot));
  });
}

/** Calls one of a property's functions, and notes if it asks for a state or a tag that does not exist. */
export function noticingMistakes<T>({ system, mistakes }: Composition, property: object, ask: () => T): T {
  system.queries.mistake = undefined;
  const answer = ask();
  const { mistake } = system.queries;
  if (mistake) memo(mistakes, property, () => `The predicate asks for ${mistake}`);
  return answer;
}

export function treesAt({ actors }: Composition, state: State, slots: readonly number[]): ActorTree[] {
  return slots.flatMap((slot) => actors[slot]?.cells[at(state, slot)]?.actorState.tree ?? []);
}

/** Every stored time is the same here, so a predicate that compares times proves nothing. */
export function noteUnknowns(
  { system, unfounded }: Composition,
  property: object,
  trees: readonly ActorTree[],
  answer: boolean,
  ask: () => boolean,
): void {
  const unknown = unfounded.has(property) ? undefined : unknownBehind(system.unknowns.spots(trees), answer, ask);
  if (unknown)
    unfounded.set(property, `The predicate depends on ${nameOf(unknown)}, whose real value the search does not know.`);
}

/** Remembers a predicate's answers by the parts of the state that it read to give them. */
export class PredicateCache<V> {
  /** Every slot that the predicate has ever read. */
  readonly slotsRead = new Set<number>();
  readonly #property: Property<V>;
  readonly #composition: Composition;
  readonly #view: V;
  readonly #tree: DecisionTree;
  #state: State;
  #reads: number[] = [];

  constructor(composition: Composition, property: Property<V>) {
    this.#tree = new DecisionTree(composition.parts);
    this.#property = property;
    this.#composition = composition;
    this.#state = composition.initial;
    this.#view = lazyView(composition, (slot) => {
      if (!this.#reads.includes(slot)) this.#reads.push(slot);
      this.slotsRead.add(slot);
      return at(composition.parts, slot).value(at(this.#state, slot));
    });
  }

  test(state: State): boolean {
    const known = this.#tree.answer(state);
    return known === undefined ? this.#learn(state) : known === 1;
  }

  #evaluate(): boolean {
    const { queries, trusted } = this.#composition.system;
    try {
      queries.notingFields = !trusted;
      return evaluate(this.#property, this.#view);
    } catch {
      // Some functions, such as `structuredClone`, refuse the proxy that notes the fields.
      queries.notingFields = false;
      return evaluate(this.#property, this.#view);
    } finally {
      queries.notingFields = false;
    }
  }

  #checkUnknowns(answer: boolean): void {
    const reads = [...this.#reads];
    const { unguarded } = this.#property;
    const trees = treesAt(this.#composition, this.#state, reads);
    noteUnknowns(this.#composition, this.#property, trees, answer, () => unguarded?.(this.#view) ?? this.#evaluate());
    this.#reads = reads;
  }

  #learn(state: State): boolean {
    this.#state = state;
    const reads: number[] = [];
    this.#reads = reads;
    const property = this.#property;
    // A guarded predicate gets no second try, which would hide what the guard caught in the first.
    const ask = (): boolean =>
      property.unguarded
        ? evaluate(
            property,
            viewOf(this.#composition, state, (slot) => reads.includes(slot) || reads.push(slot)),
          )
        : this.#evaluate();
    const answer = noticingMistakes(this.#composition, property, ask);
    if (this.#composition.system.unknowns.met) this.#checkUnknowns(answer);
    if (this.#tree.add(state, this.#reads, Number(answer))) return answer;
    throw new PredicateError(
      `The predicate of "${this.#property.name}" is impure: it read different things in equal states.`,
    );
  }
}
