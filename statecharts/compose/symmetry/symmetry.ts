import type { Property } from "../../../checker/property.ts";
import { StateStore } from "../../../checker/search/states/state-store.ts";
import type { State, Symmetry } from "../../../checker/space.ts";
import { TooLargeError } from "../../../checker/support/errors.ts";
import type { Composition } from "../composition.ts";
import { at } from "../part.ts";
import { PredicateCache } from "../predicates/predicate-cache.ts";
import { Signatures } from "./signatures.ts";
import { Swap } from "./swap.ts";

/** The most transitions of one actor that are compared with their swapped twins. */
const MAX_CONFIRMED = 500_000;
/** The most members of one class that are ever listed. */
const MAX_ORBIT = 5_000_000;

/** Symmetry reduction. Each transition is checked to be symmetric, and a predicate is tried on every permutation. */
export class ActorSymmetry<V> implements Symmetry<V> {
  readonly #composition: Composition;
  /** For each group, the swaps of neighbours. Together they make every permutation. */
  readonly #groups: readonly (readonly Swap[])[];
  readonly #swaps: readonly Swap[];
  readonly #signatures: Signatures;
  /** For each actor, how many of its reactions have been confirmed. */
  readonly #confirmed: number[];
  readonly #result: State;
  readonly #scratch: State;
  #used = false;

  constructor(composition: Composition, groups: readonly (readonly string[])[]) {
    this.#composition = composition;
    this.#groups = groups.map((names) => {
      const members = composition.actors.filter(({ name }) => names.includes(name));
      return members.slice(1).map((member, index) => new Swap(composition, at(members, index), member));
    });
    this.#swaps = this.#groups.flat();
    this.#signatures = new Signatures(composition, this.#swaps);
    this.#confirmed = composition.actors.map(() => 0);
    this.#result = new Int32Array(composition.width);
    this.#scratch = new Int32Array(composition.width);
    for (const swap of this.#swaps) for (const { slot } of composition.actors) swap.confirmInputs(slot);
  }

  representative(state: State): State {
    this.#used = true;
    this.audit();
    const result = this.#result;
    result.set(state);
    const roles = this.#signatures.of(result);
    for (const swaps of this.#groups) sortByRole(result, roles, swaps);
    // Swapping neighbours with equal roles usually changes nothing. If it does, the least of all their orders is taken.
    const ties = this.#swaps.filter((swap) => roles[swap.first] === roles[swap.second]);
    if (ties.some((swap) => this.#changes(swap, result))) {
      this.#search(result, ties, this.#store(), (other) => {
        const slot = other.findIndex((cell, index) => cell !== result[index]);
        if (at(other, slot) < at(result, slot)) result.set(other);
        return false;
      });
    }
    return result;
  }

  finder(property: Property<V>, answer: boolean): (state: State) => boolean {
    const cache = new PredicateCache(this.#composition, property);
    let seen = this.#store();
    // Only what the predicate reads is permuted. If it turns out to read more, that class is done again.
    return (state) => {
      if (cache.test(state) === answer) return true;
      for (;;) {
        const known = cache.slotsRead.size;
        const readMore = (): boolean => cache.slotsRead.size > known;
        try {
          const accept = (other: State): boolean => cache.test(other) === answer || readMore();
          const found = this.#search(this.#project(state, cache.slotsRead), this.#swaps, seen, accept);
          if (!readMore()) return found !== undefined;
        } catch (error) {
          if (!readMore()) throw error;
        }
        seen = this.#store();
      }
    };
  }

  align(run: readonly State[], accept: (state: State) => boolean): State[] {
    const store = this.#store();
    const found = this.#search(at(run, run.length - 1), this.#swaps, store, accept);
    const aligned = run.map((state) => state.slice());
    for (const target of store.runTo(found ?? 0).slice(1)) {
      const swap = this.#swaps.find((other) => !this.#changes(other, at(aligned, run.length - 1), target));
      for (const state of aligned) swap?.apply(state);
    }
    return aligned;
  }

  /** Confirms every transition computed so far, and the swapped ones that this computes in turn. */
  audit(): void {
    const { actors } = this.#composition;
    for (let slot = 0; this.#used && slot < actors.length; slot++) {
      const { reactions, name } = at(actors, slot).table;
      if (this.#confirmed[slot] === reactions.length) continue;
      for (let index = at(this.#confirmed, slot); index < reactions.length; this.#confirmed[slot] = ++index) {
        if (index > MAX_CONFIRMED)
          throw new TooLargeError(`Confirming the symmetry takes more than ${MAX_CONFIRMED} transitions of "${name}".`);
        for (const swap of this.#swaps) swap.confirm(slot, at(reactions, index));
      }
      slot = -1;
    }
  }

  /** For coverage: a transition that one actor reached counts for the others of its group too. */
  spreadReached(): void {
    if (!this.#used) return;
    const work = this.#composition.actors.flatMap(({ slot, table }) =>
      table.reactions
        .slice(0, this.#confirmed[slot])
        .flatMap((reaction) => (reaction.reached ? [{ slot, reaction }] : [])),
    );
    for (const { slot, reaction } of work) {
      for (const swap of this.#swaps) {
        const image = swap.reaction(slot, reaction);
        if (!image.reached) work.push({ slot: swap.slot(slot), reaction: image });
        image.reached = true;
      }
    }
  }

  #store(): StateStore {
    return new StateStore(this.#composition.width);
  }

  /** Whether the swap makes something other than `target` of `state`. */
  #changes(swap: Swap, state: State, target = state): boolean {
    const image = this.#scratch;
    image.set(state);
    swap.apply(image);
    for (let slot = 0; slot < image.length; slot++) if (image[slot] !== target[slot]) return true;
    return false;
  }

  /** Keeps only the actors in `read` and the others of their groups, with empty inboxes. The rest are reset to 0. */
  #project(state: State, read: ReadonlySet<number>): State {
    const groups = this.#groups.filter((swaps) =>
      swaps.some(({ first, second }) => read.has(first) || read.has(second)),
    );
    const projection = new Int32Array(state.length);
    for (const actor of this.#composition.actors) {
      const { slot } = actor;
      if (read.has(slot) || groups.some((swaps) => swaps.some((swap) => swap.slot(slot) !== slot))) {
        projection[slot] = actor.intern(at(actor.cells, at(state, slot)).actorState, []);
      }
    }
    return projection;
  }

  /** Adds to `store` each state that swaps can make of `start`, until one is accepted. Returns that one's index. */
  #search(
    start: State,
    swaps: readonly Swap[],
    store: StateStore,
    accept: (state: State) => boolean,
  ): number | undefined {
    const first = store.size;
    const state = new Int32Array(start.length);
    const image = new Int32Array(start.length);
    store.add(start, -1);
    for (let index = first; index < store.size; index++) {
      if (accept(store.get(index, state))) return index;
      if (index - first > MAX_ORBIT)
        throw new TooLargeError(`One class of interchangeable states has more than ${MAX_ORBIT} members to look at.`);
      for (const swap of swaps) {
        image.set(state);
        swap.apply(image);
        store.add(image, index);
      }
    }
    return undefined;
  }
}

/** Insertion sort by swaps of neighbours: a successor of a sorted state is nearly sorted. */
function sortByRole(state: State, roles: Int32Array, swaps: readonly Swap[]): void {
  for (let end = 0; end < swaps.length; end++) {
    for (let index = end; index >= 0; index--) {
      const swap = swaps[index] as Swap;
      const role = roles[swap.first] as number;
      if (role <= (roles[swap.second] as number)) break;
      swap.apply(state);
      roles[swap.first] = roles[swap.second] as number;
      roles[swap.second] = role;
    }
  }
}
