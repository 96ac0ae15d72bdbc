import type { State } from "../../space.ts";
import { IntList } from "./int-list.ts";

/** Chunks are small, since many stores hold only a few states. */
const CHUNK_BITS = 10;
const CHUNK_MASK = (1 << CHUNK_BITS) - 1;

/**
 * A set of states, numbered in the order in which they were added, each with the number of its parent.
 * States are packed into typed arrays outside the JavaScript heap. A hash only finds candidates: whole states are compared.
 */
export class StateStore {
  size = 0;
  readonly #width: number;
  readonly #factors: Int32Array;
  /** 16 bits a slot, until some slot needs more. */
  readonly #chunks: (Uint16Array | Int32Array)[] = [];
  readonly #parents = new IntList();
  /** Open addressing. Pairs of a hash and a state's number plus one; 0 marks a free place. */
  #table = new Int32Array(2 * 64);
  #mask = 63;

  constructor(width: number) {
    this.#width = width;
    this.#factors = Int32Array.from({ length: width }, (_, slot) => scramble(slot + 1) | 1);
  }

  /** The state's number. It was new if `size` has grown. */
  add(state: State, parent: number, hash = this.#hash(state)): number {
    const place = this.#probe(state, hash);
    const known = this.#table[place + 1] as number;
    if (known !== 0) return known - 1;
    const index = this.size++;
    this.#table[place] = hash;
    this.#table[place + 1] = index + 1;
    this.#write(index, state);
    this.#parents.push(parent);
    if (this.size > this.#mask * 0.6) this.#grow();
    return index;
  }

  /** The state's number, or -1. */
  indexOf(state: State): number {
    return (this.#table[this.#probe(state, this.#hash(state)) + 1] as number) - 1;
  }

  get(index: number, into: State = new Int32Array(this.#width)): State {
    const width = this.#width;
    const chunk = this.#chunks[index >>> CHUNK_BITS] as Uint16Array;
    const offset = (index & CHUNK_MASK) * width;
    for (let slot = 0; slot < width; slot++) into[slot] = chunk[offset + slot] as number;
    return into;
  }

  /** The number of the state from which this one was first reached, or -1. */
  parentOf(index: number): number {
    return this.#parents.items[index] as number;
  }

  /** The states from a root to this one. */
  runTo(index: number): State[] {
    const run: State[] = [];
    for (let older = index; older >= 0; older = this.parentOf(older)) run.push(this.get(older));
    return run.reverse();
  }

  /** The memory that the next doubling of the table will ask for. */
  get nextGrowth(): number {
    return this.#table.byteLength * 2;
  }

  #hash(state: State): number {
    const factors = this.#factors;
    let hash = 0;
    for (let slot = 0; slot < factors.length; slot++)
      hash = (hash + Math.imul(state[slot] as number, factors[slot] as number)) | 0;
    return scramble(hash);
  }

  /** The place in the table that holds the state, or else the free place where it belongs. */
  #probe(state: State, hash: number): number {
    const table = this.#table;
    const mask = this.#mask;
    for (let place = hash & mask; ; place = (place + 1) & mask) {
      const entry = table[2 * place + 1] as number;
      if (entry === 0 || (table[2 * place] === hash && this.#equals(entry - 1, state))) return 2 * place;
    }
  }

  #equals(index: number, state: State): boolean {
    const width = this.#width;
    const chunk = this.#chunks[index >>> CHUNK_BITS] as Uint16Array;
    const offset = (index & CHUNK_MASK) * width;
    for (let slot = 0; slot < width; slot++) if (chunk[offset + slot] !== state[slot]) return false;
    return true;
  }

  #write(index: number, state: State): void {
    const width = this.#width;
    let bits = 0;
    for (let slot = 0; slot < width; slot++) bits |= state[slot] as number;
    let chunk = this.#chunks[index >>> CHUNK_BITS] ?? new Uint16Array(width << CHUNK_BITS);
    if (bits > 0xffff && chunk instanceof Uint16Array) chunk = new Int32Array(chunk);
    this.#chunks[index >>> CHUNK_BITS] = chunk;
    const offset = (index & CHUNK_MASK) * width;
    for (let slot = 0; slot < width; slot++) chunk[offset + slot] = state[slot] as number;
  }

  #grow(): void {
    const old = this.#table;
    const table = new Int32Array(old.length * 2);
    const mask = old.length - 1;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let place = (old[from] as number) & mask;
      while (table[2 * place + 1] !== 0) place = (place + 1) & mask;
      table[2 * place] = old[from] as number;
      table[2 * place + 1] = old[from + 1] as number;
    }
    this.#table = table;
    this.#mask = mask;
  }
}

/** Spreads the bits of a number over the whole word. */
export function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x9e3779b1);
  const twice = Math.imul(once ^ (once >>> 15), 0x85ebca6b);
  return twice ^ (twice >>> 16);
}
