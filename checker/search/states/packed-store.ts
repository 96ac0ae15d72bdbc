// The states of a breadth-first search, packed. A slot gets four more bits whenever a number needs them. They go at the
// end of the row, where all earlier rows have zeros, so nothing is ever packed twice.
// Most rows have two words. The code spells those out, since a loop of two turns takes longer than its work.
import type { Effect, SlotMoves, State } from "../../space.ts";
import { IntList, withRoomFor } from "./int-list.ts";
import { RowSet } from "./row-set.ts";

/** Chunks are small, since many stores hold only a few states. */
const CHUNK_BITS = 10;
const CHUNK_MASK = (1 << CHUNK_BITS) - 1;
/** The states that wait to be looked up together, so that their cache misses overlap. */
const BATCH = 256;
/** Groups of four bits in a word, and at most in a slot. */
const NIBBLES = 8;
/** The third word of a step in a plan, unless that is the number of an `Effect`. */
const END = -1;
const ALONE = -2;
const ASK = -3;
const STEP_WORDS = 3;

/** A row and the state that it stands for. */
interface Cursor {
  readonly row: Int32Array;
  readonly state: State;
}

/** A set of states, numbered in the order in which they were offered, each with the number of its parent. */
export class PackedStore {
  size = 0;
  readonly #onNew: (state: State, index: number) => void;
  readonly #seen = new RowSet(BATCH);
  /** By nibble of a state, its bit in a row, or 0 if it has only been zero so far. And the reverse, by nibble of a row. */
  readonly #bitOf: Int32Array;
  readonly #nibbleAt: Int32Array;
  /** The first nibble of every row is 1, as `RowSet` needs. */
  #nibbles = 1;
  #words = 2;
  /** Each row is followed by its parent's number. */
  readonly #chunks: Int32Array[] = [];
  /** Offered rows, each with room for the longest. The parent's number is the last word. */
  readonly #waiting: Int32Array;
  readonly #stride: number;
  #end = 0;
  /** The state whose successors are being offered. */
  readonly #from: Cursor;
  #parent = -1;
  readonly #newest: Cursor;
  /** For each step of a cell, the bits that it flips in a row's first two words, and what else it needs. Then `END`. */
  readonly #plans = new IntList();
  readonly #effects: Effect[] = [];
  /** By cell and slot. 0: it has no plan yet. */
  #planStarts = new Int32Array(0);
  readonly #flips: Int32Array;

  /** `onNew` must not change its state, and must copy it to keep it. */
  constructor(width: number, onNew: (state: State, index: number) => void) {
    const stride = width + 3;
    const cursor = (): Cursor => ({ row: new Int32Array(stride).fill(1, 0, 1), state: new Int32Array(width) });
    this.#onNew = onNew;
    this.#bitOf = new Int32Array(width * NIBBLES);
    this.#nibbleAt = new Int32Array(stride * NIBBLES);
    this.#waiting = new Int32Array(BATCH * stride);
    this.#stride = stride;
    this.#from = cursor();
    this.#newest = cursor();
    this.#flips = new Int32Array(stride);
    this.#plans.push(END);
  }

  /** A state, which becomes the parent of those that are offered next. The result is reused, and must not be changed. */
  get(index: number): State {
    this.#parent = index;
    return this.#move(this.#from, this.#chunks[index >>> CHUNK_BITS] as Int32Array, this.#offset(index));
  }

  /** The states from the root to this one. */
  runTo(index: number): State[] {
    const run: State[] = [];
    for (let older = index; older >= 0; ) {
      run.push(this.get(older).slice());
      older = this.#chunks[older >>> CHUNK_BITS]?.[this.#offset(older) + this.#words] ?? -1;
    }
    return run.reverse();
  }

  /** The memory that the next doubling of the table will ask for. */
  get nextGrowth(): number {
    return this.#seen.nextGrowth;
  }

  /** Adds a state if it is new, by the next `flush` at the latest. */
  offer(state: State): void {
    const from = this.#from.state;
    const waiting = this.#waiting;
    const row = this.#startRow();
    for (let slot = 0; slot < from.length; slot++) {
      const change = (state[slot] as number) ^ (from[slot] as number);
      if (change !== 0) this.#flip(waiting, row, slot, change);
    }
  }

  /** Offers the parent's successors. Most of them are its row with a few bits flipped, and are never unpacked. */
  offerSuccessors(moves: SlotMoves): void {
    const { state, row: from } = this.#from;
    const { slots } = moves;
    const waiting = this.#waiting;
    const stride = this.#stride;
    const parent = this.#parent;
    const first = from[0] as number;
    const second = from[1] as number;
    let starts = this.#planStarts;
    let plans = this.#plans.items;
    for (let slot = 0; slot < slots; slot++) {
      const key = (state[slot] as number) * slots + slot;
      let place = key < starts.length ? (starts[key] as number) : 0;
      if (place === 0) {
        place = this.#plan(moves, slot, key);
        starts = this.#planStarts;
        plans = this.#plans.items;
      }
      for (let index = 0; ; index++, place += STEP_WORDS) {
        const kind = plans[place + 2] as number;
        if (kind === END) break;
        let other = 0;
        let change = 0;
        if (kind !== ALONE) {
          let next = -1;
          if (kind !== ASK) {
            const effect = this.#effects[kind] as Effect;
            other = effect.slot;
            next = effect.nextCells.get(state[other] as number);
          }
          if (next < 0) {
            this.#ask(moves, slot, index);
            continue;
          }
          change = next ^ (state[other] as number);
        }
        if (this.#end === waiting.length) this.flush();
        const row = this.#end;
        this.#end = row + stride;
        waiting[row] = first ^ (plans[place] as number);
        waiting[row + 1] = second ^ (plans[place + 1] as number);
        for (let word = 2; word < this.#words; word++) waiting[row + word] = from[word] as number;
        waiting[row + stride - 1] = parent;
        if (change !== 0) this.#flip(waiting, row, other, change);
      }
    }
  }

  flush(): void {
    const seen = this.#seen;
    const count = seen.addAll(this.#waiting, this.#end, this.#stride);
    this.#end = 0;
    for (let item = 0; item < count; item++) this.#append(seen.added[item] as number);
  }

  #ask(moves: SlotMoves, slot: number, index: number): void {
    const next = moves.take(this.#from.state, slot, index);
    if (next !== undefined) this.offer(next);
  }

  #offset(index: number): number {
    return (index & CHUNK_MASK) * (this.#words + 1);
  }

  /** Writes down the steps of the parent's cell in one slot, and returns their place in `#plans`. */
  #plan(moves: SlotMoves, slot: number, key: number): number {
    const plans = this.#plans;
    const place = plans.length;
    const cell = this.#from.state[slot] as number;
    const flips = this.#flips;
    for (const step of moves.outline(slot, cell)) {
      flips.fill(0);
      if (step !== undefined) this.#flip(flips, 0, slot, cell ^ step.next);
      plans.push(flips[0] as number);
      plans.push(flips[1] as number);
      if (step === undefined || (this.#words > 2 && flips.findLastIndex(Boolean) > 1)) plans.push(ASK);
      else plans.push(step.effect ? this.#effects.push(step.effect) - 1 : ALONE);
    }
    for (let word = 0; word < STEP_WORDS; word++) plans.push(END);
    if (key >= this.#planStarts.length) this.#planStarts = withRoomFor(this.#planStarts, key);
    this.#planStarts[key] = place;
    return place;
  }

  /** Puts a copy of the parent's row among the waiting ones. */
  #startRow(): number {
    const waiting = this.#waiting;
    if (this.#end === waiting.length) this.flush();
    const from = this.#from.row;
    const row = this.#end;
    const end = row + this.#stride;
    waiting[row] = from[0] as number;
    waiting[row + 1] = from[1] as number;
    for (let word = 2; word < this.#words; word++) waiting[row + word] = from[word] as number;
    waiting[end - 1] = this.#parent;
    this.#end = end;
    return row;
  }

  /** Flips some bits of one slot in a row. A shift counts modulo 32, which gives the place within a word. */
  #flip(rows: Int32Array, row: number, slot: number, bits: number): void {
    let nibble = slot * NIBBLES;
    let rest = bits;
    do {
      const bit = this.#bitOf[nibble] || this.#allot(nibble);
      const word = row + (bit >>> 5);
      rows[word] = (rows[word] as number) ^ ((rest & 15) << bit);
      nibble++;
      rest >>>= 4;
    } while (rest !== 0);
  }

  /** Unpacks only the nibbles in which a row differs from the cursor's. Between neighbours those are few. */
  #move({ row, state }: Cursor, rows: Int32Array, offset: number): State {
    const nibbleAt = this.#nibbleAt;
    for (let word = 0; word < this.#words; word++) {
      const value = rows[offset + word] as number;
      let change = value ^ (row[word] as number);
      row[word] = value;
      while (change !== 0) {
        const shift = (31 - Math.clz32(change)) & 28;
        const nibble = nibbleAt[word * NIBBLES + (shift >>> 2)] as number;
        state[nibble >>> 3] = (state[nibble >>> 3] as number) ^ ((change >>> shift) << (nibble << 2));
        change &= ~(15 << shift);
      }
    }
    return state;
  }

  #append(row: number): void {
    const index = this.size++;
    const waiting = this.#waiting;
    const words = this.#words;
    const offset = this.#offset(index);
    if (offset === 0) this.#chunks.push(new Int32Array((words + 1) << CHUNK_BITS));
    const chunk = this.#chunks[index >>> CHUNK_BITS] as Int32Array;
    for (let word = 0; word < words; word++) chunk[offset + word] = waiting[row + word] as number;
    chunk[offset + words] = waiting[row + this.#stride - 1] as number;
    this.#onNew(this.#move(this.#newest, chunk, offset), index);
  }

  /** Gives a nibble of the state a place in the rows, and returns its bit. */
  #allot(nibble: number): number {
    if (this.#nibbles === this.#words * NIBBLES) this.#lengthenRows();
    this.#nibbleAt[this.#nibbles] = nibble;
    this.#bitOf[nibble] = 4 * this.#nibbles;
    return 4 * this.#nibbles++;
  }

  #lengthenRows(): void {
    const words = this.#words;
    this.#seen.lengthenRows();
    for (const [number, old] of this.#chunks.entries()) {
      const chunk = new Int32Array((words + 2) << CHUNK_BITS);
      for (let from = 0, to = 0; from < old.length; from += words + 1, to += words + 2) {
        for (let word = 0; word < words; word++) chunk[to + word] = old[from + word] as number;
        chunk[to + words + 1] = old[from + words] as number;
      }
      this.#chunks[number] = chunk;
    }
    this.#words++;
  }
}
