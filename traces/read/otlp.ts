// Reads OTLP/JSON, the export format of OpenTelemetry, into spans. What the spans mean is in spans.ts.

import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import type { Log } from "./event.ts";
import { atLine } from "./json-stream.ts";
import { isObject, type JsonObject } from "./jsonl.ts";
import type { Span } from "./spans.ts";

const PREFIX = "stopcheck.";
/** The JavaScript SDK anchors each span to a whole millisecond, so finer differences between spans prove nothing. */
const RESOLUTION = 1;

/** A collector may write its logs and metrics to the same file as its spans. */
export const isOtlp = (value: JsonObject): boolean =>
  value.type === undefined && Boolean(value.resourceSpans ?? value.resourceLogs ?? value.resourceMetrics);

/** OTLP leaves an empty list out. */
function listOf(owner: JsonObject, field: string): JsonObject[] {
  const list = owner[field] ?? [];
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw new InputError(`"${field}" must be a list of objects, not ${brief(list)}.`);
}

function attributesOf(owner: JsonObject): Map<string, unknown> {
  return new Map(
    listOf(owner, "attributes").map(({ key, value }) => [
      typeof key === "string" ? key : "",
      isObject(value) ? (value.stringValue ?? value.boolValue ?? value.intValue ?? value.doubleValue) : undefined,
    ]),
  );
}

/** A hex ID is put in lower case, so that it matches however it was written. */
function idOf(span: JsonObject, field: string): string {
  const id = span[field];
  if (typeof id === "string" && id !== "" && id.length <= 64) return /^[\da-f]+$/i.test(id) ? id.toLowerCase() : id;
  throw new InputError(`a span's "${field}" must be a hex ID, not ${brief(id)}.`);
}

function stopcheckEvents(span: JsonObject): JsonObject[] {
  return listOf(span, "events").flatMap((event) => {
    if (typeof event.name !== "string" || !event.name.toLowerCase().startsWith(PREFIX)) return [];
    const own = [...attributesOf(event)].filter(([key]) => key.startsWith(PREFIX));
    const fields = Object.fromEntries(own.map(([key, value]) => [key.slice(PREFIX.length), value]));
    return [{ ...fields, type: event.name.slice(PREFIX.length).toLowerCase(), time: event.timeUnixNano }];
  });
}

function spanOf(span: JsonObject, log: Log, line: number): Span {
  const attributes = attributesOf(span);
  const operation =
    attributes.get("gen_ai.operation.name") ?? (typeof span.name === "string" && span.name.trim().split(/\s/)[0]);
  const role = operation === "invoke_agent" ? "agent" : operation === "execute_tool" ? "tool" : undefined;
  const id = idOf(span, "spanId");
  const toolCall = role === "tool" ? (attributes.get("gen_ai.tool.call.id") ?? id) : undefined;
  return {
    trace: idOf(span, "traceId"),
    id,
    parent: span.parentSpanId ? idOf(span, "parentSpanId") : undefined,
    role,
    run: attributes.get(`${PREFIX}run`),
    call: attributes.get(`${PREFIX}call`) ?? toolCall,
    start: span.startTimeUnixNano,
    end: span.endTimeUnixNano,
    events: stopcheckEvents(span),
    droppedEvents: ["number", "string"].includes(typeof span.droppedEventsCount) && Number(span.droppedEventsCount) > 0,
    log,
    line,
  };
}

/** Returns a function that finds the line of a span by its ID. It must be given the IDs in the document's order. */
function lineFinder(text: string, first: number): (spanId: unknown) => number {
  const marks = text.matchAll(/\n|"spanId"\s*:\s*"([^"]*)"/g);
  let line = first;
  return (spanId) => {
    for (let mark = marks.next(); !mark.done; mark = marks.next()) {
      if (mark.value[0] === "\n") line++;
      else if (mark.value[1] === spanId) return line;
    }
    return first;
  };
}

/** Returns a function that reads each document of one file, given its source text and the line on which that begins. */
export function otlpReader(
  file: string,
  onSpan: (span: Span) => void,
): (document: JsonObject, line: number, text: string) => void {
  const logs = new Map<string, Log>();
  return (document, firstLine, text) => {
    const lineOf = lineFinder(text, firstLine);
    let line = firstLine;
    try {
      for (const group of listOf(document, "resourceSpans")) {
        const resource = JSON.stringify(group.resource ?? {});
        const log = logs.get(resource) ?? { file, resolution: RESOLUTION };
        logs.set(resource, log);
        for (const span of listOf(group, "scopeSpans").flatMap((scope) => listOf(scope, "spans"))) {
          line = lineOf(span.spanId);
          onSpan(spanOf(span, log, line));
        }
      }
    } catch (error) {
      throw atLine(error, file, line);
    }
  };
}
