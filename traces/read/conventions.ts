// What the name, attributes and events of one span mean: OpenTelemetry's GenAI conventions, and our own `stopcheck.*`.

import { distance } from "fastest-levenshtein";
import type { Doubt, OnDoubt } from "./event.ts";
import { FieldReader } from "./fields.ts";
import { type JsonObject, typeNamed } from "./jsonl.ts";
import { bare } from "./spelling.ts";

export type Attributes = ReadonlyMap<string, unknown>;

interface SpanEvent {
  readonly name: string;
  readonly time: unknown;
  readonly attributes: Attributes;
  readonly droppedAttributes: boolean;
}

interface SpanContent {
  readonly id: string;
  readonly name: string;
  readonly attributes: Attributes;
  readonly resource: Attributes;
  readonly events: readonly SpanEvent[];
  readonly droppedEvents: boolean;
}

export interface SpanMeaning {
  /** An `other-tool` is a tool call in a convention that is not read. */
  readonly role: "agent" | "tool" | "other-tool" | undefined;
  /** The run and the call that the span itself names, if any. */
  readonly run: unknown;
  readonly call: unknown;
  /** Is equal for tool spans that may be attempts at one operation, though their calls differ. */
  readonly operation: string | undefined;
  /** Its `stopcheck.*` events, with the fields of a JSONL event, but with `time` in nanoseconds. */
  readonly events: readonly JsonObject[];
  readonly doubts: readonly Doubt[];
}

/** Returns what follows the prefix in `stopcheck.call`, `Stopcheck_call` or `app.stopcheck.call`. */
const afterPrefix = (name: string): string | undefined => /(?:^|[\W_])stop[_-]?check[\W_]*(.+)/i.exec(name)?.[1];

const wordOf = (value: unknown): string => (typeof value === "string" ? bare(value) : "");

function roleOf({ name, attributes }: SpanContent): SpanMeaning["role"] {
  const operation =
    attributes.get("gen_ai.operation.name") ?? /^\s*(invoke.?agent|execute.?tool)(?![a-z])/i.exec(name)?.[1];
  if (wordOf(operation) === "invokeagent") return "agent";
  if (wordOf(operation) === "executetool") return "tool";
  const isTool =
    ["gen_ai.tool.name", "gen_ai.tool.call.id", "ai.toolCall.name", "tool.name"].some((key) => attributes.has(key)) ||
    ["openinference.span.kind", "traceloop.span.kind", "langsmith.span.kind"].some(
      (key) => wordOf(attributes.get(key)) === "tool",
    );
  return isTool ? "other-tool" : undefined;
}

/** The attributes that have our prefix, without it. */
function prefixed(attributes: Attributes): [key: string, value: unknown][] {
  return [...attributes].flatMap(([key, value]) => {
    const rest = afterPrefix(key);
    return rest === undefined ? [] : [[rest, value]];
  });
}

/** Raises a doubt if an event without our prefix may have been meant for us, or shows a cancel. */
function checkOtherEvent({ name, attributes }: SpanEvent, role: SpanMeaning["role"], onDoubt: OnDoubt): void {
  const [first = "", ...rest] = name
    .slice(0, 100)
    .toLowerCase()
    .split(/[\W_]+/);
  const advice = `the event ${JSON.stringify(name.slice(0, 100))} was not understood. Name it`;
  const isAbort =
    role === "agent" && /^(?:AbortError|.*Cancell?edError)$/i.test(wordOf(attributes.get("exception.type")));
  if (isAbort) onDoubt("cancel", 'the agent was aborted, but no "stopcheck.cancel" event was recorded.');
  else if ([first, ...rest].some((word) => /^(?:cancel|abort)/.test(word)))
    onDoubt("cancel", `${advice} "stopcheck.cancel".`);
  else if (
    distance(first, "stopcheck") <= 2 ||
    /^(?:dispatch|commit|undo)(?:t?ed)?$/.test(bare(name)) ||
    prefixed(attributes).length > 0
  ) {
    onDoubt("calls", `${advice} "stopcheck." and then its type.`);
  }
}

/** Returns the fields of a `stopcheck.*` event, or undefined for another event. */
function fieldsOf({ name, time, attributes, droppedAttributes }: SpanEvent, onDoubt: OnDoubt): JsonObject | undefined {
  const type = afterPrefix(name);
  // With exactly our prefix, an unknown type is an error. With another spelling of it, the event may not be ours.
  if (type === undefined || !(typeNamed(type) || /^stopcheck\./i.test(name))) return undefined;
  if (droppedAttributes) onDoubt("events", "an event's attributes were dropped before the export.");
  // An attribute of our own event needs no prefix, except the run: other libraries have run IDs too.
  const plain = [...attributes].filter(([key]) => !afterPrefix(key) && !/^run(?:id)?$/.test(bare(key)));
  // With a date as `time`, the reader looks for no other among the attributes. The real one is in nanoseconds.
  const fields = {
    ...Object.fromEntries([...plain, ...prefixed(attributes)]),
    type: type.toLowerCase(),
    time: Date.UTC(2020, 0),
  };
  return { ...new FieldReader(onDoubt).read(fields), time };
}

export function meaningOf(span: SpanContent): SpanMeaning {
  const { id, name, attributes, resource } = span;
  const role = roleOf(span);
  const doubts: Doubt[] = [];
  const onDoubt: OnDoubt = (about, reason) => doubts.push({ about, reason });
  if (span.droppedEvents) onDoubt("events", "span events were dropped before the export.");

  const events: JsonObject[] = [];
  for (const event of span.events) {
    const fields = fieldsOf(event, onDoubt);
    if (fields) events.push(fields);
    else checkOtherEvent(event, role, onDoubt);
  }

  const own = new Map(prefixed(attributes).map(([key, value]) => [bare(key).replace(/id$/, ""), value]));
  const misplaced =
    [...own.keys()].find((key) => key !== "run" && key !== "call") ?? /^stopcheck\.(\w+)$/i.exec(name)?.[1];
  if (misplaced !== undefined) {
    onDoubt("calls", `"stopcheck.${misplaced}" was not understood. Only a span event can record it: use addEvent.`);
  }

  const toolCallId = attributes.get("gen_ai.tool.call.id");
  const input = attributes.get("gen_ai.tool.call.arguments");
  const mayRepeat = role === "tool" && !own.has("call") && (toolCallId === undefined || input !== undefined);
  return {
    role,
    run: own.get("run") ?? resource.get("stopcheck.run"),
    call: own.get("call") ?? (role === "tool" ? (toolCallId ?? id) : undefined),
    operation: mayRepeat ? JSON.stringify([attributes.get("gen_ai.tool.name") ?? name, input]) : undefined,
    events,
    doubts,
  };
}
