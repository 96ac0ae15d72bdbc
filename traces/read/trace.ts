import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import type { Log } from "./event.ts";
import { EventStore } from "./event-store.ts";
import { textOf } from "./input.ts";
import { splitValues } from "./json-stream.ts";
import { errorAt, type Sink } from "./json-value.ts";
import { isFields, nameOf, parseEvent } from "./jsonl.ts";
import { spansOf } from "./otlp.ts";
import { SpanForest } from "./spans.ts";

/** The JavaScript SDK anchors each span to a whole millisecond, so finer differences between spans prove nothing. */
const SPAN_GRAIN = 1;

export interface TraceInput {
  /** The name that reports give it. */
  readonly file: string;
  readonly open: () => AsyncIterable<Buffer>;
}

export interface Trace {
  readonly store: EventStore;
  readonly warnings: readonly string[];
}

async function readFile({ file, open }: TraceInput, store: EventStore, forest: SpanForest): Promise<string[]> {
  const log: Log = { file, grain: 0 };
  const resources = new Map<string, Log>();
  const logOf = (resource: string): Log => {
    const found = resources.get(resource) ?? { file, grain: SPAN_GRAIN };
    resources.set(resource, found);
    return found;
  };
  const warnings: string[] = [];
  let values = 0;
  let zonelessLine = 0;
  const sink: Sink = {
    file,
    value(value, line, text) {
      values++;
      if (!isFields(value)) throw errorAt(file, line, `expected a JSON object, but found ${brief(value)}.`);
      // A collector may write its logs and metrics to the same file as its spans.
      if (value.type === undefined && (value.resourceSpans ?? value.resourceLogs ?? value.resourceMetrics)) {
        for (const span of spansOf(value, { file, line, text, logOf })) forest.add(span);
        return;
      }
      try {
        const event = parseEvent(value, log, line);
        store.add(nameOf("run", value.run), event);
        if (event.zoneless) zonelessLine ||= line;
      } catch (error) {
        throw error instanceof InputError ? errorAt(file, line, error.message) : error;
      }
    },
    torn: (line) => warnings.push(`${file}, line ${line}: the last line is torn, and was left out.`),
  };
  await splitValues(textOf(open(), file), sink);
  if (values === 0) warnings.push(`${file} has no events.`);
  if (zonelessLine > 0) {
    warnings.push(`${file}, line ${zonelessLine}: the time has no zone. All such times are taken to be in one zone.`);
  }
  return warnings;
}

/** Reads JSONL, JSON arrays and OTLP/JSON, plain or gzipped, telling them apart by their content. */
export async function readTrace(inputs: readonly TraceInput[]): Promise<Trace> {
  const store = new EventStore();
  const forest = new SpanForest();
  const warnings: string[] = [];
  for (const input of inputs) warnings.push(...(await readFile(input, store, forest)));
  forest.drain((run, event) => store.add(run, event));
  if (store.size === 0) {
    const torn = warnings.filter((warning) => warning.includes("is torn"));
    throw new InputError([`Found no events in ${inputs.map(({ file }) => file).join(", ")}.`, ...torn].join(" "));
  }
  return { store, warnings };
}
