import type { Random } from "fast-check";
import type { Step } from "../step.ts";
import { mixed, type Pick } from "./strategies.ts";

/** Plans the random runs for one property. */
export interface Planner {
  plan(random: Random): Pick;
  /** Hears the steps that the last run took. */
  learn?(steps: readonly Step[]): void;
}

/** The shortest known way to take some thread's step for the n-th time: the first `length` steps of `run`. */
interface Landmark {
  run: readonly Step[];
  length: number;
  visits: number;
}

/** Later repeats of a step are most likely a loop, and make no landmarks. */
const MAX_REPEATS = 12;
/** About how many steps a race takes. */
const NEAR = 6;

/**
 * One run in four starts afresh. The others retrace the way to a landmark, the seldom visited ones first, so a
 * fault in the sixth call gets about as many tries as one in the first.
 */
export class Explorer implements Planner {
  readonly #byThread = new Map<string, Landmark[]>();
  readonly #landmarks: Landmark[] = [];
  #depth = NEAR;

  plan(random: Random): Pick {
    if (this.#landmarks.length === 0 || random.nextInt(0, 3) === 0) return mixed(random, this.#depth);
    const draw = (): Landmark => this.#landmarks[random.nextInt(0, this.#landmarks.length - 1)] as Landmark;
    const landmark = [draw(), draw(), draw()].reduce((least, other) => (other.visits < least.visits ? other : least));
    const { run, length } = landmark;
    landmark.visits++;
    const pick = mixed(random, NEAR);
    return (steps, taken) =>
      (taken < length && steps.find(({ id }) => id === run[taken]?.id)) || pick(steps, Math.max(0, taken - length));
  }

  learn(run: readonly Step[]): void {
    const repeats = new Map<Landmark[], number>();
    for (const [index, { thread }] of run.entries()) {
      const known = this.#byThread.get(thread) ?? [];
      const repeat = repeats.get(known) ?? 0;
      repeats.set(known, repeat + 1);
      const landmark = known[repeat];
      if (landmark === undefined && repeat < MAX_REPEATS) {
        const found = { run, length: index + 1, visits: 0 };
        this.#byThread.set(thread, known);
        known.push(found);
        this.#landmarks.push(found);
        if (repeat < 2) this.#depth = Math.max(this.#depth, Math.min(index + 1, 2 * repeats.size));
      } else if (landmark !== undefined && index + 1 < landmark.length) {
        landmark.run = run;
        landmark.length = index + 1;
      }
    }
  }
}
