import { knownKeys, mustBe, trueOrFalse } from "../../checker/support/validate.ts";

/** What a program that has been stopped gets in place of an answer. */
export const never = <T>(): Promise<T> => new Promise(() => {});

export function nonEmpty(what: string, value: unknown): void {
  mustBe(what, "text", value, typeof value === "string" && value !== "");
}

export function callable<T>(what: string, value: T): T {
  mustBe(what, "a function", value, typeof value === "function");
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
  trueOrFalse("effect", effect);
  if (signal !== undefined) mustBe("signal", "an AbortSignal", signal, typeof signal?.addEventListener === "function");
}
