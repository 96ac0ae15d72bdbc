import { MersenneTwister19937 } from "random-js";

/**
 * Returns a function that gives what `random.Random(seed).randint(min, max)` gives in CPython, call for call, since the
 * benchmark's scenarios were drawn that way. A range must fit in 32 bits.
 */
export function pythonRandom(seed: bigint): (min: number, max: number) => number {
  // CPython seeds its Mersenne Twister with the 32-bit words of the absolute value, lowest first.
  const words: number[] = [];
  for (let rest = seed < 0n ? -seed : seed; rest > 0n || words.length === 0; rest >>= 32n) {
    words.push(Number(BigInt.asUintN(32, rest)));
  }
  const generator = MersenneTwister19937.seedWithArray(words);
  return (min, max) => {
    const count = max - min + 1;
    for (;;) {
      const draw = generator.next() >>> Math.clz32(count);
      if (draw < count) return min + draw;
    }
  };
}
