// Turns spans, whatever format they were exported in, into the events of runs.

import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../checker/errors.ts";
import { groupBy } from "../../checker/group.ts";
import { brief } from "../../checker/validate.ts";
import type { SpanMeaning } from "./conventions.ts";
import { type Doubt, type Log, type OnDoubt, placeOf } from "./event.ts";
import type { EventStore } from "./event-store.ts";
import { atLine } from "./json-stream.ts";
import { type JsonObject, nameOf, parseEvent, typeNamed } from "./jsonl.ts";
import { booleanOf } from "./spelling.ts";

export interface Span extends SpanMeaning {
  readonly trace: string;
  readonly id: string;
  readonly parent: string | undefined;
  /** Epoch nanoseconds. */
  readonly start: unknown;
  readonly end: unknown;
  /** Whether a different span had the same ID. */
  readonly clashes?: boolean;
  readonly log: Log;
  readonly line: number;
}

/** What a span inherits from the spans around it, or sets itself. `agent` is the outermost agent span. */
type Context = Partial<Pick<Span, "run" | "call">> & { readonly agent?: Span; readonly inTool?: boolean };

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
      context = {
        agent,
        run: next.run ?? context.run,
        call: next.call ?? context.call,
        inTool: context.inTool || next.role === "tool",
      };
      contexts.set(next, context);
    }
  }
  return contexts;
}

/** A span's own events, plus a dispatch where a tool span starts and an end where the outermost agent span ends. */
function eventsOf(span: Span, context: Context): JsonObject[] {
  const has = (type: string): boolean => span.events.some((event) => typeNamed(event.type) === type);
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

/** Spans show only what someone added an event for. So where a kind of event is missing, its absence proves nothing. */
function missingEvents(spans: Iterable<Span>): Doubt[] {
  const types = new Set([...spans].flatMap(({ events }) => events.map(({ type }) => typeNamed(type))));
  if (types.size === 0) {
    const reason =
      'Its spans have no "stopcheck.*" event, so a cancel, a commit, a status or a "complete" would not show.';
    return [{ about: "events", reason }];
  }
  if (types.has("status")) return [];
  const doubts: Doubt[] = [{ about: "status", reason: 'Its spans have no "stopcheck.status" event.' }];
  if (types.has("cancel") || types.has("dispatch") || types.has("end")) return doubts;
  return [
    ...doubts,
    { about: "cancel", reason: 'Only the provider recorded "stopcheck.*" events, so a cancel would not show.' },
  ];
}

/** Finds the tool spans that took effect after another one that may be the same operation under another call ID. */
function possibleRepeats(contexts: ReadonlyMap<Span, Context>): Set<Span> {
  const commits = [...contexts].filter(([{ events }]) =>
    events.some(({ type, effect }) => typeNamed(type) === "commit" && booleanOf(effect) !== false),
  );
  const committed = new Set(commits.flatMap(([{ events }, { call }]) => events.map((event) => event.call ?? call)));
  const tools = [...contexts].filter(([{ operation, call }]) => operation !== undefined && committed.has(call));
  const alike = groupBy(tools, ([{ operation }, { agent }]) => `${agent?.id} ${operation}`).values();
  return new Set(
    [...alike].flatMap((group) => group.flatMap(([span]) => (span.call === group[0]?.[0].call ? [] : span))),
  );
}

function storeTrace(spans: ReadonlyMap<string, Span>, store: EventStore): void {
  const contexts = contextsOf(spans);
  const agents = [...contexts].flatMap(([span, { agent }]) => (agent === span ? [span] : []));
  const repeats = possibleRepeats(contexts);
  const runs = new Set<string>();
  const aboutAllRuns: Doubt[] = [];
  for (const [span, context] of contexts) {
    const { id, log, line } = span;
    const run = (): string => runOf(span, contexts, agents);
    const onDoubt: OnDoubt = (about, problem) => {
      const doubt = { about, reason: `${placeOf({ log, line, ids: { span: id } })}: ${problem}` };
      if (context.agent === undefined && context.run === undefined) aboutAllRuns.push(doubt);
      else store.addDoubt(run(), doubt);
    };
    try {
      const events = eventsOf(span, context);
      for (const [index, fields] of events.entries()) {
        const name = fields.run === undefined ? run() : nameOf("stopcheck.run", fields.run);
        const time = milliseconds(fields.time);
        const event = parseEvent({ ...fields, call: fields.call ?? context.call, time }, log, line, onDoubt);
        store.add(name, { ...event, ids: { ...event.ids, span: id, event: event.ids?.event ?? `${id}/${index}` } });
        runs.add(name);
      }
      if (context.agent === span) runs.add(run());
      for (const { about, reason } of span.doubts) onDoubt(about, reason);
      if (span.role === "other-tool" && !context.inTool && !events.some(({ type }) => typeNamed(type) === "dispatch")) {
        onDoubt(
          "calls",
          'this looks like a tool call, but is no "execute_tool" span. Add a "stopcheck.dispatch" event.',
        );
      }
      if (span.clashes) onDoubt("events", "two spans that differ have this ID.");
      if (repeats.has(span)) {
        onDoubt("effects", 'this may repeat another call of the same tool. Give each operation a "stopcheck.call".');
      }
    } catch (error) {
      throw atLine(error, log.file, line, `span ${id}: `);
    }
  }
  const doubts = [
    ...new Map(
      [...(agents.length > 0 ? missingEvents(spans.values()) : []), ...aboutAllRuns].map((doubt) => [
        doubt.about,
        doubt,
      ]),
    ).values(),
  ];
  for (const run of runs) {
    store.addRun(run);
    for (const doubt of doubts) store.addDoubt(run, doubt);
  }
}

/** Spans by trace. They become events only once all are read, because a span is exported before its parent. */
export class SpanForest {
  private readonly traces = new Map<string, Map<string, Span>>();

  /** A span that is delivered again replaces its first copy. If that loses an event, they were not one span. */
  add(span: Span): void {
    const spans = this.traces.get(span.trace) ?? new Map<string, Span>();
    const first = spans.get(span.id);
    const isCopy =
      !first ||
      isDeepStrictEqual([first.start, ...first.events], [span.start, ...span.events.slice(0, first.events.length)]);
    if (!isCopy || first?.clashes) spans.set(span.id, { ...span, clashes: true });
    else spans.set(span.id, span);
    this.traces.set(span.trace, spans);
  }

  moveInto(store: EventStore): void {
    for (const [trace, spans] of this.traces) {
      storeTrace(spans, store);
      this.traces.delete(trace);
    }
  }
}
