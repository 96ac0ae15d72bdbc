import type { Step } from "../../checker/step.ts";
import type { Point } from "../../checker/system.ts";
import { asHost } from "../../sandbox/owner.ts";
import { offsetCount } from "../environment/interruptions.ts";
import type { Rules } from "../environment/rules.ts";
import type { Cancel, Move } from "../environment/state.ts";

/** A step that is taken this often suggests a loop. The usual three attempts stay below it. */
const LOOP = 4;

/** Makes the decisions of one execution. */
export interface Driver {
  /** The first steps are those of `moves`. Returns undefined to abandon the execution. */
  pick(steps: readonly Step[], moves: readonly Move[]): Step | undefined;
  /** How many microtasks the step under way runs if no cancel comes. Undefined if that has yet to be measured. */
  microtasks(): number | undefined;
  /** Records how many microtasks the last step ran. */
  measured(microtasks: number): void;
}

export type Demand = NonNullable<Point<never>["demanded"]>[number];

/** A cancel that is to arrive after `offset` microtasks of the step under way. */
interface PlacedCancel {
  readonly offset: number;
  readonly cancel: Cancel;
}

/**
 * Lets the driver pick among moves by their steps, and counts microtasks. A cancel between two microtasks takes two
 * picks: a step in its interrupted form and then, when its first microtask is about to run, the offset.
 */
export class Picker {
  /** Whether the driver has abandoned the execution. */
  stopped = false;
  /** Whether the last step has come so often that the run may be going round a loop. */
  looping = false;
  /** The picks that are left before the run reaches `maxSteps`. */
  stepsLeft: number;
  /** Whether a cancel could come among the microtasks that are being counted. */
  measuring = false;
  /** Those of the whole execution. */
  allMicrotasks = 0;
  readonly #rules: Rules;
  readonly #driver: Driver;
  readonly #repeats = new Map<Step, number>();
  #microtasks = 0;
  /** Whether the last microtask counted was the one that notes the run's end, which is not the program's. */
  #endedLast = false;
  /** By wait: the variants of the step that ended it, and how many picks came before that step. */
  readonly #variants = new Map<number, Demand[]>();
  #interruption: "unplaced" | PlacedCancel | undefined;

  constructor(rules: Rules, driver: Driver) {
    this.#rules = rules;
    this.#driver = driver;
    this.stepsLeft = rules.settings.maxSteps;
  }

  /** Whether the step under way still awaits its cancel. */
  get interrupted(): boolean {
    return this.#interruption !== undefined;
  }

  stop(): void {
    this.stopped = true;
    this.#interruption = undefined;
  }

  /** The steps of the moves, and then the interrupted form of each one that a cancel could come within. */
  stepsOf(moves: readonly Move[], cancellable: boolean): readonly Step[] {
    const steps = this.#rules.steps.distinct(moves);
    for (const [index, move] of cancellable && this.#interruption === undefined ? moves.entries() : [])
      if (this.#isInterruptible(move)) steps.push(this.#rules.interruptions.interrupted(steps[index] as Step));
    return steps;
  }

  #isInterruptible({ wakes, type }: Move): boolean {
    const { settings, cancels } = this.#rules;
    return wakes && type !== "cancel" && settings.microtasks > 0 && cancels.length > 0;
  }

  /** Returns undefined once the execution has been abandoned. */
  pick(moves: readonly Move[], cancellable: boolean, steps = this.stepsOf(moves, cancellable)): Move | undefined {
    if (this.stopped) return undefined;
    const { settings, interruptions } = this.#rules;
    if (this.measuring) this.#driver.measured(this.#microtasks - Number(this.#endedLast));
    const step = this.#ask(steps, moves);
    const plain = step && interruptions.plain(step);
    const move = plain && moves[steps.indexOf(plain)];
    if (step === undefined || move === undefined) return undefined;
    if (step !== plain) this.#interruption = "unplaced";
    this.measuring = cancellable && this.#isInterruptible(move);
    this.#microtasks = 0;
    this.#endedLast = false;
    if (move.wait !== undefined && moves.some(({ variantOf }) => variantOf === move)) {
      const depth = settings.maxSteps - this.stepsLeft - 1;
      const variants = steps.filter((other) => moves[steps.indexOf(interruptions.plain(other))]?.variantOf === move);
      const demands = variants.map((variant) => ({ depth, step: variant }));
      this.#variants.set(move.wait, demands);
    }
    this.looping = this.#count(step) >= LOOP;
    return move;
  }

  /** A fair pick without the driver: each of these moves has its turn. */
  pickInRotation(moves: readonly Move[]): Move | undefined {
    const [first] = moves;
    return first && moves[(this.#count(first.step) - 1) % moves.length];
  }

  /** Has the driver pick the offset, if an interrupted step has none yet. Returns whether it did. */
  placeCancel(): boolean {
    if (this.#interruption !== "unplaced") return false;
    const { settings, cancels, interruptions } = this.#rules;
    this.#interruption = undefined;
    const measured = this.#driver.microtasks();
    if (measured === undefined) return false;
    const count = offsetCount(measured, settings.microtasks);
    const steps = cancels.flatMap(({ step }) => interruptions.offsets(step, count));
    const step = this.#ask(steps, []);
    if (step === undefined) return false;
    const index = steps.indexOf(step);
    this.#interruption = { offset: index % count, cancel: cancels[Math.floor(index / count)] as Cancel };
    this.measuring = false;
    return true;
  }

  /** Takes the placed cancel, if its offset has come or the step is over. */
  takeCancel(stepIsOver: boolean): PlacedCancel | undefined {
    const placed = this.#interruption;
    if (typeof placed !== "object" || !(stepIsOver || placed.offset === this.#microtasks)) return undefined;
    this.#interruption = undefined;
    return placed;
  }

  countMicrotask(): void {
    this.#microtasks += 1;
    this.allMicrotasks += 1;
    this.#endedLast = false;
  }

  noteEnd(): void {
    this.#endedLast = this.#microtasks > 0;
  }

  /** The steps that could have ended this wait differently, in a way that the program has now looked at. */
  variantsFor(wait: number): readonly Demand[] {
    return this.#variants.get(wait) ?? [];
  }

  #count(step: Step): number {
    const repeats = (this.#repeats.get(step) ?? 0) + 1;
    this.#repeats.set(step, repeats);
    return repeats;
  }

  #ask(steps: readonly Step[], moves: readonly Move[]): Step | undefined {
    const step = asHost(() => this.#driver.pick(steps, moves));
    this.stepsLeft -= 1;
    if (step === undefined) this.stop();
    return step;
  }
}
