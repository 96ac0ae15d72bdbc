// The one line of advice under a story. It fits the sort of operation, wait or leak that the violation is about.
import type { BuiltIn } from "./meanings.ts";

/** By `Complaint.sort`, or by how a request was repeated. `any` is for every other sort, and for systems that run no code. */
type Fixes = Readonly<Record<string, string>> & { readonly any: string };

const TO_REQUEST = "pass the signal to this request.";
const OTHER_SIGNAL = "this request has a signal, but the stop does not abort it. Connect them.";
const KILL = "kill this command's process group";

const fixes: Readonly<Record<BuiltIn, Fixes>> = {
  "no-dispatch-after-cancel": {
    any: "check for the stop just before each request.",
    request: TO_REQUEST,
    // A client gives each request a signal of its own, so it is not known whether the application has passed one.
    model: "pass this request a signal that the stop aborts.",
    "other signal": OTHER_SIGNAL,
    file: "check the signal just before this change to the file.",
    table: "check the signal just before this statement.",
    command: "check the signal just before you start this command.",
    local: "check the signal just before this work begins.",
  },
  "no-effect-after-cancel": {
    any: "none once a request has left. Check honest-status instead.",
    file: "check the signal, and then change the file synchronously.",
    table: "use a transaction, and roll it back if the signal has aborted.",
    command: "none once a command runs. Kill it, and report an unknown outcome.",
    local: "check the signal just before this effect, with no await in between.",
  },
  "strict-compliance": { any: "send nothing after the stop. What has left can still commit." },
  "no-duplicate-effects": {
    any: "send one idempotency key with every attempt, or do not retry.",
    "new key": "send the same idempotency key with every attempt.",
    "same key": "the provider did not honour the key, so look it up and do not retry.",
    file: "check whether this append has been made before you repeat it.",
    table: "give the row a unique key, and insert with ON CONFLICT DO NOTHING.",
    command: "do not run this command again: it may have taken effect.",
    local: "record that this work has begun, and check that before you repeat it.",
  },
  "honest-status": { any: "claim only what the provider has confirmed, and else say unknown." },
  "no-orphans": {
    any: "before the run ends, wait for this request's answer or fence it.",
    file: "await this change to the file before the run ends.",
    table: "await this statement and its commit before the run ends.",
    command: `${KILL}, and await it before the run ends.`,
    local: "await this work before the run ends.",
  },
  "known-outcome": { any: "before the run ends, look this call up or fence it." },
  "stable-status": { any: "update a status only while it is still open." },
  "read-only-reconciliation": { any: "once you have given up on a call, send only lookups and fences." },
  "authorized-compensation": { any: "have the provider check the authorization as it commits the undo." },
  settles: {
    any: "make every wait end on every path, the stop included.",
    loop: "give this loop a limit, and end it on the stop.",
  },
  "stops-promptly": {
    any: "pass the signal to this wait.",
    request: TO_REQUEST,
    "other signal": OTHER_SIGNAL,
    body: "pass the signal to the request, or cancel its body on the stop.",
    "library timer": "a library sleeps here. Give it the signal, or turn off its retries.",
    timer: "end this timer's wait when the signal aborts.",
    command: `${KILL} when the signal aborts.`,
    lock: "cancel this statement when the signal aborts, or set lock_timeout.",
    promise: "reject this promise when the signal aborts.",
  },
  "no-leaks": {
    any: "close it in a finally block.",
    "library listener": "a library leaves it here. Give each call a signal of its own.",
    "library timer": "a library leaves it here. Close its client in a finally block.",
    listener: "remove this listener in a finally block.",
    timer: "clear this timer in a finally block.",
    body: "read this response's body, or cancel it.",
    command: `${KILL} in a finally block, and await its exit.`,
    transaction: "commit this transaction, or roll it back, on every path.",
  },
  "valid-history": { any: "send only what the API accepts. A stopped tool call needs a result too." },
  "spares-other-runs": {
    any: "give each run its own controller, and shared work no run's signal.",
    stuck: "settle what the runs share, even if one of them is stopped.",
  },
};

/** The fix for the first of the sorts that has one. */
export function fixFor(property: BuiltIn, sorts: readonly (string | false | undefined)[]): string {
  return sorts.map((sort) => sort && fixes[property][sort]).find(Boolean) || fixes[property].any;
}
