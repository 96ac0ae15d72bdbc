import type { Property } from "../property.ts";
import { type Path, type Step, serves } from "../step.ts";
import type { Point, Session } from "../system.ts";

/** Watches one run for a counterexample to one property, or for the witness of a `sometimes`. */
export class Judge<V> {
  /** `found`: the run so far is a counterexample or witness. `cleared`: it can no longer become one. */
  state: "open" | "found" | "cleared" = "open";
  readonly taken: Step[] = [];
  readonly #property: Property<V>;
  #loop: number | undefined;
  /** For liveness: where each state was first seen, and since where each fair group has been kept waiting. */
  #firstSeen: Map<string, number> | undefined;
  #waitingSince: Map<string, number> | undefined;

  constructor(property: Property<V>) {
    this.#property = property;
  }

  /** Looks at the next point. Returns whether the run is still open. */
  see(point: Point<V>): boolean {
    if (this.state !== "open") return false;
    const { kind } = this.#property;
    const answer = point.test(this.#property);
    if (kind !== "eventually") this.state = answer === (kind === "sometimes") ? "found" : "open";
    else if (answer) this.state = "cleared";
    else this.#loop = this.#fairLoop(point);
    if (this.#loop !== undefined) this.state = "found";
    return this.state === "open";
  }

  /** Notes the step taken from the last point seen. */
  took(step: Step): void {
    if (this.state === "open") this.taken.push(step);
  }

  path(): Path {
    const steps = this.taken.map(({ name }) => name);
    return this.#loop === undefined ? { steps } : { steps, loop: this.#loop };
  }

  /** The index from which the run could repeat for ever and still be fair. That is its length if it may stop here. */
  #fairLoop(point: Point<V>): number | undefined {
    if (point.beyondBounds) return undefined;
    const here = this.taken.length;
    const last = this.taken.at(-1);
    const waiting = new Map<string, number>();
    for (const { fair } of point.steps) {
      if (fair !== undefined)
        waiting.set(fair, last && serves(last, fair) ? here : (this.#waitingSince?.get(fair) ?? here));
    }
    this.#waitingSince = waiting;
    if (waiting.size === 0) return here;
    const key = point.key?.();
    if (key === undefined) return undefined;
    this.#firstSeen ??= new Map();
    const first = this.#firstSeen.get(key);
    if (first === undefined) this.#firstSeen.set(key, here);
    return first !== undefined && Math.min(...waiting.values()) > first ? first : undefined;
  }
}

/** Picks the step to take after `taken` others, or returns undefined to end the run. */
export type Chooser = (point: Pick<Point<never>, "steps" | "key">, taken: number) => Step | undefined;

/** One run under a judge. It ends as soon as the judge is no longer `open`. */
export async function judgedRun<V>(session: Session<V>, property: Property<V>, choose: Chooser): Promise<Judge<V>> {
  const judge = new Judge(property);
  await session.run((point) => {
    const step = judge.see(point) ? choose(point, judge.taken.length) : undefined;
    if (step !== undefined) judge.took(step);
    return step;
  });
  return judge;
}
