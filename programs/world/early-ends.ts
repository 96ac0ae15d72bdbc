// Another run that reads a shared flag and returns looks just like one that has finished. But the same run, at the same
// point in its work, would have gone on if there had been no cancel.
import { doubt, seen } from "../../checker/caveat.ts";
import { digest } from "../../checker/support/digest.ts";
import type { Process } from "../process/process.ts";

/** How far one other run has got. Its caveats compare that over all executions, with a cancel and without one. */
export interface Progress {
  goesOn(event: string): void;
  returns(): void;
}

export function progressOf(process: Process, label: string): Progress {
  // `cancel.arrived` would count as the program's own look at the cancel.
  const cancelled = (): boolean => process.cancel.source !== undefined;
  /** A digest of all that the run has begun and heard so far. */
  let stage = digest(label);
  return {
    goesOn(event) {
      if (!cancelled()) process.caveat(seen(`goes on from ${stage}`));
      stage = digest(stage + event);
    },
    returns() {
      const text = `After the cancel, the other run "${label}" returns at a point from which it always goes on when there is no cancel. It may have given up on a flag or a signal that the cancel set. If that is meant, record its result with world.mark and check that.`;
      const when = { subject: stage, given: [`goes on from ${stage}`], unless: [`finishes at ${stage}`] };
      process.caveat(
        cancelled()
          ? doubt("early-end", text, { about: "finished other runs", ...when })
          : seen(`finishes at ${stage}`),
      );
    },
  };
}
