import { createStep, type Step } from "../../checker/step.ts";
import { memo } from "../../checker/support/memo.ts";

/** At how many places among a step's microtasks the cancel is tried. A step with no microtask has one place, its end. */
export const offsetCount = (microtasks: number, limit: number): number => Math.max(1, Math.min(microtasks, limit));

const UNLIKELY =
  "Here the cancel lands between two microtasks, where only an abort from within the process can, and not one from a user or a timer.";

/** The steps that place a cancel between two microtasks. Each is made once, so that it can be compared by identity. */
export class Interruptions {
  readonly #interrupted = new Map<Step, Step>();
  readonly #plain = new Map<Step, Step>();
  readonly #offsets = new Map<Step, Step[]>();

  /** The same step, with the cancel arriving among its microtasks. The next step says where. */
  interrupted(step: Step): Step {
    return memo(this.#interrupted, step, () => {
      const traits = { kind: "cancel", thread: "cancel", weight: 0.2 };
      const variant = {
        ...createStep({ ...step.name, interrupted: "yes" }, traits),
        unlikely: UNLIKELY,
        onDemand: step.onDemand,
        beyondBounds: step.beyondBounds,
      };
      this.#plain.set(variant, step);
      return variant;
    });
  }

  /** The step that this one is the interrupted form of, or else itself. */
  plain(step: Step): Step {
    return this.#plain.get(step) ?? step;
  }

  /** The cancel after 0, 1, ... `count - 1` microtasks of the step under way. */
  offsets(cancel: Step, count: number): Step[] {
    const steps = memo(this.#offsets, cancel, () => []);
    while (steps.length < count) {
      const name = { ...cancel.name, microtask: String(steps.length) };
      steps.push(createStep(name, { kind: "cancel", thread: "cancel", fair: "cancel" }));
    }
    return steps.slice(0, count);
  }
}
