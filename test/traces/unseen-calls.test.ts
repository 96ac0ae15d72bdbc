import { expect, test } from "vitest";
import { checkSpans, span, tool } from "./spans.ts";

const DISPATCH = "no-dispatch-after-cancel";
const WATCHED = { "stopcheck.watched": "true" };
const agent = (events = "cancel @40") => span("a1", "invoke_agent", [0, 90], events, WATCHED);
const first = tool("a1/b1", 10, { "gen_ai.tool.call.id": "c1", "gen_ai.tool.name": "pay" });

/** A request to the model whose reply has these calls, each as `ID:NAME`. */
function reply(path, at, ...calls) {
  const parts = calls.map((call) => ({ type: "tool_call", id: call.split(":")[0], name: call.split(":")[1] }));
  const fields = { "gen_ai.operation.name": "chat", "gen_ai.output.messages": JSON.stringify([{ parts }]) };
  return span(path, "chat", [at, at + 3], "", fields);
}
const searching = (at) =>
  span("a1/d2", "ai.streamText.doStream", [at, at + 9], "", {
    "ai.operationId": "ai.streamText.doStream",
    "ai.response.finishReason": "stop",
    "ai.response.toolCalls": JSON.stringify([{ toolCallId: "w", toolName: "search", providerExecuted: true }]),
  });
const unnamed = (id, at) => tool(`a1/${id}`, at, { "gen_ai.tool.name": "mail" });
const slow = (events) => span("a1/b2", "execute_tool mail", [20, 80], events);
const http = (method, at, parent = "b2", url = "/mail") =>
  span(`${parent}/e${at}`, method, [at, at + 2], "", { "http.request.method": method, "url.full": url });
const unlisted = span("a1/d1", "chat", [5, 8], "", {
  "gen_ai.operation.name": "chat",
  "gen_ai.response.finish_reasons": "tool-calls",
  "gen_ai.output.messages": '[{"parts":[{"type":"tool_ca',
});
const step = (path, at) => span(path, "step", [at, at + 4], "", { "gen_ai.operation.name": "agent_step" });
const skipped = span("a1/f1", "skip", [41, 42], "status cancelled-before-commit @41", { "stopcheck.call": "c2" });

test.each([
  ["passed", "the last reply's call has a span", reply("a1/d1", 5, "c1:pay")],
  ["inconclusive", "its other call has none", reply("a1/d1", 5, "c1:pay", "c2:mail")],
  ["passed", "that call is said not to have run", reply("a1/d1", 5, "c1:pay", "c2:mail"), skipped],
  ["passed", "the model was asked again before the cancel", reply("a1/d1", 5, "c2:mail"), reply("a1/d2", 30)],
  ["inconclusive", "it was asked again only afterwards", reply("a1/d1", 5, "c2:mail"), reply("a1/d2", 50)],
  ["inconclusive", "only a tool has asked a model since", reply("a1/d1", 5, "c2:mail"), reply("b1/d2", 11)],
  ["inconclusive", "the span with its ID is of an earlier reply", reply("a1/d1", 30, "c1:pay")],
  ["passed", "a span with no ID has its name", reply("a1/d1", 5, "c2:mail"), unnamed("b2", 20)],
  ["inconclusive", "two calls have one such span", reply("a1/d1", 5, "c2:mail", "c3:mail"), unnamed("b2", 20)],
  ["passed", "the vendor's tool was requested before the cancel", searching(35)],
  ["inconclusive", "it was requested afterwards", searching(45)],
  ["passed", "a tool writes before the cancel", slow(), http("POST", 30)],
  ["passed", "it reads afterwards", slow(), http("GET", 50)],
  ["inconclusive", "it writes afterwards", slow(), http("POST", 50)],
  ["passed", "it does so, and records its dispatches itself", slow("dispatch @21"), http("POST", 50)],
  ["inconclusive", "it repeats a request all the same", slow("dispatch @21"), http("POST", 22), http("POST", 50)],
  ["passed", "it sends another", slow("dispatch @21"), http("POST", 22), http("POST", 50, "b2", "/recall")],
  ["inconclusive", "it makes a remote call", slow(), span("b2/e1", "Send", [50, 52], "", { "rpc.method": "Send" })],
  ["inconclusive", "a write has lost its link to the running tool", slow(), http("POST", 50, "a1")],
  ["passed", "a write comes after every tool", slow(), http("POST", 85, "a1")],
  [
    "inconclusive",
    "the abort may have ended only the span",
    { ...slow(), status: { code: 2 } },
    http("POST", 85, "a1"),
  ],
  ["passed", "the reply was cut off in the export", unlisted],
  ["inconclusive", "a write follows such a reply", unlisted, http("POST", 85, "a1")],
  ["inconclusive", "two calls with one ID have one span", reply("a1/d1", 5, "c1:pay", "c1:pay")],
  [
    "passed",
    "a step ran no tool, but another followed it",
    ...[step("a1/c1", 20), { ...unlisted, parentSpanId: "c1".padStart(16, "0") }, step("a1/c2", 30)],
  ],
])("%s, if %s", async (verdict, _, ...spans) => {
  expect((await checkSpans(agent(), first, ...spans)).of[DISPATCH].verdict).toBe(verdict);
});

test("with no cancel, a call with no span changes nothing", async () => {
  expect((await checkSpans(agent("complete @90"), first, reply("a1/d1", 20, "c2:answer"))).not).toEqual({});
});

const request = span("1", "POST", [0, 90], "cancel @40", WATCHED);
const inner = (path, name, fields) => span(path, name, [5, 30], "", fields);

test.each([
  ["between the request and an agent", request, inner("2/a1", "invoke_agent"), first],
  ["above a chain", inner("2/a1", "turn", { "openinference.span.kind": "CHAIN", ...WATCHED }), first],
  ["above a reply beside a run", agent(), first, reply("2/d1", 50, "c2:mail")],
  ["above a tool beside a run", agent(), first, unnamed("b2", 20), tool("2/b3", 20)],
  ["in another trace", agent(), first, { ...reply("2/d1", 50, "c2:mail"), traceId: "cd".padStart(32, "0") }],
])("a missing span %s may be a run that never ended", async (_, ...spans) => {
  const { not, of } = await checkSpans(...spans);
  expect([not[DISPATCH], not.settles]).toEqual(["inconclusive", "inconclusive"]);
  expect(of.settles.reason).toContain("never ended");
});

test("an export of only the agent's spans is whole", async () => {
  const { not } = await checkSpans(span("2/a1", "invoke_agent", [0, 90], "cancel @40, complete @90"), first);
  expect(not).toEqual({});
});

test("a call that is asked for, approved and run in one trace needs one span", async () => {
  const parts = [
    [{ type: "tool_approval_request", approval_id: "p", tool_call_id: "c1" }],
    [{ type: "tool_approval_response", approval_id: "p", approved: true }],
  ];
  const input = { "gen_ai.input.messages": JSON.stringify(parts.map((list) => ({ parts: list }))) };
  const asked = [request, span("1/a0", "invoke_agent", [1, 6]), reply("a0/d1", 2, "c1:pay")];
  const { of } = await checkSpans(...asked, span("1/a1", "invoke_agent", [8, 60], "", input), first);
  expect(of[DISPATCH].verdict).toBe("passed");
});
