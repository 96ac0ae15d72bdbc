import type { Waits } from "./waits.ts";

/** A program may go on using the disk for ever. */
const MAX_LATE_CALLS = 200;

/**
 * The asynchronous calls on the disk of one execution. A package outlives the execution, and may keep a queue that waits
 * for such a call. So those that a crash or the end has cut off are still finished, once nothing is being checked.
 */
export class DiskWaits {
  /** Whether a crash has cut a call off. */
  crashed = false;
  readonly #waits: Waits;
  readonly #unfinished = new Set<() => void>();

  constructor(waits: Waits) {
    this.#waits = waits;
  }

  get busy(): boolean {
    return this.#unfinished.size > 0;
  }

  /** Calls `then` in a step of this name. With none, it is left for `finishAll`. */
  start(step: { readonly label: string; readonly text: string } | undefined, then: () => void): void {
    this.#unfinished.add(then);
    if (step === undefined) return;
    void this.#waits.start<void>(
      { type: "pause", lane: "disk", disk: true, ...step },
      {
        hear: (_, { resolve }) => {
          resolve();
          this.#unfinished.delete(then);
          then();
        },
      },
    );
  }

  /** Also finishes the calls that these go on to make. */
  async finishAll(run: (then: () => void) => Promise<void>): Promise<void> {
    let left = MAX_LATE_CALLS;
    for (const then of this.#unfinished) if (left-- > 0) await run(then);
    this.#unfinished.clear();
  }
}
