import abandonedByRace from "./abandoned-by-race.ts";
import abortTakenForError from "./abort-taken-for-error.ts";
import ackLost from "./ack-lost.ts";
import backoffIgnoresSignal from "./backoff-ignores-signal.ts";
import callWithoutResult from "./call-without-result.ts";
import cancelNoticeLost from "./cancel-notice-lost.ts";
import checkedOncePerBatch from "./checked-once-per-batch.ts";
import completionNeverSettles from "./completion-never-settles.ts";
import concurrentCallbacks from "./concurrent-callbacks.ts";
import disconnectUnheard from "./disconnect-unheard.ts";
import expiredAfterPaid from "./expired-after-paid.ts";
import type { FieldCase } from "./field-case.ts";
import flagLeftSet from "./flag-left-set.ts";
import keyReplaced from "./key-replaced.ts";
import lateCompletion from "./late-completion.ts";
import launcherKilled from "./launcher-killed.ts";
import listenerLeft from "./listener-left.ts";
import postRetried from "./post-retried.ts";
import renamesGoOn from "./renames-go-on.ts";
import resetResent from "./reset-resent.ts";
import retryLayerSleeps from "./retry-layer-sleeps.ts";
import signalNotPassed from "./signal-not-passed.ts";
import sigtermAndDone from "./sigterm-and-done.ts";
import stepLeftRunning from "./step-left-running.ts";
import stopBeforeId from "./stop-before-id.ts";
import stopHitsNextRun from "./stop-hits-next-run.ts";
import streamGoesSilent from "./stream-goes-silent.ts";
import turnRetried from "./turn-retried.ts";

/** Faults from public bug reports, each with its repaired twin. */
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
  backoffIgnoresSignal,
  retryLayerSleeps,
  streamGoesSilent,
  listenerLeft,
  callWithoutResult,
  stopHitsNextRun,
  resetResent,
  renamesGoOn,
  flagLeftSet,
  stopBeforeId,
  sigtermAndDone,
  launcherKilled,
  disconnectUnheard,
  stepLeftRunning,
  ackLost,
];
