// Evaluates a predicate on a ledger that is only partly known, by watching which fields the predicate reads.

import { evaluate, strictView } from "../../checker/property.ts";
import type { Call, Ledger } from "../../models/ledger.ts";
import type { View } from "../../models/view.ts";
import type { Property } from "../../properties/define.ts";
import { type PartialState, type Unknown, unknownOf } from "./evidence.ts";

/** The most combinations of unknown values that are tried in one state. */
const MAX_TRIALS = 1024;

/** A trace has only a ledger. Reading another part of the view is an error. */
export const viewOf = (ledger: Ledger): View => strictView({ ledger }) as View;

/** Is called for each field of a call, or else of the run, that a predicate reads. Returns what the predicate sees. */
type OnRead = (field: string, value: unknown, call: Call | undefined) => unknown;

export function evaluateWatched(property: Property, ledger: Ledger, onRead: OnRead): boolean {
  const watched = <T extends object>(target: T, call?: Call): T =>
    new Proxy(target, {
      set: () => false,
      get(_, field) {
        const value = Reflect.get(target, field);
        return typeof field === "string" && Object.hasOwn(target, field) ? onRead(field, value, call) : value;
      },
    });
  return evaluate(property, viewOf(watched({ ...ledger, calls: ledger.calls.map((call) => watched(call, call)) })));
}

/**
 * Evaluates once, and lists the unknown fields in the order in which the predicate first read them. `choices[i]` picks
 * the value of the i-th: 0, the default, is the recorded value, and higher numbers count through its `others`.
 */
export function trial(property: Property, state: PartialState, choices: readonly number[] = []): [boolean, Unknown[]] {
  const unknowns: Unknown[] = [];
  const chosen = new Map<string, unknown>();
  const answer = evaluateWatched(property, state.ledger, (field, value, call) => {
    const unknown = unknownOf(field, value, call, state);
    if (unknown === undefined) return value;
    const key = `${field} ${unknown.call}`;
    if (!chosen.has(key)) {
      chosen.set(key, [value, ...unknown.others][choices[unknowns.length] ?? 0]);
      unknowns.push(unknown);
    }
    return chosen.get(key);
  });
  return [answer, unknowns];
}

/**
 * Whether a state decides the property for its run: it makes an invariant false, or another kind of property true.
 * Returns true if it does for every value tried, false if it does not and nothing unknown was read, and otherwise the
 * unknown field on which that depends.
 */
export function decides(property: Property, state: PartialState, onTrial: () => void): boolean | Unknown {
  let choices: number[] = [];
  for (let count = 0; ; count++) {
    onTrial();
    const [answer, unknowns] = trial(property, state, choices);
    if (answer === (property.kind === "always") || count === MAX_TRIALS) {
      return unknowns[choices.length - 1] ?? unknowns.at(-1) ?? false;
    }
    const untestable = unknowns.find(({ others }) => others.length === 0);
    if (untestable) return untestable;
    // The next combination, counting as an odometer does.
    const turning = unknowns.findLastIndex(({ others }, index) => (choices[index] ?? 0) < others.length);
    if (turning < 0) return true;
    choices = unknowns.slice(0, turning + 1).map((_, index) => (choices[index] ?? 0) + Number(index === turning));
  }
}
