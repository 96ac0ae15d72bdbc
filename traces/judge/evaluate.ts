import type { Property } from "../../properties/define.ts";
import { type Situation, type Unknown, unknownOf } from "./evidence.ts";
import { evaluateWatched } from "./watch.ts";

/** The combinations of unknown values that are tried in one state. */
const MAX_TRIALS = 1024;

/** One evaluation, in which the unknown fields had one combination of values. */
interface Trial {
  readonly answer: boolean;
  /** In the order in which the predicate first read them. */
  readonly unknowns: readonly Unknown[];
}

/** `choices[i]` picks the value of the i-th unknown that is read: 0, the default, is the recorded one. */
export function trial(property: Property, situation: Situation, choices: readonly number[] = []): Trial {
  const unknowns: Unknown[] = [];
  const chosen = new Map<string, unknown>();
  const answer = evaluateWatched(property, situation.ledger, (field, value, call) => {
    const unknown = unknownOf(field, value, call, situation);
    if (unknown === undefined) return value;
    const key = `${field} ${unknown.call}`;
    if (!chosen.has(key)) {
      chosen.set(key, [value, ...unknown.others][choices[unknowns.length] ?? 0]);
      unknowns.push(unknown);
    }
    return chosen.get(key);
  });
  return { answer, unknowns };
}

/** Counts like an odometer. Gives nothing after the last combination. */
function nextChoices(choices: readonly number[], { unknowns }: Trial): number[] | undefined {
  const current = unknowns.map((_, index) => choices[index] ?? 0);
  const turning = current.findLastIndex((choice, index) => choice < (unknowns[index]?.others.length ?? 0));
  return turning < 0 ? undefined : [...current.slice(0, turning), (current[turning] ?? 0) + 1];
}

/** The answer that settles a property for a run: an invariant's `false`, and the other kinds' `true`. */
const decisiveAnswer = (property: Property): boolean => property.kind !== "always";

/**
 * Whether a state gives the decisive answer, or the unknown on which that depends. `false` is certain for any pure
 * predicate, since it read nothing unknown. `true` means that every value tried for what it read gave that answer.
 */
export function judge(property: Property, situation: Situation, spend: () => void): boolean | Unknown {
  let choices: number[] | undefined = [];
  for (let count = 0; choices !== undefined; count++) {
    spend();
    const last = trial(property, situation, choices);
    const { answer, unknowns } = last;
    if (answer !== decisiveAnswer(property) || count === MAX_TRIALS) {
      return unknowns[choices.length - 1] ?? unknowns.at(-1) ?? false;
    }
    const opaque = unknowns.find(({ others }) => others.length === 0);
    if (opaque) return opaque;
    choices = nextChoices(choices, last);
  }
  return true;
}
