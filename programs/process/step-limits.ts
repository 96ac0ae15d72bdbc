import { InputError } from "../../checker/support/errors.ts";
import { dropMicrotasks } from "../../sandbox/endless.ts";
import type { ProcessCore } from "./supervisor.ts";

/** More uses of the world than this in one step are taken for a loop that never waits. */
const MAX_USES = 1000;
/** More microtasks than this in one step are taken for an endless chain. */
const MAX_MICROTASKS = 1_000_000;

/** Stops a step that would never end. */
export class StepLimits {
  readonly #process: ProcessCore;
  #uses = 0;
  #microtasks = 0;

  constructor(process: ProcessCore) {
    this.#process = process;
  }

  reset(): void {
    this.#uses = this.#microtasks = 0;
  }

  allowsUse(): boolean {
    if (++this.#uses === MAX_USES + 1) {
      const text = `The program used the world ${MAX_USES} times without waiting, and was stopped there.`;
      this.#process.caveat({ id: "busy-loop", kind: "cut", text });
      this.#process.tell("the program goes round a loop that never waits");
    }
    return this.#uses <= MAX_USES;
  }

  /** `resource` is the microtask that is about to run. */
  countMicrotask(resource: object): void {
    if (++this.#microtasks <= MAX_MICROTASKS) return;
    // A `nextTick` is in a queue of Node's own, which reads its callback after this hook.
    if ("callback" in resource && "args" in resource) resource.callback = () => {};
    if (this.#microtasks > MAX_MICROTASKS + 1) return;
    const count = MAX_MICROTASKS.toLocaleString("en-US");
    this.#process.fail(
      new InputError(
        `The program ran over ${count} microtasks without waiting for anything, which would hang Node. Is a loop awaiting promises that have already settled?`,
      ),
    );
    dropMicrotasks();
  }
}
