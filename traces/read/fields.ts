// Finds an event's fields under the keys that loggers usually give them. Other keys are ignored, unless they seem to
// say something that would change a verdict. Then the event's run gets a doubt.

import { distance } from "fastest-levenshtein";
import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { type ClueKey, clueKeyOf, marksRetry, secondTime } from "./clues.ts";
import type { Clues, OnDoubt } from "./event.ts";
import { isObject, type JsonObject, typeNamed } from "./jsonl.ts";
import { operationIn } from "./operation.ts";
import { bare, booleanOf, isBlank } from "./spelling.ts";
import { saysStopped } from "./stops.ts";
import { inAnyUnit, parseTime } from "./time.ts";

/** Each field, with its other names as `bare` gives them. */
const NAMES = {
  run: "runid",
  type: "event eventtype",
  call: "callid toolcallid operationid",
  time: "timestamp ts t at date datetime eventtime occurredat timems timestampms timeunixnano",
  authorized: "authorised",
  ...{ eventId: "", status: "", source: "", effect: "", receipt: "", lostTrack: "" },
};
const FIELDS = new Set(Object.keys(NAMES));
const FIELD_BY_NAME = new Map(
  Object.entries(NAMES).flatMap(([field, names]) =>
    `${bare(field)} ${names}`
      .trim()
      .split(" ")
      .map((name) => [name, field]),
  ),
);

/** What a key suggests about its value. `field` is set if the key is a name of one of our fields. */
interface Key extends ClueKey {
  readonly field: string | undefined;
  readonly hint: "time" | "counter" | "receipt" | "lostTrack" | "cancel" | "quantity" | undefined;
}

function hintOf(name: string): Key["hint"] {
  const isNear = (field: string): boolean => name.includes(field) || distance(name.slice(0, 20), field) <= 2;
  if (isNear("receipt")) return "receipt";
  if (isNear("losttrack")) return "lostTrack";
  if (/^(?:is|was)?(?:cancell?ed|aborted)(?:at)?$/.test(name)) return "cancel";
  if (/^(?:seq|sequence|tick|order|index|step)(?:n|no|num|number)?$/.test(name)) return "counter";
  const isTime =
    /time(?!out|r|s$|zone)|stamp|clock|elapsed|monotonic|^(?:mono|epoch|(?:perf|performance)?now)(?:[mnu]?s)?$|^(?:[mnu]s|offset|offsetms|nanos|millis|seconds|when)$/.test(
      name,
    );
  if (isTime || FIELD_BY_NAME.get(name) === "time") return "time";
  return /id$|level|severity|amount|cost|tokens|duration|latency|size|bytes|mem|attempt/.test(name)
    ? "quantity"
    : undefined;
}

/** A log has few keys, and repeats them on every line. */
const knownKeys = new Map<string, Key>();

function keyOf(key: string): Key {
  const known = knownKeys.get(key) ?? {
    field: FIELD_BY_NAME.get(bare(key)),
    hint: hintOf(bare(key)),
    ...clueKeyOf(key),
  };
  if (knownKeys.size < 10_000 && key.length < 100 && !knownKeys.has(key)) knownKeys.set(key, known);
  return known;
}

/** Whether an object has an event's type, under any of its names. An export of spans has none. */
export const hasType = (value: JsonObject): boolean =>
  value.type !== undefined || Object.keys(value).some((key) => keyOf(key).field === "type");

/** Whether a value is a time of day, or a number that is a date from 2020 to 2040 in any unit and is no ID. */
function looksLikeTime(key: string, value: unknown): boolean {
  if (typeof value === "string" && /\d:\d\d:\d\d|^\s*\d{4}-?\d\d-?\d\d[Tt ]\d/.test(value)) return true;
  const time = parseTime(inAnyUnit(value));
  return time > Date.UTC(2020, 0) && time < Date.UTC(2040, 0) && !/(?:^|[\W_])id$|I[dD]$/.test(key);
}

const ADVICE = {
  order: 'Give the time of each event as "time", in ISO 8601 or epoch milliseconds.',
  receipt: 'A status can say "receipt": false.',
  lostTrack: 'A status can say "lostTrack": true.',
  cancel: 'Record the cancel as an event with "type": "cancel".',
};

interface Series {
  readonly first: number;
  last: number;
  fell: boolean;
  /** Whether the number is also on a cancel or an end, where a fact about one call would not be. */
  spansRun: boolean;
}

/** Reads the events of one file. */
export class FieldReader {
  /** The last value of each counter, such as `seq`, by run. While a counter rises, the lines are in its order. */
  private readonly counters = new Map<string, number>();

  /** The numbers under each unknown key, by run, on events that have no time. */
  private readonly series = new Map<string, Series>();
  /** Those of the event that was read last. */
  clues: Clues | undefined;

  constructor(private readonly onDoubt: OnDoubt) {}

  /** Returns the event with each field under its own name. Where a field has two names, its own wins. */
  read(event: JsonObject): JsonObject {
    this.clues = undefined;
    let isPlain =
      (event.status === undefined || event.type === "status") &&
      (event.source === undefined || event.type === "cancel");
    for (const key in event) isPlain &&= key === "run" || key === "time" || key === "type" || FIELDS.has(key);
    if (isPlain) return event;
    const { run, type, call, time, eventId, status, source, effect, authorized, receipt, lostTrack } = event;
    const fields: Record<string, unknown> = {
      run,
      type,
      call,
      time,
      eventId,
      status,
      source,
      effect,
      authorized,
      receipt,
      lostTrack,
    };
    const ignored = Object.keys(event).filter((key) => !FIELDS.has(key) && !this.adopt(key, event, fields));
    for (const key of ignored) this.checkIgnored("", key, event[key], fields);
    const operation = typeNamed(fields.type) === "dispatch" ? operationIn(event, ignored) : undefined;
    if (operation) this.addClues({ operation });
    if (typeNamed(fields.type) === "end")
      for (const key of ["status", "source"]) this.checkIgnored("", key, fields[key], fields);
    return fields;
  }

  /** Takes a value for the field that its key names. Returns false if it does not. */
  private adopt(key: string, event: JsonObject, fields: Record<string, unknown>): boolean {
    const { field } = keyOf(key);
    if (field === undefined || !isBlank(event[field])) return false;
    const value = field === "time" ? inAnyUnit(event[key]) : event[key];
    if (field === "receipt" && isBlank(value)) fields.receipt ??= value;
    if (isBlank(value) || typeof value === "object" || (field === "time" && Number.isNaN(parseTime(value))))
      return false;
    if (isBlank(fields[field])) fields[field] = value;
    else if (field === "time" ? parseTime(value) !== parseTime(fields.time) : value !== fields[field]) {
      const problem = `${JSON.stringify(key)} and another key give two values for "${field}". Give the right one as "${field}".`;
      if (field !== "time") throw new InputError(problem);
      this.onDoubt("order", problem);
    }
    return true;
  }

  private checkIgnored(parents: string, key: string, value: unknown, fields: JsonObject): void {
    if (isObject(value)) {
      for (const inner in value) this.checkIgnored(`${parents}${key}.`, inner, value[inner], fields);
    } else if (!isBlank(value)) {
      this.keepClues(parents, key, value, fields);
      const about = this.contradictsOrder(parents, key, value, fields)
        ? "order"
        : subjectOf(parents, key, value, fields);
      if (about)
        this.onDoubt(
          about,
          `${JSON.stringify((parents + key).slice(0, 100))}: ${brief(value)} was not understood. ${ADVICE[about]}`,
        );
    }
  }

  private keepClues(parents: string, key: string, value: unknown, fields: JsonObject): void {
    const known = keyOf(key);
    const type = typeNamed(fields.type);
    // Beside `time`, a key such as `@timestamp` is a shipper's. `occurredAt` and `eventTime` are not.
    const mayDate = !isBlank(fields.time) && (known.field === undefined || /^(?:occ|event)/i.test(key));
    const time = mayDate ? secondTime(known, parents !== "", value, { type, time: fields.time }) : undefined;
    if (time !== undefined) this.addClues({ times: [...(this.clues?.times ?? []), { key: parents + key, time }] });
    if (type === "dispatch" && marksRetry(known, value)) this.addClues({ retry: parents + key });
    if (
      known.identifies &&
      fields.eventId !== undefined &&
      (type === "commit" || type === "undo" || type === "dispatch")
    )
      this.addClues({ details: `${this.clues?.details ?? ""}${key}=${value} ` });
  }

  private addClues(more: Clues): void {
    this.clues = Object.assign(this.clues ?? {}, more);
  }

  /**
   * Whether a number under an unknown key behaves like a clock that disagrees with the lines: it is on the run's cancel
   * or end too, never returns to its first value, and falls somewhere.
   */
  private fallsLikeClock(name: string, number: number, type: unknown): boolean {
    const series = this.series.get(name);
    if (series === undefined) this.series.set(name, { first: number, last: number, fell: false, spansRun: false });
    if (series === undefined || Number.isNaN(series.last)) return false;
    series.fell ||= number < series.last;
    series.spansRun ||= typeNamed(type) === "cancel" || typeNamed(type) === "end";
    series.last = number > series.first ? number : Number.NaN;
    return series.fell && series.spansRun && number > series.first;
  }

  /** Whether an ignored value may put the event elsewhere than its `time` or its line does. */
  private contradictsOrder(parents: string, key: string, value: unknown, { run, type, time }: JsonObject): boolean {
    const { field, hint } = keyOf(key);
    // A `time` that is too small to be a date may be a duration, beside the real time under another key.
    if (!isBlank(time)) return field === "time" && parseTime(time) < 1e9 && looksLikeTime(key, value);
    if (typeNamed(type) === "complete") return false;
    const first = Array.isArray(value) ? value[0] : value;
    const isNumeric = typeof first === "number" || (typeof first === "string" && /^\d/.test(first));
    const isTime = hint === "time" || parents.split(".").some((parent) => keyOf(parent).hint === "time");
    if (looksLikeTime(key, value) || (isTime && (isNumeric || field === "time"))) return true;
    if (hint === undefined && typeof first === "number")
      return this.fallsLikeClock(`${parents}${key} ${brief(run)}`, first, type);
    if (hint !== "counter" || !isNumeric || parents !== "") return false;
    const counter = `${key} ${brief(run)}`;
    const last = this.counters.get(counter) ?? Number.NEGATIVE_INFINITY;
    this.counters.set(counter, Number(first));
    return Number(first) < last;
  }
}

/** The doubt that an ignored value raises, other than about the order, or false for none. */
function subjectOf(parents: string, key: string, value: unknown, { type }: JsonObject): keyof typeof ADVICE | false {
  const { hint } = keyOf(key);
  if (hint === "receipt") return booleanOf(value) === false && hint;
  if (hint === "lostTrack" || (hint === "cancel" && parents === "")) return booleanOf(value) !== false && hint;
  return typeNamed(type) === "end" && saysStopped(parents, key, value) && "cancel";
}
