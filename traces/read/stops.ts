// An `end` often says why the run ended. If it was told to stop, the run should have a `cancel` as well.

import { booleanOf, wordsOf } from "./spelling.ts";

const STOPPED = "cancell?ed|aborted|stopped|interrupted|terminated|killed|halted|preempted|timed out";
/** Any of these in a reason, as in `user_stop` or `AbortError`. */
const CAUSE = new RegExp(
  `\\b(?:${STOPPED}|cancel\\w*|abort\\w*|stop|interrupt\\w*|kill|halt|shutdown|sig(?:int|term|kill)|ctrl c|` +
    "budget|time ?out|deadline|(?:max|maximum) (?:turns|steps|iterations)|(?:turn|step|cost|time|recursion) limit)\\b",
);
/** Free text counts only if it is about the run. "Your order was cancelled" is about the run's work. */
const ABOUT_THE_RUN = new RegExp(
  `^(?:${STOPPED}|cancel|abort)$|\\b(?:abort|cancell?ed|cancellation) (?:error|exception)\\b|` +
    `\\b(?:run|agent|task|job|turn|operation|request|execution|user|i) (?:was |has been |is )?(?:${STOPPED})\\b|` +
    `\\b(?:${STOPPED}) (?:by|early|before|after)\\b|\\bbudget (?:was )?(?:exhausted|exceeded)\\b|\\buser (?:cancel|abort)\\b`,
);
const REASON_KEY = /\b(?:status|state|reason|cause|outcome|why|code|error|err|exception|signal|source|subtype|exit)$/;
const FLAG_KEY = new RegExp(
  `^(?:is |was |user )?(?:${STOPPED}|(?:cancel|abort|stop) requested|budget (?:exhausted|exceeded))(?: at| by)?$|` +
    "^(?:cancel|cancellation|abort|interrupt) (?:reason|source|time)$",
);
/** Under these keys stands what the agent was given or has made. */
const DATA_KEY = /^(?:args|arguments|input|output|params|config|options)\./i;

/** Whether a value of an `end` says that the run was stopped. `parents` is the keys around it, such as `error.`. */
export function saysStopped(parents: string, key: string, value: unknown): boolean {
  if (DATA_KEY.test(parents)) return false;
  const name = wordsOf(key);
  if (FLAG_KEY.test(name)) return booleanOf(value) !== false;
  if (typeof value !== "string") return false;
  const text = wordsOf(value.slice(0, 1000));
  // A model that has finished its reply gives these reasons.
  if (text === "stop sequence" || (text === "stop" && /^(?:finish|stop|done) reason$/.test(name))) return false;
  const isReason = REASON_KEY.test(name) || REASON_KEY.test(wordsOf(parents));
  return (isReason && CAUSE.test(text)) || ABOUT_THE_RUN.test(text);
}
