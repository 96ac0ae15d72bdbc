import abandonedByRace from "./abandoned-by-race.ts";
import abortTakenForError from "./abort-taken-for-error.ts";
import cancelNoticeLost from "./cancel-notice-lost.ts";
import checkedOncePerBatch from "./checked-once-per-batch.ts";
import completionNeverSettles from "./completion-never-settles.ts";
import concurrentCallbacks from "./concurrent-callbacks.ts";
import expiredAfterPaid from "./expired-after-paid.ts";
import type { FieldCase } from "./field-case.ts";
import keyReplaced from "./key-replaced.ts";
import lateCompletion from "./late-completion.ts";
import postRetried from "./post-retried.ts";
import signalNotPassed from "./signal-not-passed.ts";
import turnRetried from "./turn-retried.ts";

/** Twelve faults from public bug reports, each with its repaired twin. */
export const fieldCases: readonly FieldCase[] = [
  signalNotPassed,
  checkedOncePerBatch,
  abortTakenForError,
  abandonedByRace,
  completionNeverSettles,
  postRetried,
  turnRetried,
  keyReplaced,
  lateCompletion,
  cancelNoticeLost,
  expiredAfterPaid,
  concurrentCallbacks,
];
