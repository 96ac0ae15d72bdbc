// Values under unknown keys that mean nothing alone, but may contradict the other events of their run.

import type { Payload } from "./event.ts";
import { booleanOf, wordsOf } from "./spelling.ts";
import { inAnyUnit, parseTime } from "./time.ts";

type Type = Payload["type"];

/** What a key's name says that its value may be. */
export interface ClueKey {
  /** The type of event that it is named after, as `committedAt` is. */
  readonly names: Type | undefined;
  /** Whether a time under it may be the time of the event itself. */
  readonly dates: boolean;
  /** For a key that can mark a retry: the least number that does. Any other text marks one too. */
  readonly retriesFrom: number | undefined;
  /** Whether two deliveries of one event would agree on it. */
  readonly identifies: boolean;
}

const TYPE_WORDS: readonly (readonly [Type, RegExp])[] = [
  ["commit", /\bcommit/],
  ["dispatch", /\bdispatch/],
  ["undo", /\bundo/],
  ["cancel", /\b(?:cancel|abort)/],
  ["end", /\bend(?:ed)?\b/],
];
/** What a log shipper adds. */
const SHIPPER = /\b(?:ingest|observed|log|collect|index|written|flush|export|ship|deliver|message|batch)/;
const OTHER_MOMENT = /\b(?:start|beg[ai]n|expir|deadline|due|until|since|next|last|first|schedul|id$)/;
const RETRY_LINK =
  /^(?:(?:retry|attempt|duplicate|resend) (?:of|for)|retried from|replaces|supersedes|(?:original|previous|prev) (?:call|attempt))(?: call)?(?: id)?$/;

export function clueKeyOf(key: string): ClueKey {
  const name = wordsOf(key);
  const isAttempt = /^(?:attempt|try)(?: (?:n|no|num|number|count))?$/.test(name);
  const isRetry = /^(?:is )?retry(?: (?:n|no|num|number|count|attempt))?$/.test(name);
  return {
    names: TYPE_WORDS.find(([, word]) => word.test(name))?.[0],
    dates: !SHIPPER.test(name) && !OTHER_MOMENT.test(name),
    retriesFrom: isAttempt ? 2 : isRetry ? 1 : RETRY_LINK.test(name) ? 0 : undefined,
    identifies: /\b(?:id|ref|reference|receipt|txn|transaction|amount|attempt)$/.test(name) && !SHIPPER.test(name),
  };
}

export function marksRetry({ retriesFrom }: ClueKey, value: unknown): boolean {
  if (retriesFrom === undefined || value === false) return false;
  if (retriesFrom === 0 || (retriesFrom === 1 && booleanOf(value) === true)) return true;
  return Number(value) >= retriesFrom;
}

const DAY = 86_400_000;

/** The time that a value gives for an event that has its own `time`, or undefined if it dates something else. */
export function secondTime(
  { names, dates }: ClueKey,
  nested: boolean,
  value: unknown,
  event: { readonly type: Type | undefined; readonly time: unknown },
): number | undefined {
  if (!dates || (names === undefined ? nested : names !== event.type)) return undefined;
  // Most values are short words and small numbers, which are turned away before they are parsed.
  const mayBeDate = typeof value === "string" ? value.length >= 10 && value.charCodeAt(0) < 58 : Number(value) >= 1e9;
  if (!mayBeDate) return undefined;
  const time = parseTime(inAnyUnit(value));
  const gap = Math.abs(time - parseTime(event.time));
  return gap > 0 && (gap < DAY || names !== undefined) ? time : undefined;
}
