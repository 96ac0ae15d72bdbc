// The entry point `stopcheck/otel`. It runs in production, so it imports nothing else of stopcheck.

import { ROOT_CONTEXT, type Span, trace } from "@opentelemetry/api";

function recordCancel(span: Span, attributes: Record<string, boolean>): void {
  if (span.isRecording()) {
    span.addEvent("stopcheck.cancel", attributes);
    return;
  }
  // A span that has ended drops further events, so a child of it speaks for it.
  trace
    .getTracer("stopcheck")
    .startSpan("abort", { attributes: { "stopcheck.scope": "parent" } }, trace.setSpan(ROOT_CONTEXT, span))
    .addEvent("stopcheck.cancel", attributes)
    .end();
}

/**
 * Records the signal's abort as a `stopcheck.cancel` event on a span, by default the active one. `stopcheck trace`
 * applies it to every run under that span. It also marks the span as watched, which shows that a run with no such event
 * was not cancelled. Call it before the run starts, and keep the span open until the run ends. With no span, as when
 * tracing is off, it does nothing.
 *
 * Returns a function that stops listening. Call that after the run if the signal outlives it.
 *
 * @example
 * await tracer.startActiveSpan("request", async (span) => {
 *   recordAbort(signal);
 *   await runAgent(signal).finally(() => span.end());
 * });
 */
export function recordAbort(signal: AbortSignal, span: Span | undefined = trace.getActiveSpan()): () => void {
  if (span === undefined) return () => {};
  const onAbort = (): void => recordCancel(span, {});
  if (signal.aborted) recordCancel(span, { "stopcheck.already": true });
  else signal.addEventListener("abort", onAbort, { once: true });
  span.setAttribute("stopcheck.watched", true);
  return () => signal.removeEventListener("abort", onAbort);
}
