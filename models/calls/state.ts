// All that lies outside the machines, as one immutable value. Its lists are sorted, so equal situations are equal.
import type { Ledger } from "../ledger.ts";
import type { Attempt, Reply, Request } from "../messages.ts";
import type { CallKind } from "./settings.ts";

export interface Operation {
  readonly id: string;
  /** The named actor that first spoke of it. Its callbacks go there. */
  readonly actor: string;
  /** A place in `CallSettings.providers`, and a state of that provider's table. */
  readonly provider: number;
  readonly state: number;
  /** The entry of `calls` that last dispatched it. */
  readonly source?: string;
  /** The keys of its requests, which steps call `key-1`, `key-2` and so on. Null for a request that has none. */
  readonly keys: readonly (string | null)[];
  /** See `CallDetails.input`. */
  readonly input?: string;
  /** Whether an undo has been authorized. A repeated undo does not ask again. */
  readonly granted: boolean;
}

/** A promise that is running. */
export interface Wait {
  readonly promise: string;
  readonly actor: string;
  readonly source: string;
  readonly kind: CallKind;
  readonly call: string;
  readonly fair: string | undefined;
  /** Only for a dispatch. */
  readonly sent?: Attempt;
}

export interface Question {
  readonly call: string;
  readonly request: Request;
}

export interface Answer {
  readonly call: string;
  readonly answer: Reply["type"];
  /** The request that it is about. Only a decline tells one attempt with a key from another. */
  readonly key?: string;
  readonly attempt?: number;
  /** It arrives as an event, any number of times, and settles no promise. */
  readonly asEvent?: boolean;
}

export interface Outside {
  readonly ledger: Ledger;
  readonly operations: readonly Operation[];
  readonly waits: readonly Wait[];
  /** In flight. Equal ones count as one, except requests. */
  readonly questions: readonly Question[];
  readonly answers: readonly Answer[];
  /** What went wrong in the user's `status` or `ended`. A run that comes here ends with that error. */
  readonly failure?: string;
}

const askedBy: Partial<Record<Reply["type"], CallKind>> = {
  found: "lookup",
  "not-found": "lookup",
  fenced: "fence",
  "too-late": "fence",
  acknowledged: "fence",
  unsupported: "fence",
  undone: "compensate",
  "undo-failed": "compensate",
  denied: "compensate",
};

/**
 * Whether the answer can settle the promise. Equal questions in flight count as one, so the answer to a lookup, fence
 * or undo also serves the one that is sent in its place. Otherwise no loop of them would be sure to end.
 */
export function settles({ call, answer, key, attempt, asEvent }: Answer, wait: Wait): boolean {
  if (asEvent || call !== wait.call || wait.kind !== (askedBy[answer] ?? "dispatch")) return false;
  return key === wait.sent?.key && (attempt === undefined || attempt === wait.sent?.attempt);
}

export function receiptIn({ call, answer }: Answer): string | undefined {
  return ["receipt", "callback", "found", "too-late"].includes(answer) ? `ticket-${call}` : undefined;
}

/** The list with one more item, in an order that depends only on the items. */
export function inserted<T>(list: readonly T[], item: T, { merge = false } = {}): readonly T[] {
  const text = JSON.stringify(item);
  const texts = list.map((other) => JSON.stringify(other));
  if (merge && texts.includes(text)) return list;
  return list.toSpliced(texts.filter((other) => other < text).length, 0, item);
}
