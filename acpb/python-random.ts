// The benchmark's scenarios come from CPython's generator. Libraries offer MT19937, but not CPython's way of seeding
// it from an integer of any size, or of drawing below a bound.

const SIZE = 624;
const SHIFT = 397;

/** The 32-bit words of a seed's absolute value, lowest first. */
function seedWords(seed: bigint): number[] {
  const words: number[] = [];
  for (let rest = seed < 0n ? -seed : seed; rest > 0n || words.length === 0; rest >>= 32n) {
    words.push(Number(BigInt.asUintN(32, rest)));
  }
  return words;
}

/** MT19937's `init_by_array`. */
function seededState(words: readonly number[]): Uint32Array {
  const state = new Uint32Array(SIZE);
  const at = (index: number): number => state[index] ?? 0;
  const spread = (index: number, factor: number): number => Math.imul(at(index) ^ (at(index) >>> 30), factor);
  state[0] = 19650218;
  for (let index = 1; index < SIZE; index++) state[index] = spread(index - 1, 1812433253) + index;

  let place = 1;
  const stir = (factor: number, addend: number): void => {
    state[place] = (at(place) ^ spread(place - 1, factor)) + addend;
    if (++place < SIZE) return;
    state[0] = at(SIZE - 1);
    place = 1;
  };
  for (let round = 0; round < Math.max(SIZE, words.length); round++) {
    const index = round % words.length;
    stir(1664525, (words[index] ?? 0) + index);
  }
  for (let round = 1; round < SIZE; round++) stir(1566083941, -place);
  state[0] = 0x80000000;
  return state;
}

/** Gives what `random.Random(seed).randint(min, max)` gives in CPython, call for call. Ranges must fit in 32 bits. */
export function pythonRandom(seed: bigint): (min: number, max: number) => number {
  const state = seededState(seedWords(seed));
  const at = (index: number): number => state[index % SIZE] ?? 0;
  let place = 0;

  const nextWord = (): number => {
    const joined = (at(place) & 0x80000000) | (at(place + 1) & 0x7fffffff);
    let word = at(place + SHIFT) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    state[place] = word;
    place = (place + 1) % SIZE;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return word ^ (word >>> 18);
  };

  return (min, max) => {
    const count = max - min + 1;
    for (;;) {
      const draw = nextWord() >>> Math.clz32(count);
      if (draw < count) return min + draw;
    }
  };
}
