import { agentModel, policies, properties } from "stopcheck";
import { expect, test } from "vitest";
import { parseScenarios } from "../../acpb/read-csv.ts";
import { replay } from "../../checker/replay.ts";
import { parseCounterexample } from "../../report/files/counterexample.ts";
import { check } from "../traces/helpers.ts";
import { snippetsIn } from "./pages.ts";

test("the counterexample that shows the format replays", async () => {
  const [{ code }] = snippetsIn("json", "docs/counterexamples.md");
  const session = agentModel({ policy: policies.optimistic, provider: "local" }).open();
  const saved = parseCounterexample(JSON.parse(code), "The example");
  expect(await replay(session, properties[saved.property], saved)).toMatchObject({ outcome: "violates" });
});

test.each(snippetsIn("jsonl"))("the trace at $name passes every property", async ({ code }) => {
  const { runs, warnings, not } = await check([Buffer.from(code)]);
  expect({ runs, warnings, not }).toEqual({ runs: 1, warnings: [], not: {} });
});

test.each(snippetsIn("csv"))("the scenarios at $name are read", ({ code, name }) => {
  expect(parseScenarios(code, name)).toHaveLength(code.trim().split("\n").length - 1);
});

test.each(snippetsIn("js"))("the fragment at $name is statements, or an option", ({ code }) => {
  const AsyncFunction = (async () => {}).constructor;
  expect(() => AsyncFunction(/^\w+: /.test(code) ? `({ ${code} })` : code)).not.toThrow();
});

test.each(snippetsIn("js", "docs/traces.md"))("the span events at $name make a whole run", async ({ code }) => {
  const traceId = "1".repeat(32);
  const nanoseconds = (seconds) => `${1_800_000_000 + seconds}000000000`;
  const attributesOf = (fields) =>
    Object.entries(fields).map(([key, stringValue]) => ({ key, value: { stringValue } }));
  let now = 10;
  const spans = ["invoke_agent", "execute_tool", "POST"].map((name, depth) => ({
    ...{ traceId, name, spanId: `${depth + 1}`.repeat(16), parentSpanId: depth > 0 ? `${depth}`.repeat(16) : "" },
    ...{ startTimeUnixNano: nanoseconds(depth), endTimeUnixNano: nanoseconds(100 - depth), events: [] },
    addEvent(event, fields = {}) {
      this.events.push({ name: event, timeUnixNano: nanoseconds(now++), attributes: attributesOf(fields) });
    },
  }));
  new Function("agentSpan", "toolSpan", "providerSpan", code)(...spans);
  const { runs, not } = await check([Buffer.from(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }))]);
  expect({ runs, not }).toEqual({
    runs: 1,
    not: { "no-effect-after-cancel": "violated", "strict-compliance": "violated" },
  });
});
