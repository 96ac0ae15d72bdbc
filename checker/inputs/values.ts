// Draws, shrinks and redraws the values of the arbitrary that a user gives `forAll`. The user's fast-check may be another
// copy or version than stopcheck's. So only the three methods that every arbitrary has are called, and none of the
// user's objects is passed to stopcheck's copy.

import fc from "fast-check";
import { UNCONFIGURED } from "../search/random.ts";
import type { StepName } from "../step.ts";
import { digest } from "../support/digest.ts";
import { calling, InputError } from "../support/errors.ts";

/** About one value in this many is drawn from the small and the extreme ones, as in fast-check's own runs. */
const BIAS = 3;
/** A longer text is cut, and ends with a digest of the whole. */
const MAX_TEXT = 2000;
/** At most this many of a value's shrink candidates are tried, since an arbitrary may give an endless stream. */
const MAX_CANDIDATES = 10_000;

interface Wrapped<T> {
  readonly value_: T;
  readonly context: unknown;
  readonly hasToBeCloned: boolean;
}

/** An arbitrary of fast-check 4 or 5. */
export interface Arbitrary<T> {
  generate(random: never, bias: number | undefined): Wrapped<T>;
  shrink(value: never, context: unknown): Iterable<Wrapped<T>>;
  canShrinkWithoutContext(value: unknown): boolean;
}

/** A value, with the way to make it again: generate with `seed`, then take these candidates of `shrink` in turn. */
export interface Drawn<T> {
  readonly wrapped: Wrapped<T>;
  readonly text: string;
  readonly seed: number;
  readonly shrinks: readonly number[];
}

/** An arbitrary whose value is the `Random` that it is given. Sampling it is how a `Random` is made from a seed. */
class Sources extends fc.Arbitrary<fc.Random> {
  generate(random: fc.Random): fc.Value<fc.Random> {
    return new fc.Value(random, undefined);
  }

  canShrinkWithoutContext(_value: unknown): _value is fc.Random {
    return false;
  }

  shrink(): fc.Stream<fc.Value<fc.Random>> {
    return fc.Stream.nil();
  }
}

export function textOf(value: unknown): string {
  const text = fc.stringify(value);
  if (text.length <= MAX_TEXT) return text;
  return `${text.slice(0, MAX_TEXT)}... (${digest(text)})`;
}

const asking = <R>(method: () => R): R => calling("The arbitrary of forAll()", method);

/** Whether a value is, or contains, the function that `fc.gen()` gives. */
function hasGenerator(value: unknown, seen = new Set<unknown>()): boolean {
  if (typeof value === "function") return "values" in value && fc.hasCloneMethod(value);
  if (typeof value !== "object" || value === null || seen.has(value)) return false;
  seen.add(value);
  return Object.values(value).some((part) => hasGenerator(part, seen));
}

export function draw<T>(arbitrary: Arbitrary<T>, seed: number): Drawn<T> {
  const [random] = fc.sample(new Sources(), { ...UNCONFIGURED, seed, numRuns: 1 });
  const wrapped = asking(() => arbitrary.generate(random as never, BIAS));
  if (hasGenerator(wrapped.value_)) {
    throw new InputError(
      "forAll() cannot use fc.gen(), which draws its values later, so that they can be neither repeated nor saved. Draw them beforehand, with fc.record(), fc.tuple() or chain().",
    );
  }
  return { wrapped, text: textOf(wrapped.value_), seed, shrinks: [] };
}

/** The candidates for a simpler value, in the order in which the arbitrary shrinks. */
export function* simpler<T>(arbitrary: Arbitrary<T>, { wrapped, seed, shrinks }: Drawn<T>): Generator<Drawn<T>> {
  const candidates = asking(() => arbitrary.shrink(wrapped.value_ as never, wrapped.context)[Symbol.iterator]());
  for (let index = 0; index < MAX_CANDIDATES; index++) {
    const next = asking(() => candidates.next());
    if (next.done) return;
    yield { wrapped: next.value, text: textOf(next.value.value_), seed, shrinks: [...shrinks, index] };
  }
}

/** The first step of every run of a `forAll`. Its fields are part of the format of saved files. */
export function stepOf({ text, seed, shrinks }: Drawn<unknown>): StepName {
  const way = shrinks.length > 0 && { shrinks: shrinks.join(":") };
  return { actor: "input", action: "generate", value: text, seed: String(seed), ...way };
}

/** The candidate at this place in the order of shrinking, if there is one. */
function candidateAt<T>(arbitrary: Arbitrary<T>, drawn: Drawn<T>, index: number): Drawn<T> | undefined {
  for (const candidate of simpler(arbitrary, drawn)) if (candidate.shrinks.at(-1) === index) return candidate;
  return undefined;
}

/** The value whose text this is, if the text is JSON and the arbitrary says that it can produce the value. */
function recognise<T>(arbitrary: Arbitrary<T>, text: string): Wrapped<T> | undefined {
  try {
    const value: T = JSON.parse(text);
    const isOwn = textOf(value) === text && arbitrary.canShrinkWithoutContext(value);
    return isOwn ? { value_: value, context: undefined, hasToBeCloned: false } : undefined;
  } catch {
    return undefined;
  }
}

/** The value that a step names, or else a sentence on why the arbitrary does not give it. */
export function redraw<T>(arbitrary: Arbitrary<T>, step: StepName | undefined): Drawn<T> | string {
  if (step?.actor !== "input" || step.action !== "generate" || step.value === undefined)
    return 'The system is a forAll(), but the first step is no "input generate" with a value.';
  const seed = Number(step.seed) | 0;
  const shrinks = step.shrinks?.split(":").map(Number) ?? [];
  let drawn: Drawn<T> | undefined = draw(arbitrary, seed);
  for (const index of shrinks) drawn &&= candidateAt(arbitrary, drawn, index);
  if (drawn?.text === step.value) return drawn;
  const wrapped = recognise(arbitrary, step.value);
  if (wrapped) return { wrapped, text: step.value, seed, shrinks };
  const now = drawn === undefined ? "" : ` The saved seed now gives ${drawn.text}.`;
  return `The arbitrary no longer gives the value ${step.value}: it has changed, or fast-check has.${now}`;
}
