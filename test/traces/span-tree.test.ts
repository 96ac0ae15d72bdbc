import { expect, test } from "vitest";
import { checkJson, checkSpans, otlp, span, tool } from "./spans.ts";

const DISPATCH = "no-dispatch-after-cancel";
const WATCHED = { "stopcheck.watched": "true" };
const kind = (name) => ({ "openinference.span.kind": name });
/** Two agents under the span `1`, with a tool at 10 and one at 50. */
const agents = (firstEvents = "", fields = {}) => [
  span("1/a1", "invoke_agent", [5, 30], firstEvents, fields),
  tool("a1/b1", 10),
  span("1/a2", "invoke_agent", [40, 70], "", fields),
  tool("a2/b2", 50),
];

test.each([
  [2, 2],
  [35, 1],
  [80, 0],
])("a cancel at %i on an enclosing span is violated by %i of the runs under it", async (time, count) => {
  const [first, ...rest] = [span("1", "POST", [0, 90], `cancel @${time}, complete @90`), ...agents()];
  const { runs, of, not } = await checkJson(otlp(...rest), otlp(first));
  expect([runs, of[DISPATCH].violatedRuns, of[DISPATCH].inconclusiveRuns]).toEqual([2, count, 0]);
  if (count === 0) expect(not).toEqual({});
});

test("a cancel outlasts its span, reaches runs with names of their own, and leaves other runs alone", async () => {
  const { of } = await checkSpans(
    span("f", "session", [0, 90], "complete @90"),
    span("f/1", "POST", [0, 3], "cancel @2"),
    span("1/a1", "invoke_agent", [5, 30], "", { "stopcheck.run": "mine" }),
    tool("a1/b1", 10),
    span("f/a2", "invoke_agent", [40, 70]),
    tool("a2/b2", 50),
  );
  expect(of[DISPATCH]).toMatchObject({ violatedRuns: 1, inconclusiveRuns: 0, example: { run: "mine" } });
});

test.each([
  ["a workflow", span("1", "invoke_workflow shop", [0, 90], "complete @90"), {}],
  ["a chain", span("1", "LangGraph", [0, 90], "complete @90", kind("CHAIN")), {}],
  ["a span with an end", span("1", "POST", [0, 90], "end @80, complete @90"), {}],
  ["a name that they share", span("1", "POST", [0, 90], "complete @90"), { "stopcheck.run": "r" }],
])("%s makes one run of the agents, which ends after both", async (_, outer, fields) => {
  const { runs, not } = await checkSpans(outer, ...agents("", fields));
  expect([runs, not]).toEqual([1, {}]);
  const late = await checkSpans(outer, ...agents("", fields), span("b2/c1", "POST", [51, 99], "commit @95"));
  expect(late.not["no-orphans"]).toBe("violated");
});

test("a chain with no tool or agent under it is no run", async () => {
  const prompt = span("1/d1", "prompt", [1, 2], "", kind("CHAIN"));
  const agent = span("1/a1", "Agent.run", [5, 30], "", kind("AGENT"));
  const call = span("a1/b1", "pay", [10, 20], "", { ...kind("TOOL"), "tool.id": "c7" });
  const { runs, of } = await checkSpans(span("1", "POST", [0, 90], "cancel @7"), prompt, agent, call);
  expect([runs, of[DISPATCH].example.steps[1].call]).toEqual([1, "c7"]);
});

test("one agent's cancel is not its workflow's, but the others pass only if the workflow was watched", async () => {
  const workflow = (fields) => span("1", "invoke_workflow", [0, 90], "complete @90", fields);
  const { of } = await checkSpans(workflow(), ...agents("cancel @20"));
  expect(of[DISPATCH]).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining("meant for all") });
  expect((await checkSpans(workflow(WATCHED), ...agents("cancel @20"))).not).toEqual({});
  expect((await checkSpans(workflow(WATCHED), ...agents("cancel @7"))).of[DISPATCH].violatedRuns).toBe(1);
});

const agent = span("a1", "invoke_agent", [0, 90], "complete @90");
const request = span("1", "POST", [0, 90], "complete @90");

test.each([
  ["inside none of them", [request, ...agents(), span("1/c1", "POST /stop", [1, 3], "cancel @2")]],
  ["inside none of them", [request, ...agents(), tool("1/b3", 80)]],
  ["may have the cancel", [{ ...agent, parentSpanId: "1" }, tool("a1/b1", 10)]],
  ["may be a tool call", [agent, tool("a1/b1", 10), span("b2/c1", "POST", [50, 60])]],
  ["not around the whole run", [agent, tool("a1/b1", 10, WATCHED)]],
  ["not around the whole run", [request, ...agents().with(0, span("1/a1", "invoke_agent", [5, 30], "", WATCHED))]],
  ["not around the whole run", [span("a1", "invoke_agent", [0, 20], "", WATCHED), tool("a1/b1", 50)]],
  ["was aborted", [span("a1", "invoke_workflow", [0, 90], "", { "error.type": "AbortError" }), tool("a1/b1", 10)]],
])("the spans may hide a cancel or a call: %s (%#)", async (reason, spans) => {
  const { of } = await checkSpans(...spans);
  expect(of[DISPATCH]).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining(reason) });
});

test.each([{ flags: 0x301 }, { kind: 2 }, { parentSpanId: "0".repeat(16) }])(
  "a parent in another process, or none, is not missed: %j",
  async (more) => {
    expect((await checkSpans({ ...agent, parentSpanId: "1", ...more }, tool("a1/b1", 10))).not).toEqual({});
  },
);

test("a tool span's error is no status, and says nothing of its effect", async () => {
  const failed = span("a1/b1", "execute_tool", [10, 20], "commit @15", {}, { status: { code: 2 } });
  const { not } = await checkSpans(
    { ...agent, ...span("a1", "invoke_agent", [0, 90], "complete @90", WATCHED) },
    failed,
  );
  expect(not).toEqual({ "honest-status": "inconclusive", "known-outcome": "inconclusive" });
});

test("two instrumentations' spans of one call are one call", async () => {
  const outer = span("a1/b1", "ai.toolCall", [8, 20], "", { "ai.toolCall.name": "pay", "ai.toolCall.id": "c1" });
  expect((await checkSpans(agent, outer, tool("b1/b2", 10, { "gen_ai.tool.name": "pay" }))).not).toEqual({});
  const other = await checkSpans(agent, outer, tool("b1/b2", 10, { "gen_ai.tool.name": "mail" }));
  expect(other.not).toEqual({ "known-outcome": "violated" });
});

test.each([
  ["results that ADK merged", [50, 50], { "gen_ai.tool.name": "(merged tools)" }, undefined],
  ["a tool that the model's vendor ran", [50, 50], { "gen_ai.tool.type": "extension" }, undefined],
  ["an extension that the agent ran", [50, 51], { "gen_ai.tool.type": "extension" }, "violated"],
])("a tool span after the cancel, for %s", async (_, times, fields, verdict) => {
  const cancelled = span("a1", "invoke_agent", [0, 90], "cancel @30");
  const spans = [cancelled, tool("a1/b1", 10), span("a1/c1", "chat", [20, 50])];
  expect((await checkSpans(...spans, span("c1/b2", "execute_tool", times, "", fields))).not[DISPATCH]).toBe(verdict);
});

test("spans that are each other's parents are read", async () => {
  const ring = [span("b1/a1", "invoke_agent", [0, 90], "cancel @5", WATCHED), tool("a1/b1", 10, WATCHED)];
  expect((await checkSpans(...ring)).not[DISPATCH]).toBe("violated");
});

test("spans with no agent, tool or event are an error that says so", async () => {
  await expect(checkSpans(span("1", "GET", [0, 1]))).rejects.toThrow("None of the spans is an agent's or a tool's");
});

test("two tools under one of the model's call IDs are two calls, and one tool twice is one", async () => {
  const calling = (name) => ({ "gen_ai.tool.call.id": "call_0", "gen_ai.tool.name": name });
  const twice = (name) => checkSpans(agent, tool("a1/b1", 10, calling("pay")), tool("a1/b2", 30, calling(name)));
  expect((await twice("mail")).not["no-duplicate-effects"]).toBeUndefined();
  expect((await twice("pay")).not["no-duplicate-effects"]).toBe("violated");
});

test.each([
  [{}, "order-8", undefined],
  [{}, "order-7", "inconclusive"],
  [{ "stopcheck.run": "r" }, "order-7", "violated"],
])("two agents of one trace, with %j, pay order-7 and %s: %s", async (fields, call, verdict) => {
  const [first, , second] = agents("", fields);
  const calls = [tool("a1/b1", 10, { "stopcheck.call": "order-7" }), tool("a2/b2", 50, { "stopcheck.call": call })];
  expect((await checkSpans(request, first, second, ...calls)).not["no-duplicate-effects"]).toBe(verdict);
});
