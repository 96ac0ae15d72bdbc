import { InputError } from "../../checker/errors.ts";
import { brief, knownKeys } from "../../checker/validate.ts";
import type { CallOptions, PauseOptions } from "../world.ts";

export function nonEmpty(what: string, value: unknown): void {
  if (typeof value !== "string" || value === "") throw new InputError(`${what} must be text, not ${brief(value)}.`);
}

export function callable(what: string, value: unknown): void {
  if (typeof value !== "function") throw new InputError(`${what} must be a function, not ${brief(value)}.`);
}

/** The options of any member of a world, of which this one takes those that are `known`. */
export function checkOptions(options: CallOptions & PauseOptions, known: readonly string[]): void {
  knownKeys("option", options, known);
  const { key, lane, text, signal, effect = true, onAccepted } = options;
  if (key !== undefined) nonEmpty("key", key);
  if (lane !== undefined) nonEmpty("lane", lane);
  if (text !== undefined) nonEmpty("text", text);
  if (onAccepted !== undefined) callable("onAccepted", onAccepted);
  if (typeof effect !== "boolean") throw new InputError(`effect must be true or false, not ${brief(effect)}.`);
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw new InputError(`signal must be an AbortSignal, not ${brief(signal)}.`);
  }
}
