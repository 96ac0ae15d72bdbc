// Recognises the exports that are not read, so that the error can say how to get one that is.

import { InputError } from "../../checker/errors.ts";
import { isObject, type JsonObject } from "./jsonl.ts";

const COLLECTOR = 'an OpenTelemetry Collector that has the "file" exporter';

interface OtherExport {
  readonly name: string;
  /** Whether an object is one of its records. */
  readonly has: (record: JsonObject) => boolean;
  readonly advice: string;
}

const OTHER_EXPORTS: readonly OtherExport[] = [
  {
    name: "an export from Langfuse",
    has: (record) => ["observations", "parentObservationId", "parent_observation_id"].some((key) => key in record),
    advice: `Its SDKs record OpenTelemetry spans. Add an OTLP exporter beside its span processor, and send them to ${COLLECTOR}.`,
  },
  {
    name: "an export from LangSmith",
    has: (record) => "run_type" in record || "dotted_order" in record,
    advice: `Add OpenInference's LangChain instrumentation, and send its spans to ${COLLECTOR}.`,
  },
  {
    name: "Zipkin's JSON",
    has: (record) => "traceId" in record && "id" in record && ("localEndpoint" in record || "duration" in record),
    advice: `Send the spans to the "zipkin" receiver of ${COLLECTOR}.`,
  },
  {
    name: "the OpenAI Agents SDK's own trace",
    has: ({ object }) => object === "trace" || object === "trace.span",
    advice: `Add OpenInference's instrumentation for that SDK, and send its spans to ${COLLECTOR}.`,
  },
  {
    name: "spans as OpenTelemetry's Python SDK or Phoenix prints them",
    has: (record) => "context.span_id" in record || (isObject(record.context) && "span_id" in record.context),
    advice: `Add an OTLP exporter, and send the spans to ${COLLECTOR}.`,
  },
];

/** The error for a value that is no event, if it is a record of a known export or a page of such records. */
export function otherExportError(value: JsonObject): InputError | undefined {
  const listed = [value.data, value.runs, value.spans].flatMap((list) => (Array.isArray(list) ? list.slice(0, 1) : []));
  // An event of ours with a mistake in it keeps its own error, whatever else a logger put beside it.
  const records = "run" in value ? [] : [value, ...listed].filter(isObject);
  const known = OTHER_EXPORTS.find(({ has }) => records.some(has));
  return known && new InputError(`this looks like ${known.name}, which is not read. Use OTLP/JSON. ${known.advice}`);
}
