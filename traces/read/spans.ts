import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { type Deed, NO_TIME, type TraceEvent } from "./event.ts";
import { errorAt } from "./json-value.ts";
import { type Fields, loss, nameOf, parseEvent, silence } from "./jsonl.ts";
import type { Span } from "./otlp.ts";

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

/** Names the run of a span's events. `agents` are the outermost agent spans of its trace. */
function runOf(span: Span, contexts: ReadonlyMap<Span, Context>, agents: readonly Span[]): string {
  const { agent = agents.length === 1 ? agents[0] : undefined, run } = contexts.get(span) ?? {};
  const named = run ?? (agent && contexts.get(agent)?.run);
  if (named !== undefined) return nameOf("stopcheck.run", named);
  if (agents.length < 2) return span.trace;
  if (agent) return `${span.trace}/${agent.id}`;
  throw new InputError('its trace has several agent runs, and it is inside none of them. Set "stopcheck.run".');
}

function eventOf(fields: Fields, index: number, span: Span, { call }: Context): TraceEvent {
  const event = parseEvent({ call, ...fields, time: milliseconds(fields.time) }, span.log, span.line);
  return { ...event, note: { ...event.note, span: span.id, eventId: event.note?.eventId ?? `${span.id}/${index}` } };
}

function marker(deed: Deed, { log, line, id }: Span): TraceEvent {
  return { deed, call: "", time: NO_TIME, zoneless: false, log, line, note: { span: id } };
}

function eventsOfTrace(spans: ReadonlyMap<string, Span>, add: (run: string, event: TraceEvent) => void): void {
  const contexts = contextsOf(spans);
  const agents = [...contexts].flatMap(([span, { agent }]) => (agent === span ? [span] : []));
  const instrumented = [...spans.values()].some(({ events }) => events.length > 0);
  for (const [span, context] of contexts) {
    const ownRun = (): string => runOf(span, contexts, agents);
    try {
      for (const [index, fields] of fieldsOf(span, context).entries()) {
        const run = fields.run === undefined ? ownRun() : nameOf("stopcheck.run", fields.run);
        add(run, eventOf(fields, index, span, context));
      }
      const inRun = context.agent !== undefined || context.run !== undefined || agents.length === 1;
      if (span.dropped && inRun) add(ownRun(), marker(loss, span));
      if (!instrumented && context.agent === span) add(ownRun(), marker(silence, span));
    } catch (error) {
      throw error instanceof InputError
        ? errorAt(span.log.file, span.line, `span ${span.id}: ${error.message}`)
        : error;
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
