import { withRoomFor } from "../../../checker/search/states/int-list.ts";
import type { State } from "../../../checker/space.ts";
import { at, type Part } from "../part.ts";

const UNKNOWN = 0;
/** A node is its slot and its number of branches, then the branches. */
const HEADER = 2;
/** Past this many words the tree stops growing, and the predicate runs for each new case. */
const MAX_WORDS = 4_000_000;

/**
 * What a predicate did: which slot it read first and, for each value seen there, what it did then. A branch is an
 * answer, which is a natural number stored as its complement, or the place of a node.
 * All of it is one typed array, since a search walks it for every state.
 */
export class DecisionTree {
  readonly #parts: readonly Pick<Part, "valueId">[];
  /** Word 0 is the root's branch. */
  #words = new Int32Array(256);
  #used = 1;

  constructor(parts: readonly Pick<Part, "valueId">[]) {
    this.#parts = parts;
  }

  answer(state: State): number | undefined {
    const words = this.#words;
    let node = words[0] as number;
    while (node > 0) {
      const slot = words[node] as number;
      const value = (this.#parts[slot] as Part).valueId(state[slot] as number);
      node = value < (words[node + 1] as number) ? (words[node + HEADER + value] as number) : UNKNOWN;
    }
    return node === UNKNOWN ? undefined : ~node;
  }

  /** Adds a case that had no answer. Returns false if the predicate is impure: it once read other slots here. */
  add(state: State, reads: readonly number[], answer: number): boolean {
    if (this.#used > MAX_WORDS) return true;
    let branch = 0;
    for (const slot of reads) {
      const value = at(this.#parts, slot).valueId(at(state, slot));
      let node = at(this.#words, branch);
      if (node !== UNKNOWN && this.#words[node] !== slot) return false;
      if (node === UNKNOWN || value >= at(this.#words, node + 1)) node = this.#widen(node, slot, value);
      this.#words[branch] = node;
      branch = node + HEADER + value;
    }
    if (this.#words[branch] !== UNKNOWN) return false;
    this.#words[branch] = ~answer;
    return true;
  }

  /** A new node with room for `value`, and with the branches of `old`. */
  #widen(old: number, slot: number, value: number): number {
    const node = this.#used;
    const branches = Math.max(4, 2 ** Math.ceil(Math.log2(value + 1)));
    this.#used += HEADER + branches;
    if (this.#used > this.#words.length) this.#words = withRoomFor(this.#words, this.#used);
    if (old !== UNKNOWN) this.#words.copyWithin(node, old, old + HEADER + at(this.#words, old + 1));
    this.#words.set([slot, branches], node);
    return node;
  }
}
