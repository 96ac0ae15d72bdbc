import { TooLargeError } from "../../support/errors.ts";

const MAX_WORDS = 2 ** 31;
const MAX_LOAD = 0.6;
/** There are at most 2 ** 14 recent rows, so that they stay in the CPU's cache. */
const RECENT_SHIFT = 32 - 14;

/**
 * A set of equally long rows of two or more words, of which the first is never 0. The hash table holds whole rows, so
 * finding one reads one place in memory, and no two are taken for the same.
 */
export class RowSet {
  /** Where the rows start that the latest `addAll` found to be new. */
  readonly added: Int32Array;
  /** Only keeps the reads that warm the cache from being optimised away. */
  prefetched = 0;
  readonly #places: Int32Array;
  #size = 0;
  #words = 2;
  #table: Int32Array;
  /**
   * For each start of a hash, the latest row that had it. Most rows that come again come soon, and finding them here
   * saves a read of the large table.
   */
  #recent: Int32Array;
  /** A hash shifted by this is a place. Taking its top bits keeps the rows in order when the table doubles. */
  #shift: number;

  /** `batch` is the most rows that are added at once. */
  constructor(batch: number) {
    this.added = new Int32Array(batch);
    this.#places = new Int32Array(batch);
    this.#shift = Math.clz32(2 * batch - 1);
    this.#table = new Int32Array(2 ** (32 - this.#shift) * this.#words);
    this.#recent = this.#table.slice();
  }

  /** The memory that the next doubling of the table will ask for. */
  get nextGrowth(): number {
    return this.#table.byteLength * 2;
  }

  /** Adds the rows that start at each multiple of `stride` before `end`, in order. Returns how many were new. */
  addAll(rows: Int32Array, end: number, stride: number): number {
    const { added } = this;
    const words = this.#words;
    if ((this.#size + added.length) * words > this.#table.length * MAX_LOAD) this.#rebuild(this.#shift - 1, words);
    const table = this.#table;
    const places = this.#places;
    const count = this.#sift(rows, end, stride);
    // These reads do not wait for each other, so their cache misses overlap.
    let sum = 0;
    for (let item = 0; item < count; item++) sum |= table[places[item] as number] as number;
    this.prefetched = sum & 1;
    let fresh = 0;
    for (let item = 0; item < count; item++) {
      const row = added[item] as number;
      if (insert(table, places[item] as number, rows, row, words)) added[fresh++] = row;
    }
    this.#size += fresh;
    return fresh;
  }

  /** Adds a word of 0 to the end of every row. */
  lengthenRows(): void {
    this.#rebuild(this.#shift, this.#words + 1);
  }

  /** Lists the rows that are not recent in `added`, and their places in `#places`. Returns how many there are. */
  #sift(rows: Int32Array, end: number, stride: number): number {
    const { added } = this;
    const words = this.#words;
    const places = this.#places;
    const recent = this.#recent;
    const shift = this.#shift & 31;
    const recentShift = Math.max(shift, RECENT_SHIFT);
    let count = 0;
    for (let row = 0; row < end; row += stride) {
      const first = rows[row] as number;
      const second = rows[row + 1] as number;
      const hash = hashOf(rows, row, words);
      const place = Math.imul(hash >>> recentShift, words);
      let difference = ((recent[place] as number) ^ first) | ((recent[place + 1] as number) ^ second);
      recent[place] = first;
      recent[place + 1] = second;
      for (let word = 2; word < words; word++) {
        difference |= (recent[place + word] as number) ^ (rows[row + word] as number);
        recent[place + word] = rows[row + word] as number;
      }
      added[count] = row;
      places[count] = Math.imul(hash >>> shift, words);
      // This adds 1 if there is a difference. The CPU would often guess a branch wrong.
      count += (difference | (0 - difference)) >>> 31;
    }
    return count;
  }

  #rebuild(shift: number, words: number): void {
    const length = 2 ** (32 - shift) * words;
    if (length > MAX_WORDS) throw new TooLargeError("The search filled the largest table of states that it can make.");
    const old = this.#table;
    const oldWords = this.#words;
    // A page of memory that is read before it is written costs two page faults.
    const table = new Int32Array(length).fill(0);
    for (let row = 0; row < old.length; row += oldWords) {
      if (old[row] === 0) continue;
      let place = (hashOf(old, row, oldWords) >>> shift) * words;
      while (table[place] !== 0) place = place + words === length ? 0 : place + words;
      for (let word = 0; word < oldWords; word++) table[place + word] = old[row + word] as number;
    }
    this.#table = table;
    this.#recent = new Int32Array(2 ** (32 - Math.max(shift, RECENT_SHIFT)) * words);
    this.#shift = shift;
    this.#words = words;
  }
}

/** Words of 0 at the end make no difference. */
function hashOf(rows: Int32Array, row: number, words: number): number {
  let rest = 0;
  for (let word = words - 1; word > 1; word--) rest = mix(rest ^ (rows[row + word] as number));
  return Math.imul(mix(mix(rest ^ (rows[row + 1] as number)) ^ (rows[row] as number)), 0x85ebca6b);
}

function mix(value: number): number {
  const product = Math.imul(value, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Puts a row in the first free place from `start` on. Returns false if it meets an equal row on the way. */
function insert(table: Int32Array, start: number, rows: Int32Array, row: number, words: number): boolean {
  const first = rows[row] as number;
  const second = rows[row + 1] as number;
  let place = start;
  for (let found = table[place]; found !== 0; found = table[place]) {
    if (found === first && table[place + 1] === second) {
      let word = 2;
      while (word < words && table[place + word] === rows[row + word]) word++;
      if (word === words) return false;
    }
    place = place + words === table.length ? 0 : place + words;
  }
  table[place] = first;
  table[place + 1] = second;
  for (let word = 2; word < words; word++) table[place + word] = rows[row + word] as number;
  return true;
}
