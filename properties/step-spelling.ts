// A property that looks for a step under a wrong name never meets it, and so could not fail. But "this step never
// comes" is a sound claim too. To tell the two apart, the property's function is shown steps with other names.
import { type Retry, retriesOf } from "../checker/guard.ts";
import { REST_OF_RUN, type StepName } from "../checker/step.ts";
import type { View } from "../models/view.ts";
import { replace } from "../sandbox/substitute.ts";

const COMMON = [
  ...["cancel", "crash", "timeout", "timer", "receive", "receive-copy", "drop"],
  ...["commit", "decline", "error-before-commit", "error-in-progress", "error-after-commit", "forget"],
  ...["read", "read-stale", "grant", "deny", "revoke", "commit-undo", "fail-undo"],
];
/** The actions that each kind of system can have. */
const ACTIONS = {
  program: [
    ...COMMON,
    ...["start", "resume", "choose", "immediate", "wait", "reply", REST_OF_RUN],
    ...["receive-body", "break-body", "disconnect", "fail-to-connect", "gateway-error", "rate-limit"],
    ...["run", "notify", "deadlock"],
  ],
  charts: [...COMMON, "dispatch", "poll", "input", "settle", "resolve", "reject", "emit", "complete", "fail"],
};
/** The fields that a step's name can have in any system. */
const FIELDS = [
  ...["actor", "action", "call", "message", "key", "attempt", "source", "from", "to", "number", "nth"],
  ...["event", "payload", "promise", "output", "error", "value"],
  ...["label", "delay", "connection", "unsent", "interrupted", "microtask"],
];
/** A value that no function looks for. */
const NOBODY = "\0";
const LETTERS = [..."abcdefghijklmnopqrstuvwxyz-_"];
const MAX_NAME = 40;

/** One call of the function, which can be made again with another step. */
interface Call {
  readonly step: StepName;
  readonly retry: Retry;
}

/** The text in another case, or with one character left out, doubled or swapped, or one of `letters` put in. */
function slipsOf(text: string, letters: readonly string[]): string[] {
  const cases = [text.toLowerCase(), text.toUpperCase(), text.charAt(0).toUpperCase() + text.slice(1)];
  const edits = [...text].flatMap((here, index) => {
    const [head, tail] = [text.slice(0, index), text.slice(index + 1)];
    // Siblings are often named as "payA" and "payB", so the last character is never replaced.
    const middles = ["", here + here, ...letters.flatMap((letter) => [letter + here, tail ? letter : here + letter])];
    const swapped = head + tail.charAt(0) + here + tail.slice(1);
    return /\d/.test(here) ? [] : [swapped, ...middles.map((middle) => head + middle + tail)];
  });
  return [...cases, ...(text.length < 4 ? [] : edits.filter(({ length }) => length >= 4))];
}

/** The fields that the function reads, and the texts in the lists and sets in which it looks for the action. */
function observe(calls: readonly Call[]): { readonly fields: Set<string>; readonly listed: unknown[] } {
  const [fields, lists] = [new Set<string>(), [] as Iterable<unknown>[]];
  const get = (step: StepName, field: string | symbol): unknown => {
    if (typeof field === "string" && !(field in Object.prototype) && field !== "toJSON") fields.add(field);
    return Reflect.get(step, field);
  };
  for (const { step, retry } of calls) retry(new Proxy(step, { get }));
  const apply = (search: () => unknown, list: Iterable<unknown>, args: unknown[]): unknown => {
    if (args[0] === NOBODY) lists.push(list);
    return Reflect.apply(search, list, args);
  };
  const watch = (target: object, key: string): (() => void) =>
    replace(target, key, new Proxy(Reflect.get(target, key), { apply }));
  const restores = [watch(Array.prototype, "includes"), watch(Array.prototype, "indexOf"), watch(Set.prototype, "has")];
  for (const { step, retry } of calls) retry({ ...step, action: NOBODY });
  for (const restore of restores) restore();
  return { fields, listed: [...new Set(lists.flatMap((list) => [...list]))] };
}

/** `real` has the values that a step could have in this field, and `others` some that the function may look for. */
function mistakeIn(field: string, real: string[], others: string[], calls: readonly Call[]): string | undefined {
  const tried = calls.map(({ step, retry }) => {
    const unknown = retry({ ...step, [field]: NOBODY });
    return { own: step[field], knows: (value: string) => retry({ ...step, [field]: value }) !== unknown };
  });
  const knowsAny =
    tried.some(({ own, knows }) => own !== undefined && knows(own)) ||
    // A function that does more with the value than compare it fails if there is none.
    tried.some(({ knows }) => knows(undefined as never) || real.some((value) => knows(value)));
  const find = (texts: string[], among: typeof tried): string | undefined =>
    texts.find(
      (text) =>
        !real.includes(text) &&
        among.some(({ knows }) => knows(text) && !knows(text + NOBODY) && !knows(NOBODY + text)),
    );
  const looksFor = (text: string): string => `looks for the ${field} ${JSON.stringify(text)}, which no step has.`;
  for (const meant of real.filter(({ length }) => length <= MAX_NAME)) {
    const own = tried.filter((call) => call.own === meant);
    const missing = (own.length > 0 ? own.slice(0, 2) : tried.slice(0, 1)).filter(({ knows }) => !knows(meant));
    const slip = find(slipsOf(meant, knowsAny || own.length === 0 ? [] : LETTERS), missing);
    if (slip) return `${looksFor(slip)} Did you mean ${JSON.stringify(meant)}?`;
  }
  if (field !== "action") return undefined;
  const other = find(others, tried.slice(0, 50));
  const seen = `The actions here are: ${[...new Set(tried.map(({ own }) => own))].sort().join(", ")}.`;
  if (other) return `${looksFor(other)} ${seen}`;
  return knowsAny ? undefined : `reads a step's action, but looks for none that a step can have. ${seen}`;
}

/** Why a function of steps checks nothing, given the steps that it has been shown and a view of their system. */
export function misspeltStep(steps: readonly StepName[], view: View): string | undefined {
  const calls = steps.flatMap((step) => retriesOf(step).map((retry) => ({ step, retry })));
  const { fields, listed } = observe(calls);
  const others = [...listed.filter((text) => typeof text === "string"), ...ACTIONS.program, ...ACTIONS.charts];
  for (const field of fields) {
    const seen = steps.flatMap((step) => step[field] ?? []);
    if (seen.length === 0 && !FIELDS.includes(field)) {
      const all = [...new Set(steps.flatMap(Object.keys))].sort().join(", ");
      return `The property reads the field "${field}", which no step has. Steps here have: ${all}.`;
    }
    const possible = field === "action" ? ACTIONS["waits" in view ? "program" : "charts"] : [];
    const mistake = mistakeIn(field, [...new Set([...seen, ...possible])], others, calls);
    if (mistake) return `The property ${mistake}`;
  }
  return undefined;
}
