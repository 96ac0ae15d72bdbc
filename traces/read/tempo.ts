// Reads Grafana Tempo's JSON, which is OTLP's list of resources under other keys. Its first API and Grafana's export
// have `batches`. Its second API has `trace.resourceSpans`, and says if it left spans out.

import { isObject } from "./jsonl.ts";
import { readResourceSpans } from "./otlp.ts";
import { type Document, get, listOf, type SpanSink } from "./span-export.ts";

export function readTempo(document: Document, sink: SpanSink): boolean {
  const { value, line } = document;
  const trace = isObject(value.trace) ? value.trace : value;
  const field = ["batches", "resourceSpans"].find((name) => Array.isArray(get(trace, name)));
  if (field === undefined) return false;
  readResourceSpans(listOf(trace, field), document, sink);
  if (value.status === "PARTIAL") {
    sink.onDoubt(
      "calls",
      `${sink.file}:${line}: Tempo returned only part of the trace. Raise its max_bytes_per_trace.`,
    );
  }
  return true;
}
