import { createReadStream } from "node:fs";
import { InputError } from "../../checker/support/errors.ts";
import { brief } from "../../checker/support/validate.ts";
import { fileError } from "../../io/files.ts";
import { decodeStream } from "../../io/text.ts";
import type { Doubt, OnDoubt } from "../events/event.ts";
import { KeyReader, type KeyRule } from "../events/keys.ts";
import { nameOf, parseEvent, typeNamed } from "../events/parse.ts";
import { EventStore } from "../events/store.ts";
import { isBlank, isObject, type JsonObject } from "../events/values.ts";
import { SpanForest } from "../spans/forest.ts";
import { readJaeger } from "./jaeger.ts";
import { readValues } from "./json-stream.ts";
import { otherFormat } from "./other-formats.ts";
import { readOtlp, readTempo } from "./otlp.ts";
import { type SpanFormat, spanSink } from "./span-export.ts";

export interface TraceInput {
  /** The name that reports give it. */
  readonly file: string;
  readonly open: () => AsyncIterable<Buffer>;
}

export interface Trace {
  readonly store: EventStore;
  readonly warnings: readonly string[];
  /** The keys that were not understood, each with the place where it first stood. */
  readonly unknownKeys: ReadonlyMap<string, string>;
}

const SPAN_FORMATS: readonly SpanFormat[] = [readOtlp, readTempo, readJaeger];

const NOT_AN_EVENT =
  'the object has no "run", so it is no event. If another key has the run, add --key NAME=run. Spans are read only ' +
  "as OTLP, Jaeger or Tempo JSON: stopcheck's docs/reference/traces.md says how to get those from other exports.";

/** Whether the beginning of a line has the type of an event whose absence would not show. */
const beginsEvent = (text: string): boolean =>
  [...text.matchAll(/:\s*"(\w+)"/g)].some(([, word]) => ![undefined, "end", "complete"].includes(typeNamed(word)));

/** A file, or standard input for `-`. */
export function openBytes(path: string): AsyncIterable<Buffer> {
  return path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 96 * 1024 });
}

/** Adds a file's events to the store and its spans to the forest. Returns its warnings. */
async function readFile(
  { file, open }: TraceInput,
  store: EventStore,
  forest: SpanForest,
  keys: KeyReader,
): Promise<string[]> {
  const log = { file, resolution: 0 };
  const sink = spanSink(
    file,
    (place, content) => forest.add(place, content),
    (about, reason) => store.addDoubt(undefined, { about, reason }),
  );
  // An event's doubts wait here until the name of its run has been read.
  const doubts: Doubt[] = [];
  const onDoubt: OnDoubt = (about, reason) => doubts.push({ about, reason });
  let values = 0;
  let zonelessLine = 0;
  const readEvent = (value: JsonObject, line: number): void => {
    const fields = keys.read(value, (key) => keys.note(key, () => `${file}:${line}`), onDoubt);
    if (fields.run === undefined) throw new InputError(NOT_AN_EVENT);
    const event = parseEvent(fields, log, line, onDoubt);
    const run = nameOf("run", fields.run);
    const { type } = event.payload;
    if ((type === "end" || type === "complete") && !isBlank(fields.call)) {
      onDoubt(
        "calls",
        `"${type}" is about a whole run, but this one names a call. The outcome of a call is a "status".`,
      );
    }
    store.add(run, event);
    if (doubts.length > 0) {
      for (const { about, reason } of doubts.splice(0))
        store.addDoubt(run, { about, reason: `${file}:${line}: ${reason}` });
    }
    if (event.zoneless) zonelessLine ||= line;
  };
  const torn = await readValues(decodeStream(open(), file), file, (value, line, text) => {
    values++;
    if (!isObject(value)) throw new InputError(`expected a JSON object, but found ${brief(value)}.`);
    try {
      if (keys.hasType(value) || !SPAN_FORMATS.some((read) => read({ value, line, text }, sink)))
        readEvent(value, line);
    } catch (error) {
      const other = error instanceof InputError && otherFormat(value);
      throw other ? new InputError(other) : error;
    }
  }).catch((error) => {
    throw error instanceof InputError ? error : fileError("read", file, error);
  });
  if (torn && beginsEvent(torn.text)) {
    const run = /"run"\s*:\s*"([^"\\]+)"/.exec(torn.text)?.[1];
    store.addDoubt(run, {
      about: "calls",
      reason: `${file}:${torn.line}: the line is torn, and it began an event that could matter.`,
    });
  }
  return [
    torn && `${file}, line ${torn.line}: the last line is torn, and was left out.`,
    values === 0 && `${file} has no events.`,
    zonelessLine && `${file}, line ${zonelessLine}: the time has no zone. All such times are taken to be in one zone.`,
  ].filter((warning) => typeof warning === "string");
}

/** Reads events and exports of spans, plain or gzipped, telling them apart by their content. */
export async function readTrace(inputs: readonly TraceInput[], rules: readonly KeyRule[] = []): Promise<Trace> {
  const store = new EventStore();
  const keys = new KeyReader(rules);
  const forest = new SpanForest(keys);
  const warnings: string[] = [];
  for (const input of inputs) warnings.push(...(await readFile(input, store, forest, keys)));
  forest.moveInto(store);
  if (store.runNames.length > 0) return { store, warnings, unknownKeys: keys.unknown };
  const torn = warnings.filter((warning) => warning.includes("is torn"));
  const spans =
    forest.size === 0 ? [] : ["None of the spans is an agent's or a tool's, or has a \"stopcheck.*\" event."];
  const files = inputs.map(({ file }) => file).join(", ");
  throw new InputError([`Found no events in ${files}.`, ...spans, ...torn].join(" "));
}
