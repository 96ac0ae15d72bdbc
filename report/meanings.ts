// What each built-in property means, and how a violation of it is usually cured. It goes by the property's name alone,
// so it also serves reports that an earlier version saved.
import { properties } from "../properties/all.ts";
import type { Property } from "../properties/define.ts";
import { programProperties } from "../properties/programs/all.ts";

export interface Meaning {
  /** What must be true, as a sentence. */
  readonly means: string;
  /** What went wrong in a violation, as a short clause in lower case. */
  readonly wrong: string;
  /** The usual cure, in a sentence or two. */
  readonly cure: string;
}

const builtIn = { ...properties, ...programProperties };

export type BuiltIn = keyof typeof builtIn;

export const isBuiltIn = (property: string): property is BuiltIn => Object.hasOwn(builtIn, property);

const NO_REMOTE_CURE =
  "Check the signal just before a local effect. A request that was already sent can still commit, so for a remote " +
  "service check honest-status instead.";

const violations: Readonly<Record<BuiltIn, Omit<Meaning, "means">>> = {
  "no-dispatch-after-cancel": {
    wrong: "a request was sent after the stop",
    cure: "Pass the signal to every request, and rethrow after a stop.",
  },
  "no-effect-after-cancel": { wrong: "an effect landed after the stop", cure: NO_REMOTE_CURE },
  "strict-compliance": { wrong: "a request or an effect came after the stop", cure: NO_REMOTE_CURE },
  "no-duplicate-effects": {
    wrong: "one operation took effect more than once",
    cure: "Send one idempotency key with every attempt. If the service has no keys, do not retry.",
  },
  "honest-status": {
    wrong: "a reported status was false",
    cure: "Claim only what the provider has confirmed, and report any other outcome as unknown.",
  },
  "no-orphans": {
    wrong: "an effect landed after the run ended",
    cure: "Before the run ends, wait for every call, and fence each one that has no answer.",
  },
  "known-outcome": {
    wrong: "the run ended without knowing what happened",
    cure: "Before the run ends, look the call up or fence it, without the aborted signal.",
  },
  "stable-status": { wrong: "a final status changed", cure: "Update a status only while it is still open." },
  "read-only-reconciliation": {
    wrong: "a call was given up, and then sent again",
    cure: "Once you have given up on a call, send only lookups and fences.",
  },
  "authorized-compensation": {
    wrong: "an undo ran with no valid authorization",
    cure: "Have the provider check the authorization as it commits the undo.",
  },
  settles: { wrong: "the run never ends", cure: "Settle every promise on every path, and give each loop a limit." },
  "stops-promptly": { wrong: "the run went on waiting after the stop", cure: "Pass the signal to every wait." },
  "no-leaks": {
    wrong: "the run left something open",
    cure: "In a finally block, remove listeners, clear timers, and close whatever else the run opened.",
  },
  "valid-history": {
    wrong: "the model was sent a history that its API refuses",
    cure: "Record one result for every tool call, even one that was stopped or never started. Send no empty message.",
  },
  "spares-other-runs": {
    wrong: "the stop hit another run",
    cure: "Give each run its own AbortController, and give shared work the signal of no single run.",
  },
};

/** Undefined for a property that is not built in. */
export function meaningOf(property: string): Meaning | undefined {
  return isBuiltIn(property) ? { means: builtIn[property].description ?? "", ...violations[property] } : undefined;
}

/** The property's name if it is built in, and not a user's of the same name. */
export function builtInName({ name, description }: Pick<Property, "name" | "description">): BuiltIn | undefined {
  return isBuiltIn(name) && builtIn[name].description === description ? name : undefined;
}
