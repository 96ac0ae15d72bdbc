import { check } from "./helpers.ts";

const START = Date.UTC(2026, 2, 9);
const nanos = (milliseconds) => `${START + milliseconds}000000`;
const attributes = (fields) => Object.entries(fields).map(([key, stringValue]) => ({ key, value: { stringValue } }));

/** An OTLP span. `path` ends with its ID, after its parent's: `a0/b1`. `events` are ours, as in `cancel @5, end @9`. */
export function span(path, name, [start, end], events = "", fields = {}, more = {}) {
  const [spanId, parentSpanId] = path
    .split("/")
    .reverse()
    .map((id) => id.padStart(16, "0"));
  return {
    ...{ traceId: "ab".padStart(32, "0"), spanId, parentSpanId, name, attributes: attributes(fields), ...more },
    ...{ startTimeUnixNano: nanos(start), endTimeUnixNano: nanos(end) },
    events: [...events.matchAll(/(\w+)(?: ([\w-]+))? @(\d+)/g)].map(([, type, status, time]) => ({
      name: `stopcheck.${type}`,
      timeUnixNano: nanos(Number(time)),
      attributes: attributes(status ? { "stopcheck.status": status } : {}),
    })),
  };
}

/** A tool span that commits and completes within 6 ms. */
export const tool = (path, at, fields = {}, more = {}) =>
  span(
    path,
    "execute_tool pay",
    [at, at + 6],
    `commit @${at + 2}, status completed @${at + 4}`,
    { "gen_ai.tool.call.arguments": path, ...fields },
    more,
  );

export const otlp = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });

export const checkJson = (...documents) => check(documents.map((value) => Buffer.from(JSON.stringify(value, null, 1))));

export const checkSpans = (...spans) => checkJson(otlp(...spans));
