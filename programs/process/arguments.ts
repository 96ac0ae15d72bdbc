import { InputError } from "../../checker/support/errors.ts";
import { brief, knownKeys } from "../../checker/support/validate.ts";

/** What a program that has been stopped gets in place of an answer. */
export const never = <T>(): Promise<T> => new Promise(() => {});

export function nonEmpty(what: string, value: unknown): void {
  if (typeof value !== "string" || value === "") throw new InputError(`${what} must be text, not ${brief(value)}.`);
}

export function callable<T>(what: string, value: T): T {
  if (typeof value !== "function") throw new InputError(`${what} must be a function, not ${brief(value)}.`);
  return value;
}

interface WaitArguments {
  readonly key?: string;
  readonly lane?: string;
  readonly text?: string;
  readonly signal?: AbortSignal;
  readonly effect?: boolean;
  readonly onAccepted?: () => void;
}

/** Checks the options of a function of the world. It takes only those that are `known`. */
export function checkOptions(options: WaitArguments, known: readonly string[]): void {
  knownKeys("option", options, known);
  const { key, lane, text, signal, effect = true, onAccepted } = options;
  if (key !== undefined && key !== "") nonEmpty("key", key);
  if (lane !== undefined) nonEmpty("lane", lane);
  if (text !== undefined) nonEmpty("text", text);
  if (onAccepted !== undefined) callable("onAccepted", onAccepted);
  if (typeof effect !== "boolean") throw new InputError(`effect must be true or false, not ${brief(effect)}.`);
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw new InputError(`signal must be an AbortSignal, not ${brief(signal)}.`);
  }
}
