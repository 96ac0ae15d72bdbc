// A property that looks for a step under a wrong name never meets it, and so could not fail. But "this step never
// comes" is a sound claim too, so a name that no run had is a mistake only if no system of that kind could have it.
import { distance } from "fastest-levenshtein";
import { nearestName } from "../checker/errors.ts";
import { REST_OF_RUN, type StepName } from "../checker/step.ts";
import { isProviderMove } from "../models/provider-words.ts";
import type { View } from "../models/view.ts";
import { type StepRead, stepReads } from "./step-reads.ts";

const COMMON = ["cancel", "crash", "timeout", "timer", "receive", "receive-copy", "drop"];
/** The actions of each kind of system, apart from the provider's moves. */
const ACTIONS = {
  program: [
    ...COMMON,
    ...["start", "resume", "choose", "immediate", "wait", "reply", REST_OF_RUN],
    ...["receive-body", "break-body", "disconnect", "fail-to-connect", "gateway-error", "rate-limit"],
  ],
  charts: [...COMMON, "dispatch", "poll", "input", "settle", "resolve", "reject", "emit", "complete", "fail"],
};
/** The fields that a step's name can have in any system. */
const FIELDS = [
  ...["actor", "action", "call", "message", "key", "attempt", "source", "from", "to", "number", "nth"],
  ...["event", "payload", "promise", "output", "error", "value"],
  ...["label", "delay", "connection", "unsent", "interrupted", "microtask"],
];

const sorted = (text: string): string => [...text].sort().join("");

/** Whether two texts differ only in case, in one character or by two that changed places. Numbered names do not count. */
function isSlip(text: string, meant: string): boolean {
  const [a, b] = [text, meant].map((each) => each.toLowerCase()) as [string, string];
  if (a === b) return true;
  if (Math.min(a.length, b.length) < 4 || a.replace(/\d/g, "") === b.replace(/\d/g, "")) return false;
  // Siblings are often named as "payA" and "payB".
  if (a.slice(0, -1) === b.slice(0, -1)) return false;
  return distance(a, b) <= (sorted(a) === sorted(b) ? 2 : 1);
}

function mistakeIn({ field, text }: StepRead, steps: readonly StepName[], view: View): string | undefined {
  const seen = [...new Set(steps.flatMap((step) => step[field] ?? []))].sort();
  if (seen.length === 0 && !FIELDS.includes(field)) {
    const fields = [...new Set(steps.flatMap(Object.keys))].sort();
    return `reads the field "${field}", which no step has. Steps here have: ${fields.join(", ")}.`;
  }
  if (text === undefined || seen.includes(text)) return undefined;
  const unknown = `looks for the ${field} ${JSON.stringify(text)}, which no step has.`;
  if (field !== "action") {
    const meant = seen.find((other) => isSlip(text, other));
    return meant && `${unknown} Did you mean ${JSON.stringify(meant)}?`;
  }
  const actions = ACTIONS["waits" in view ? "program" : "charts"];
  if (actions.includes(text) || isProviderMove(text)) return undefined;
  const nearest = nearestName(text, [...seen, ...actions]) as string;
  return `${unknown} ${isSlip(text, nearest) ? `Did you mean "${nearest}"?` : `The actions here are: ${seen.join(", ")}.`}`;
}

/** Why a function of steps checks nothing, given the steps that it has been shown and a view of their system. */
export function misspeltStep(fn: object, steps: readonly StepName[], view: View): string | undefined {
  const [mistake] = stepReads(fn).flatMap((read) => mistakeIn(read, steps, view) ?? []);
  return mistake && `The property ${mistake}`;
}
