// Turns spans, whatever format they were exported in, into the events of runs.

import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { type Log, placeOf } from "./event.ts";
import type { EventStore } from "./event-store.ts";
import { atLine } from "./json-stream.ts";
import { type JsonObject, nameOf, parseEvent } from "./jsonl.ts";

export interface Span {
  readonly trace: string;
  readonly id: string;
  readonly parent: string | undefined;
  readonly role: "agent" | "tool" | undefined;
  /** The run and the call that the span itself names, if any. */
  readonly run: unknown;
  readonly call: unknown;
  /** Epoch nanoseconds. */
  readonly start: unknown;
  readonly end: unknown;
  /** Its `stopcheck.*` events, with the fields of a JSONL event, but with `time` in nanoseconds. */
  readonly events: readonly JsonObject[];
  readonly droppedEvents: boolean;
  readonly log: Log;
  readonly line: number;
}

/** What a span inherits from the spans around it, or sets itself. `agent` is the outermost agent span. */
type Context = Partial<Pick<Span, "run" | "call">> & { readonly agent?: Span };

const UNINSTRUMENTED =
  'Its spans have no "stopcheck.*" event, so a cancel, a commit, a status or a "complete" would not show.';

function milliseconds(nanoseconds: unknown): number {
  const exact = typeof nanoseconds === "number" && Number.isInteger(nanoseconds) ? BigInt(nanoseconds) : nanoseconds;
  const digits = typeof exact === "string" || typeof exact === "bigint" ? String(exact) : "";
  if (/^[1-9]\d{0,19}$/.test(digits)) return Number(digits.slice(0, -6)) + Number(digits.slice(-6)) / 1e6;
  throw new InputError(`a time must be a count of nanoseconds above 0, not ${brief(nanoseconds)}.`);
}

/** Uses no recursion, since parents may form a long chain or, in a damaged file, a ring. */
function contextsOf(spans: ReadonlyMap<string, Span>): Map<Span, Context> {
  const contexts = new Map<Span, Context>();
  for (const start of spans.values()) {
    const ancestry = new Set<Span>();
    let span: Span | undefined = start;
    for (; span && !contexts.has(span) && !ancestry.has(span); span = spans.get(span.parent ?? "")) ancestry.add(span);
    let context = (span && contexts.get(span)) ?? {};
    for (const next of [...ancestry].reverse()) {
      const agent = context.agent ?? (next.role === "agent" ? next : undefined);
      context = { agent, run: next.run ?? context.run, call: next.call ?? context.call };
      contexts.set(next, context);
    }
  }
  return contexts;
}

/** A span's own events, plus a dispatch where a tool span starts and an end where the outermost agent span ends. */
function eventsOf(span: Span, context: Context): JsonObject[] {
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

function storeTrace(spans: ReadonlyMap<string, Span>, store: EventStore): void {
  const contexts = contextsOf(spans);
  const agents = [...contexts].flatMap(([span, { agent }]) => (agent === span ? [span] : []));
  const instrumented = [...spans.values()].some(({ events }) => events.length > 0);
  for (const [span, context] of contexts) {
    const { id, log, line } = span;
    const run = (): string => runOf(span, contexts, agents);
    try {
      for (const [index, fields] of eventsOf(span, context).entries()) {
        const name = fields.run === undefined ? run() : nameOf("stopcheck.run", fields.run);
        const event = parseEvent({ call: context.call, ...fields, time: milliseconds(fields.time) }, log, line);
        store.add(name, { ...event, ids: { ...event.ids, span: id, event: event.ids?.event ?? `${id}/${index}` } });
      }
      if (span.droppedEvents && (context.agent !== undefined || context.run !== undefined || agents.length === 1)) {
        store.addDoubt(
          run(),
          `Span events were dropped before the export (${placeOf({ log, line, ids: { span: id } })}).`,
        );
      }
      if (!instrumented && context.agent === span) store.addDoubt(run(), UNINSTRUMENTED);
    } catch (error) {
      throw atLine(error, log.file, line, `span ${id}: `);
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

  moveInto(store: EventStore): void {
    for (const [trace, spans] of this.traces) {
      storeTrace(spans, store);
      this.traces.delete(trace);
    }
  }
}
