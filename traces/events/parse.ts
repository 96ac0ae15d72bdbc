// Reads one event of stopcheck's own format, which docs/reference/traces.md describes.

import { InputError, unknownName } from "../../checker/support/errors.ts";
import { brief } from "../../checker/support/validate.ts";
import { cancelSources, type Status, statuses } from "../../models/status.ts";
import { eventTypes, type Log, NO_TIME, type OnDoubt, type Operation, type Payload, type TraceEvent } from "./event.ts";
import { lacksZone, parseTime, truncationOf } from "./time.ts";
import { bare, booleanOf, inputDigest, isBlank, isObject, type JsonObject } from "./values.ts";

const MAX_NAME = 10_000;

/** By reporting one of these, a tool says that it stopped waiting with no answer. */
const afterLosingTrack: readonly Status[] = ["cancelled-outcome-unknown", "unresolved", "reconciled-committed"];

/** Every payload that an event can have. */
export const payloads: Payload[] = [];

function define(parts: Omit<Payload, "code">): Payload {
  // Naming every field gives all payloads one shape, which is faster to read.
  const { type, status, source, effect, authorized, holdsReceipt, lostTrack } = parts;
  const made = { code: payloads.length, type, status, source, effect, authorized, holdsReceipt, lostTrack };
  payloads.push(made);
  return made;
}

/** Other words for a type. `completed` is not among them: it may be meant as a status. */
const SYNONYMS: Readonly<Record<string, readonly string[]>> = {
  dispatch: ["dispatched"],
  commit: ["committed"],
  undo: ["undone"],
  cancel: ["cancelled", "canceled", "abort", "aborted"],
  end: ["ended"],
};

/** A table for `lookUp`, with each word under all its spellings. */
function spellings<W extends string, T>(words: readonly W[], make: (word: W) => T): Map<string, T> {
  const table = new Map<string, T>();
  for (const word of words) {
    const value = make(word);
    const american = bare(word).replace("cancelled", "canceled");
    for (const key of [word, bare(word), american, ...(SYNONYMS[word] ?? [])]) table.set(key, value);
  }
  return table;
}

const flags = [false, true];
const plain = spellings(eventTypes, (type) => define({ type }));
const withoutEffect = define({ type: "commit", effect: false });
const undos = new Map<unknown, Payload>(flags.map((authorized) => [authorized, define({ type: "undo", authorized })]));
const cancels = spellings(cancelSources, (source) => define({ type: "cancel", source }));
/** By status, then by whether the tool holds a receipt, then by whether it lost track. */
const reports = spellings(statuses, (status) =>
  flags.map((holdsReceipt) => flags.map((lostTrack) => define({ type: "status", status, holdsReceipt, lostTrack }))),
);

/** Looks a word up whatever its letter case and punctuation. */
function lookUp<T>(table: ReadonlyMap<string, T>, word: unknown): T | undefined {
  if (typeof word !== "string") return undefined;
  return table.get(word) ?? table.get(bare(word));
}

export const typeNamed = (word: unknown): Payload["type"] | undefined => lookUp(plain, word)?.type;

function refuse(field: string, value: unknown, known: readonly string[]): never {
  if (value === undefined) throw new InputError(`the event has no "${field}" (one of ${known.join(", ")}).`);
  throw unknownName(field, typeof value === "string" ? value.slice(0, 60) : brief(value), known);
}

const isEmptyReceipt = (receipt: unknown): boolean =>
  typeof receipt === "string"
    ? /^(?:null|none|nil|undefined)?$/i.test(receipt.trim())
    : receipt === null || receipt === 0;

function reportOf({ status: word, receipt, lostTrack }: JsonObject, onDoubt: OnDoubt): Payload {
  const variants = lookUp(reports, word);
  const status = variants?.[0]?.[0]?.status ?? refuse("status", word, statuses);
  const claimsReceipt = status === "completed" || status === "reconciled-committed";
  const hasNone = receipt === false || (typeof receipt === "string" && /^\s*(?:false|no)\s*$/i.test(receipt));
  const isEmpty = isEmptyReceipt(receipt);
  if (claimsReceipt && isEmpty) {
    onDoubt(
      "receipt",
      `"receipt": ${brief(receipt)} may or may not mean that the tool holds none. Write false, or leave it out.`,
    );
  }
  const holds = !hasNone && (claimsReceipt || (receipt !== undefined && !isEmpty));
  const lost = booleanOf(lostTrack) === true || afterLosingTrack.includes(status);
  return variants?.[Number(holds)]?.[Number(lost)] ?? refuse("status", word, statuses);
}

/** An optional field with a value that is not ours, such as `"source": "api"`, counts as not recorded. */
function payloadOf(fields: JsonObject, onDoubt: OnDoubt): Payload {
  const basic = lookUp(plain, fields.type) ?? refuse("type", fields.type, eventTypes);
  switch (basic.type) {
    case "status":
      return reportOf(fields, onDoubt);
    case "commit":
      return booleanOf(fields.effect) === false ? withoutEffect : basic;
    case "undo":
      return undos.get(booleanOf(fields.authorized)) ?? basic;
    case "cancel":
      return lookUp(cancels, fields.source) ?? basic;
    default:
      return basic;
  }
}

/** A run's or a call's name. A number too large to be exact is refused, since two names could become one. */
export function nameOf(field: string, value: unknown): string {
  if (typeof value === "string" && value !== "" && value.length <= MAX_NAME) return value;
  if (Number.isSafeInteger(value)) return String(value);
  if (value === undefined) throw new InputError(`the event has no "${field}".`);
  throw new InputError(
    `"${field}" must be text of 1 to ${MAX_NAME} characters or a small integer, not ${brief(value)}.`,
  );
}

function timeOf(value: unknown): number {
  if (isBlank(value)) return NO_TIME;
  const time = parseTime(value);
  if (!Number.isNaN(time)) return time;
  throw new InputError(`"time" must be an ISO 8601 date and time or epoch milliseconds, not ${brief(value)}.`);
}

const optionalText = (value: unknown): string | undefined =>
  (typeof value === "string" && value !== "") || Number.isSafeInteger(value) ? String(value) : undefined;

const receiptOf = (value: unknown): string | undefined => (isEmptyReceipt(value) ? undefined : optionalText(value));

/** Other events keep a receipt, in any form, only to tell them from their copies. */
const textOf = (value: unknown): string | undefined => (isObject(value) ? JSON.stringify(value) : receiptOf(value));

function operationOf({ tool, args, retry }: JsonObject): Operation | undefined {
  if (isBlank(tool) && retry === undefined) return undefined;
  const named = !isBlank(tool) && { tool: String(tool), input: inputDigest(args) };
  return { ...named, isNew: booleanOf(retry) === false, isRetry: booleanOf(retry) };
}

/** Reads every field but `run`. The caller adds the file and the line to an error. */
export function parseEvent(fields: JsonObject, log: Log, line: number, onDoubt: OnDoubt): TraceEvent {
  const payload = payloadOf(fields, onDoubt);
  const aboutRun = payload.type === "cancel" || payload.type === "end" || payload.type === "complete";
  const time = timeOf(fields.time);
  const eventId = optionalText(fields.eventId);
  const receipt = payload.holdsReceipt
    ? receiptOf(fields.receipt)
    : eventId === undefined
      ? undefined
      : textOf(fields.receipt);
  const operation = payload.type === "dispatch" ? operationOf(fields) : undefined;
  return {
    payload,
    call: aboutRun ? "" : nameOf("call", fields.call),
    time,
    zoneless: time !== NO_TIME && lacksZone(fields.time),
    truncation: time === NO_TIME ? 0 : truncationOf(fields.time),
    log,
    line,
    details: (eventId ?? receipt ?? operation) === undefined ? undefined : { eventId, receipt, operation },
  };
}
