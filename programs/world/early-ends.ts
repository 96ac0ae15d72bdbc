// Another run that reads a shared flag and returns looks just like one that has finished. But the same run, at the same
// point in its work, would have gone on if there had been no cancel.
import { memo } from "../../checker/memo.ts";

/** Stages beyond this many are not remembered. */
const MAX_STAGES = 100_000;

/** All that one other run has begun and heard so far, as a node in a tree. */
export interface Stage {
  readonly next: Map<string, Stage>;
  /** What the run has been seen to do from here with no cancel. */
  goesOn?: true;
  finishes?: true;
}

/** Compares, over the executions of a session, how far each other run gets with a cancel and without one. */
export class EarlyEnds {
  readonly #starts = new Map<string, Stage>();
  /** The stages at which a run returned after the cancel, each with the run's label. */
  readonly #afterCancel = new Map<Stage, string>();
  #stages = 0;

  start(label: string): Stage {
    return memo(this.#starts, label, () => ({ next: new Map() }));
  }

  after(stage: Stage, event: string, cancelled: boolean): Stage {
    if (!cancelled) stage.goesOn = true;
    const known = stage.next.get(event);
    if (known) return known;
    const next = { next: new Map() };
    if (++this.#stages <= MAX_STAGES) stage.next.set(event, next);
    return next;
  }

  returned(label: string, stage: Stage, cancelled: boolean): void {
    if (!cancelled) stage.finishes = true;
    else if (this.#stages <= MAX_STAGES) this.#afterCancel.set(stage, label);
  }

  get doubt(): string | undefined {
    const [, label] = [...this.#afterCancel].find(([{ goesOn, finishes }]) => goesOn && !finishes) ?? [];
    return (
      label &&
      `After the cancel, the other run "${label}" returns at a point from which it always goes on when there is no cancel. It may have given up on a flag or a signal that the cancel set. If that is meant, record its result with world.mark and check that.`
    );
  }
}
