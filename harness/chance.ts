import seedrandom from "seedrandom";
import { choose } from "./actions.ts";
import type { Host } from "./host.ts";
import { ownCaller } from "./places.ts";

/** The share of the range that counts as low, and as high. */
const EDGE = 0.001;

/** The random numbers of one execution. */
export class Chance {
  /** Those that it has made. */
  readonly uuids = new Set<string>();
  readonly #host: Host;
  readonly #next = seedrandom.alea("stopcheck");
  readonly #places = new Set<string>();

  constructor(host: Host) {
    this.#host = host;
  }

  /** The same sequence in every execution. */
  uuid(): string {
    const digit = (range: number, from = 0): string => (from + Math.floor(this.#next() * range)).toString(16);
    const id = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (x) => (x === "x" ? digit(16) : digit(4, 8)));
    this.uuids.add(id);
    return id;
  }

  /**
   * For `Math.random`. The first draw at each place in the user's own code is a choice, so that both sides of a
   * threshold are explored. Later draws there are not, or a loop that draws until it is lucky would never end.
   */
  draw(): number {
    const value = this.#next();
    const place = ownCaller();
    if (place === undefined) this.#host.note("libraries get one seeded sequence of random numbers");
    if (place === undefined || this.#places.has(place)) return value;
    this.#places.add(place);
    this.#host.note("Math.random is seeded, low or high at its first draw in each place");
    return (
      [value, value * EDGE, 1 - EDGE + value * EDGE][choose(this.#host, "Math.random", ["seeded", "low", "high"])] ??
      value
    );
  }
}
