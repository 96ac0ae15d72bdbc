import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import type { Log } from "./event.ts";
import { errorAt } from "./json-value.ts";
import { type Fields, isFields } from "./jsonl.ts";

const PREFIX = "stopcheck.";

/** What is kept of a span. */
export interface Span {
  readonly trace: string;
  readonly id: string;
  readonly parent: string | undefined;
  readonly role: "agent" | "tool" | undefined;
  /** From `stopcheck.run`. */
  readonly run: unknown;
  /** The call that the span names. */
  readonly call: unknown;
  /** Nanoseconds, as OTLP gives them. */
  readonly start: unknown;
  readonly end: unknown;
  /** Its `stopcheck.*` events, as the fields of a JSONL event with `time` in nanoseconds. */
  readonly events: readonly Fields[];
  readonly dropped: boolean;
  readonly log: Log;
  readonly line: number;
}

/** OTLP leaves an empty list out. */
function listOf(owner: Fields, field: string): Fields[] {
  const list = owner[field] ?? [];
  if (Array.isArray(list) && list.every(isFields)) return list;
  throw new InputError(`"${field}" must be a list of objects, not ${brief(list)}.`);
}

function attributesOf(owner: Fields): Map<string, unknown> {
  return new Map(
    listOf(owner, "attributes").map(({ key, value }) => [
      String(typeof key === "string" && key),
      isFields(value) ? (value.stringValue ?? value.boolValue ?? value.intValue ?? value.doubleValue) : undefined,
    ]),
  );
}

/** Hex is compared without case. */
function idOf(span: Fields, field: string): string {
  const id = span[field];
  if (typeof id === "string" && id !== "" && id.length <= 64) return /^[\da-f]+$/i.test(id) ? id.toLowerCase() : id;
  throw new InputError(`a span's "${field}" must be a hex ID, not ${brief(id)}.`);
}

function ownEvents(span: Fields): Fields[] {
  return listOf(span, "events").flatMap((event) => {
    if (typeof event.name !== "string" || !event.name.toLowerCase().startsWith(PREFIX)) return [];
    const own = [...attributesOf(event)].filter(([key]) => key.startsWith(PREFIX));
    const fields = Object.fromEntries(own.map(([key, value]) => [key.slice(PREFIX.length), value]));
    return [{ ...fields, type: event.name.slice(PREFIX.length).toLowerCase(), time: event.timeUnixNano }];
  });
}

function spanOf(span: Fields, log: Log, line: number): Span {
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
    events: ownEvents(span),
    dropped: ["number", "string"].includes(typeof span.droppedEventsCount) && Number(span.droppedEventsCount) > 0,
    log,
    line,
  };
}

/** Finds the line of each span of an indented document. It must be asked in the document's order. */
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

/** Where a document stands. `logOf` gives the same log for the same resource. */
export interface Origin {
  readonly file: string;
  readonly line: number;
  readonly text: string;
  readonly logOf: (resource: string) => Log;
}

/** The spans of one OTLP/JSON document. */
export function spansOf(document: Fields, { file, line: first, text, logOf }: Origin): Span[] {
  const lineOf = lineFinder(text, first);
  let line = first;
  try {
    return listOf(document, "resourceSpans").flatMap((resource) => {
      const log = logOf(JSON.stringify(resource.resource ?? {}));
      const spans = listOf(resource, "scopeSpans").flatMap((scope) => listOf(scope, "spans"));
      return spans.map((span) => {
        line = lineOf(span.spanId);
        return spanOf(span, log, line);
      });
    });
  } catch (error) {
    throw error instanceof InputError ? errorAt(file, line, error.message) : error;
  }
}
