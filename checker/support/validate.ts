import { inspect } from "node:util";
import { InputError, unknownName } from "./errors.ts";

export function oneOf<T extends string>(what: string, value: unknown, known: readonly T[]): T {
  const found = known.find((name) => name === value);
  if (found === undefined) throw unknownName(what, String(value), known);
  return found;
}

/** Refuses a value that is not valid, with the sentence "`what` must be `wanted`, not `value`." */
export function mustBe(what: string, wanted: string, value: unknown, valid: boolean): asserts valid {
  if (!valid) throw new InputError(`${what} must be ${wanted}, not ${brief(value)}.`);
}

export function wholeNumber(what: string, value: unknown, min: number, max: number): number {
  const valid = typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;
  mustBe(what, `a whole number from ${min} to ${max}`, value, valid);
  return value;
}

export function trueOrFalse(what: string, value: unknown): boolean {
  mustBe(what, "true or false", value, typeof value === "boolean");
  return value;
}

/** Refuses anything but an object whose keys are all known: a misspelt option must not silently check less. */
export function knownKeys(what: string, value: unknown, known: readonly string[]): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new InputError(`Expected an object of ${what}s, not ${brief(value)}.`);
  }
  for (const key of Object.keys(value)) oneOf(what, key, known);
}

/** A value on one short line, for messages. */
export function brief(value: unknown): string {
  return inspect(value, { depth: 1, breakLength: Number.POSITIVE_INFINITY, maxArrayLength: 5, maxStringLength: 60 });
}
