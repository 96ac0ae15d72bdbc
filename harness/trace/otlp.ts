import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { NO_TIME, type TraceEvent } from "./event.ts";
import { errorAt } from "./json-value.ts";
import type { Span } from "./otlp-spans.ts";
import { type Fields, loss, nameOf, parseEvent } from "./parse-event.ts";

/** What a span takes over from the spans around it. */
interface Context {
  /** The outermost agent span. */
  readonly agent?: Span;
  readonly run?: unknown;
  readonly call?: unknown;
}

function milliseconds(nanoseconds: unknown): number {
  const exact = typeof nanoseconds === "number" && Number.isInteger(nanoseconds) ? BigInt(nanoseconds) : nanoseconds;
  const digits = typeof exact === "string" || typeof exact === "bigint" ? String(exact) : "";
  if (/^[1-9]\d{0,19}$/.test(digits)) return Number(digits.slice(0, -6)) + Number(digits.slice(-6)) / 1e6;
  throw new InputError(`a time must be a count of nanoseconds above 0, not ${brief(nanoseconds)}.`);
}

/** Without recursion, since parents may form a long chain or, in a damaged file, a ring. */
function contextsOf(spans: ReadonlyMap<string, Span>): Map<Span, Context> {
  const contexts = new Map<Span, Context>();
  for (const start of spans.values()) {
    const line = new Set<Span>();
    let span: Span | undefined = start;
    for (; span && !contexts.has(span) && !line.has(span); span = spans.get(span.parent ?? "")) line.add(span);
    let context = (span && contexts.get(span)) ?? {};
    for (const next of [...line].reverse()) {
      const agent = context.agent ?? (next.role === "agent" ? next : undefined);
      context = { agent, run: next.run ?? context.run, call: next.call ?? context.call };
      contexts.set(next, context);
    }
  }
  return contexts;
}

/** A span's own events, between the dispatch and the end that its start and finish stand for. */
function fieldsOf(span: Span, context: Context): Fields[] {
  const has = (type: string): boolean => span.events.some((event) => event.type === type);
  const finished = span.end !== undefined && span.end !== 0 && span.end !== "0";
  return [
    ...(span.role === "tool" && !has("dispatch") ? [{ type: "dispatch", time: span.start }] : []),
    ...span.events,
    ...(context.agent === span && finished && !has("end") ? [{ type: "end", time: span.end }] : []),
  ];
}

function eventsOfTrace(spans: ReadonlyMap<string, Span>, add: (run: string, event: TraceEvent) => void): void {
  const contexts = contextsOf(spans);
  const agents = [...contexts].flatMap(([span, { agent }]) => (agent === span ? [span] : []));
  const runOf = (span: Span, named: unknown): string => {
    const agent = contexts.get(span)?.agent ?? agents[0];
    const own = named ?? contexts.get(span)?.run;
    if (own !== undefined) return nameOf("stopcheck.run", own);
    if (agents.length > 1 && contexts.get(span)?.agent === undefined) {
      throw new InputError('its trace has several agent runs, and it is inside none of them. Set "stopcheck.run".');
    }
    const inherited = agent && contexts.get(agent)?.run;
    if (inherited !== undefined) return nameOf("stopcheck.run", inherited);
    return agents.length > 1 ? `${span.trace}/${agent?.id}` : span.trace;
  };
  for (const [span, context] of contexts) {
    const { log, line } = span;
    try {
      for (const [index, fields] of fieldsOf(span, context).entries()) {
        const event = parseEvent({ call: context.call, ...fields, time: milliseconds(fields.time) }, log, line);
        const note = { ...event.note, span: span.id, eventId: event.note?.eventId ?? `${span.id}/${index}` };
        add(runOf(span, fields.run), { ...event, note });
      }
      if (span.dropped && (agents.length > 0 || span.events.length > 0)) {
        const note = { span: span.id };
        add(runOf(span, undefined), { deed: loss, call: "", time: NO_TIME, zoneless: false, log, line, note });
      }
    } catch (error) {
      throw error instanceof InputError ? errorAt(log.file, line, `span ${span.id}: ${error.message}`) : error;
    }
  }
}

/** Spans by trace. They become events only once all are read, because a span is exported before its parent. */
export class SpanForest {
  private readonly traces = new Map<string, Map<string, Span>>();

  /** A span that is delivered again replaces its first copy. */
  add(span: Span): void {
    this.traces.set(span.trace, (this.traces.get(span.trace) ?? new Map<string, Span>()).set(span.id, span));
  }

  drain(add: (run: string, event: TraceEvent) => void): void {
    for (const [trace, spans] of this.traces) {
      eventsOfTrace(spans, add);
      this.traces.delete(trace);
    }
  }
}
