import type { Random } from "fast-check";
import type { Step } from "../step.ts";
import type { Chooser } from "./judge.ts";

/** What the strategies know of the runs so far. */
export interface Horizon {
  /** About how many steps a long run has. */
  readonly length: number;
}

type Pick = (steps: readonly Step[], taken: number) => Step;

const SCALE = 2 ** 24;

function fraction(random: Random): number {
  return random.nextInt(0, SCALE - 1) / SCALE;
}

/** Each enabled step is as likely as its weight. */
export function uniform(random: Random): Pick {
  return (steps) => {
    let index = 0;
    if (steps.length > 1) {
      let total = 0;
      for (const step of steps) total += step.weight;
      let rest = fraction(random) * total;
      for (; index < steps.length - 1; index++) {
        rest -= (steps[index] as Step).weight;
        if (rest < 0) break;
      }
    }
    return steps[index] as Step;
  };
}

/**
 * Probabilistic concurrency testing (Burckhardt et al., 2010): threads get random priorities, the highest runs, and at
 * a few random points it drops to the bottom. One message can so be held back for a whole run.
 */
function priorities(random: Random, { length }: Horizon): Pick {
  const ranks = new Map<string, number>();
  const changes = Array.from({ length: random.nextInt(0, 2) }, () => random.nextInt(0, length));
  const among = uniform(random);
  let previous: Step | undefined;
  const rank = ({ thread }: Step): number => {
    if (!ranks.has(thread)) ranks.set(thread, fraction(random));
    return ranks.get(thread) as number;
  };
  const highest = (steps: readonly Step[]): Step =>
    steps.reduce((best, step) => (rank(step) > rank(best) ? step : best));
  return (steps, taken) => {
    if (changes.includes(taken)) ranks.set(highest(steps).thread, -taken);
    const { thread } = highest(steps);
    const step = among(
      steps.filter((other) => other.thread === thread),
      taken,
    );
    // A step that stays enabled, like a timer that restarts, would otherwise fill the rest of the run.
    if (step.id === previous?.id) ranks.delete(thread);
    previous = step;
    return step;
  };
}

/**
 * Swarm testing (Groce et al., 2012): each kind of step is on, off, or switched on at a random point of the run. A cancel
 * that is always on offer would otherwise end nearly every run early. When nothing is on, the kind due first goes ahead.
 */
function swarm(random: Random, { length }: Horizon, pick: Pick): Pick {
  const starts = new Map<string, number>();
  const start = ({ kind, fair }: Step): number => {
    let at = starts.get(kind);
    if (at === undefined) {
      const die = random.nextInt(0, 2);
      const off = SCALE * (fair === undefined ? 2 : 1) + fraction(random);
      at = die === 0 ? 0 : die === 1 ? fraction(random) * length : off;
      starts.set(kind, at);
    }
    return at;
  };
  return (steps, taken) => {
    let due = Number.POSITIVE_INFINITY;
    let forced = Number.POSITIVE_INFINITY;
    for (const step of steps) {
      due = Math.min(due, start(step));
      if (step.fair !== undefined) forced = Math.min(forced, start(step));
    }
    if (due <= taken)
      return pick(
        steps.filter((step) => start(step) <= taken),
        taken,
      );
    const next = forced < Number.POSITIVE_INFINITY ? forced : due;
    return pick(
      steps.filter((step) => start(step) === next),
      taken,
    );
  };
}

/** Draws the strategy of one run. */
export function mixed(random: Random, horizon: Horizon): Pick {
  const pick = random.nextBoolean() ? uniform(random) : priorities(random, horizon);
  return random.nextInt(0, 3) === 0 ? pick : swarm(random, horizon, pick);
}

export type Strategy = typeof mixed;

/** Makes a chooser that ends the run at `maxSteps`, and takes idle steps only if told to. */
export function bounded(pick: Pick, maxSteps: number, idle: boolean): Chooser {
  return (steps, taken) => {
    const useful = idle || !steps.some((step) => step.idle) ? steps : steps.filter((step) => !step.idle);
    return useful.length === 0 || taken >= maxSteps ? undefined : pick(useful, taken);
  };
}
