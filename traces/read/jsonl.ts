// Reads one event of stopcheck's own format, which docs/traces.md describes.

import { InputError, unknownName } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { cancelSources, type Status, statuses } from "../../models/status.ts";
import { eventTypes, type Log, NO_TIME, type Payload, type TraceEvent } from "./event.ts";
import { lacksZone, parseTime } from "./time.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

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

const flags = [false, true];
const plain = new Map(eventTypes.map((type) => [type, define({ type })]));
const withoutEffect = define({ type: "commit", effect: false });
const undos = new Map<unknown, Payload>(flags.map((authorized) => [authorized, define({ type: "undo", authorized })]));
const cancels = new Map(cancelSources.map((source) => [source, define({ type: "cancel", source })]));
/** By status, then by whether the tool holds a receipt, then by whether it lost track. */
const reports = new Map(
  statuses.map((status) => [
    status,
    flags.map((holdsReceipt) => flags.map((lostTrack) => define({ type: "status", status, holdsReceipt, lostTrack }))),
  ]),
);

/** Looks a word up whatever its letter case, and with `_` or a space for `-`. */
function lookUp<T>(table: ReadonlyMap<string, T>, word: unknown): T | undefined {
  if (typeof word !== "string") return undefined;
  return table.get(word) ?? table.get(word.trim().toLowerCase().replace(/[_ ]/g, "-"));
}

function refuse(field: string, value: unknown, known: readonly string[]): never {
  if (value === undefined) throw new InputError(`the event has no "${field}" (one of ${known.join(", ")}).`);
  throw unknownName(field, typeof value === "string" ? value.slice(0, 60) : brief(value), known);
}

function reportOf({ status: word, receipt, lostTrack }: JsonObject): Payload {
  const variants = lookUp(reports, word);
  const status = variants?.[0]?.[0]?.status ?? refuse("status", word, statuses);
  const claimsReceipt = status === "completed" || status === "reconciled-committed";
  const holds = receipt !== false && (claimsReceipt || (typeof receipt === "string" && receipt !== ""));
  const lost = lostTrack === true || afterLosingTrack.includes(status);
  return variants?.[Number(holds)]?.[Number(lost)] ?? refuse("status", word, statuses);
}

/** An optional field with another meaning than ours, such as `"source": "api"`, is an unknown field and is ignored. */
function payloadOf(fields: JsonObject): Payload {
  const basic = lookUp(plain, fields.type) ?? refuse("type", fields.type, eventTypes);
  switch (basic.type) {
    case "status":
      return reportOf(fields);
    case "commit":
      return fields.effect === false ? withoutEffect : basic;
    case "undo":
      return undos.get(fields.authorized) ?? basic;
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
  if (value === undefined || value === null || value === "") return NO_TIME;
  const time = parseTime(value);
  if (!Number.isNaN(time)) return time;
  throw new InputError(`"time" must be an ISO 8601 date and time or epoch milliseconds, not ${brief(value)}.`);
}

const optionalText = (value: unknown): string | undefined =>
  (typeof value === "string" && value !== "") || Number.isSafeInteger(value) ? String(value) : undefined;

/** Reads every field but `run`. The caller adds the file and the line to an error. */
export function parseEvent(fields: JsonObject, log: Log, line: number): TraceEvent {
  const payload = payloadOf(fields);
  const aboutRun = payload.type === "cancel" || payload.type === "end" || payload.type === "complete";
  const time = timeOf(fields.time);
  const eventId = optionalText(fields.eventId);
  const receipt = payload.holdsReceipt ? optionalText(fields.receipt) : undefined;
  return {
    payload,
    call: aboutRun ? "" : nameOf("call", fields.call),
    time,
    zoneless: time !== NO_TIME && lacksZone(fields.time),
    log,
    line,
    ids: eventId === undefined && receipt === undefined ? undefined : { event: eventId, receipt },
  };
}
