import seedrandom from "seedrandom";
import { choose } from "../members/actions.ts";
import type { Host } from "../members/host.ts";
import { ownCaller } from "./places.ts";

/** The ranges that a draw can be put in. */
const RANGES = [
  { from: 0.4, width: 0.2 },
  { from: 0, width: 0.001 },
  { from: 0.999, width: 0.001 },
] as const;
const NAMES = ["middle", "low", "high"];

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
    this.#host.note("Math.random is middle, low or high at its first draw in each place");
    const { from, width } = RANGES[choose(this.#host, "Math.random", NAMES)] ?? RANGES[0];
    return from + value * width;
  }
}
