import { createReadStream } from "node:fs";
import { InputError } from "../../checker/errors.ts";
import { fileError } from "../../checker/files.ts";
import { decodeStream } from "../../checker/text.ts";
import { brief } from "../../checker/validate.ts";
import { EventStore } from "./event-store.ts";
import { readValues } from "./json-stream.ts";
import { isObject, nameOf, parseEvent } from "./jsonl.ts";
import { isOtlp, otlpReader } from "./otlp.ts";
import { SpanForest } from "./spans.ts";

export interface TraceInput {
  /** The name that reports give it. */
  readonly file: string;
  readonly open: () => AsyncIterable<Buffer>;
}

export interface Trace {
  readonly store: EventStore;
  readonly warnings: readonly string[];
}

/** A file, or standard input for `-`. */
export function openBytes(path: string): AsyncIterable<Buffer> {
  return path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 96 * 1024 });
}

/** Adds a file's events to the store and its spans to the forest. Returns its warnings. */
async function readFile({ file, open }: TraceInput, store: EventStore, forest: SpanForest): Promise<string[]> {
  const log = { file, resolution: 0 };
  const readOtlp = otlpReader(file, (span) => forest.add(span));
  let values = 0;
  let zonelessLine = 0;
  const tornLine = await readValues(decodeStream(open()), file, (value, line, text) => {
    values++;
    if (!isObject(value)) throw new InputError(`expected a JSON object, but found ${brief(value)}.`);
    if (isOtlp(value)) return readOtlp(value, line, text);
    const event = parseEvent(value, log, line);
    store.add(nameOf("run", value.run), event);
    if (event.zoneless) zonelessLine ||= line;
  }).catch((error) => {
    throw error instanceof InputError ? error : fileError("read", file, error);
  });
  return [
    tornLine && `${file}, line ${tornLine}: the last line is torn, and was left out.`,
    values === 0 && `${file} has no events.`,
    zonelessLine && `${file}, line ${zonelessLine}: the time has no zone. All such times are taken to be in one zone.`,
  ].filter((warning) => typeof warning === "string");
}

/** Reads JSONL, JSON arrays and OTLP/JSON, plain or gzipped, telling them apart by their content. */
export async function readTrace(inputs: readonly TraceInput[]): Promise<Trace> {
  const store = new EventStore();
  const forest = new SpanForest();
  const warnings: string[] = [];
  for (const input of inputs) warnings.push(...(await readFile(input, store, forest)));
  forest.moveInto(store);
  if (store.runCount > 0) return { store, warnings };
  const torn = warnings.filter((warning) => warning.includes("is torn"));
  throw new InputError([`Found no events in ${inputs.map(({ file }) => file).join(", ")}.`, ...torn].join(" "));
}
