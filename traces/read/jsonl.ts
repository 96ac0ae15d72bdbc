import { InputError, unknownName } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { cancelSources, type Status, statuses } from "../../models/status.ts";
import { type Deed, eventTypes, type Log, NO_TIME, type TraceEvent } from "./event.ts";
import { lacksZone, parseTime } from "./time.ts";

export type Fields = Readonly<Record<string, unknown>>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const MAX_NAME = 10_000;

/** By reporting one of these, a tool says that it stopped waiting with no answer. */
const afterLosingTrack: readonly Status[] = ["cancelled-outcome-unknown", "unresolved", "reconciled-committed"];

/** Every deed, at the index of its code. */
export const deeds: Deed[] = [];

function deed(parts: Omit<Deed, "code">): Deed {
  const { type, status, source, effect, authorized, holdsReceipt, lostTrack } = parts;
  const made = { code: deeds.length, type, status, source, effect, authorized, holdsReceipt, lostTrack };
  deeds.push(made);
  return made;
}

const flags = [false, true];
export const loss = deed({ type: "loss" });
export const silence = deed({ type: "silence" });
const plain = new Map(eventTypes.map((type) => [type, deed({ type })]));
const withoutEffect = deed({ type: "commit", effect: false });
const undos = new Map<unknown, Deed>(flags.map((authorized) => [authorized, deed({ type: "undo", authorized })]));
const cancels = new Map(cancelSources.map((source) => [source, deed({ type: "cancel", source })]));
const reports = new Map(
  statuses.map((status) => [
    status,
    flags.map((holdsReceipt) => flags.map((lostTrack) => deed({ type: "status", status, holdsReceipt, lostTrack }))),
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

function reportOf({ status: word, receipt, lostTrack }: Fields): Deed {
  const variants = lookUp(reports, word);
  const status = variants?.[0]?.[0]?.status ?? refuse("status", word, statuses);
  const claimsReceipt = status === "completed" || status === "reconciled-committed";
  const holds = receipt !== false && (claimsReceipt || (typeof receipt === "string" && receipt !== ""));
  const lost = lostTrack === true || afterLosingTrack.includes(status);
  return variants?.[Number(holds)]?.[Number(lost)] ?? refuse("status", word, statuses);
}

/** An optional field with another meaning than ours, such as `"source": "api"`, is an unknown field and is ignored. */
function deedOf(fields: Fields): Deed {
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

/** One event of the JSONL format, less its `run`. The caller adds the place to an error. */
export function parseEvent(fields: Fields, log: Log, line: number): TraceEvent {
  const deed = deedOf(fields);
  const aboutRun = deed.type === "cancel" || deed.type === "end" || deed.type === "complete";
  const time = timeOf(fields.time);
  const eventId = optionalText(fields.eventId);
  const receipt = deed.holdsReceipt ? optionalText(fields.receipt) : undefined;
  return {
    deed,
    call: aboutRun ? "" : nameOf("call", fields.call),
    time,
    zoneless: time !== NO_TIME && lacksZone(fields.time),
    log,
    line,
    note: eventId === undefined && receipt === undefined ? undefined : { eventId, receipt },
  };
}
