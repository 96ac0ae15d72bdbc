// Reads OTLP/JSON, the export format of OpenTelemetry, into spans. What the spans mean is in conventions.ts.

import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { type Attributes, meaningOf } from "./conventions.ts";
import type { Log, OnDoubt } from "./event.ts";
import { atLine } from "./json-stream.ts";
import { isObject, type JsonObject } from "./jsonl.ts";
import type { Span } from "./spans.ts";
import { bare } from "./spelling.ts";

/** The JavaScript SDK anchors each span to a whole millisecond, so finer differences between spans prove nothing. */
const RESOLUTION = 1;

/** Reads a field as the JSON encoding names it, or as protobuf's own printers do: `span_id` for `spanId`. */
function get(owner: JsonObject, field: string): unknown {
  if (field in owner) return owner[field];
  const wanted = field.toLowerCase();
  const key = Object.keys(owner).find((other) => other.replaceAll("_", "").toLowerCase() === wanted);
  return key === undefined ? undefined : owner[key];
}

/** A collector may write its logs and metrics to the same file as its spans. */
export const isOtlp = (value: JsonObject): boolean =>
  value.type === undefined && ["resourceSpans", "resourceLogs", "resourceMetrics"].some((field) => get(value, field));

/** OTLP leaves an empty list out. */
function listOf(owner: JsonObject, field: string): JsonObject[] {
  const list = get(owner, field) ?? [];
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw new InputError(`"${field}" must be a list of objects, not ${brief(list)}.`);
}

/** OTLP wraps a value in an object whose one key names its type, such as `{ "stringValue": "a" }`. */
function attributesOf(owner: JsonObject): Attributes {
  const unwrap = (value: unknown): unknown =>
    isObject(value) ? Object.values(value).find((inner) => inner !== null) : value;
  return new Map(
    listOf(owner, "attributes").map(({ key, value }) => [typeof key === "string" ? key : "", unwrap(value)]),
  );
}

/** A hex ID is put in lower case, so that it matches however it was written. */
function idOf(span: JsonObject, field: string): string {
  const given = get(span, field);
  const id = typeof given === "string" ? given.normalize("NFKC").trim() : "";
  if (id !== "" && id.length <= 64) return /^[\da-f]+$/i.test(id) ? id.toLowerCase() : id;
  throw new InputError(`a span's "${field}" must be a hex ID, not ${brief(given)}.`);
}

const nameIn = ({ name }: JsonObject): string => (typeof name === "string" ? name : "");
const isPositive = (count: unknown): boolean => typeof count !== "object" && Number(count) > 0;

function spanOf(span: JsonObject, resource: Attributes, log: Log, line: number): Span {
  const events = listOf(span, "events").map((event) => ({
    name: nameIn(event),
    time: get(event, "timeUnixNano"),
    attributes: attributesOf(event),
    droppedAttributes: isPositive(get(event, "droppedAttributesCount")),
  }));
  const droppedEvents = isPositive(get(span, "droppedEventsCount"));
  const id = idOf(span, "spanId");
  return {
    trace: idOf(span, "traceId"),
    id,
    parent: get(span, "parentSpanId") ? idOf(span, "parentSpanId") : undefined,
    start: get(span, "startTimeUnixNano"),
    end: get(span, "endTimeUnixNano"),
    log,
    line,
    ...meaningOf({ id, name: nameIn(span), attributes: attributesOf(span), resource, events, droppedEvents }),
  };
}

/** Returns a function that finds the line of a span by its ID. It must be given the IDs in the document's order. */
function lineFinder(text: string, first: number): (spanId: unknown) => number {
  const marks = text.matchAll(/\n|"span_?[iI]d"\s*:\s*"([^"]*)"/g);
  let line = first;
  return (spanId) => {
    for (let mark = marks.next(); !mark.done; mark = marks.next()) {
      if (mark.value[0] === "\n") line++;
      else if (mark.value[1] === spanId) return line;
    }
    return first;
  };
}

const hasOtherList = (owner: JsonObject, known: readonly string[]): boolean =>
  Object.entries(owner).some(([key, list]) => Array.isArray(list) && list.length > 0 && !known.includes(bare(key)));

/** Returns a function that reads each document of one file, given its source text and the line on which that begins. */
export function otlpReader(
  file: string,
  onSpan: (span: Span) => void,
  onDoubt: OnDoubt,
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
        const attributes = attributesOf(isObject(group.resource) ? group.resource : {});
        // The second name is that of OTLP before version 0.15.
        const scopes = [...listOf(group, "scopeSpans"), ...listOf(group, "instrumentationLibrarySpans")];
        for (const span of scopes.flatMap((scope) => listOf(scope, "spans"))) {
          line = lineOf(get(span, "spanId"));
          onSpan(spanOf(span, attributes, log, line));
        }
        if (
          hasOtherList(group, ["scopespans", "instrumentationlibraryspans"]) ||
          scopes.some((scope) => hasOtherList(scope, ["spans"]))
        ) {
          onDoubt(
            "events",
            `${file}:${firstLine}: a list was not understood. Spans belong in "scopeSpans", under "spans".`,
          );
        }
      }
      if (
        /"stopcheck\W(?:dispatch|commit|undo|cancel|status)"/i.test(JSON.stringify(get(document, "resourceLogs") ?? []))
      ) {
        onDoubt("events", `${file}:${firstLine}: "stopcheck.*" events are read from spans, and not from log records.`);
      }
    } catch (error) {
      throw atLine(error, file, line);
    }
  };
}
