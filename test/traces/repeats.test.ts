import { expect, test } from "vitest";
import { traceRecorder } from "../../traces/recorder.ts";
import { check, events } from "./helpers.ts";
import { checkJson, checkSpans, otlp, span, tool } from "./spans.ts";

const DUPLICATES = "no-duplicate-effects";
const SECOND = "dispatch b, commit b, status b completed, end, complete";
const answered = `dispatch a, commit a, status a completed, ${SECOND}`;
const unresolved = `dispatch a, commit a, status a unresolved, ${SECOND}`;

test.each([
  [answered, {}, {}, "passed"],
  [unresolved, {}, {}, "inconclusive"],
  [`dispatch a, commit a, ${SECOND}`, {}, {}, "inconclusive"],
  [`dispatch a, status a failed, ${SECOND}, commit a`, {}, {}, "inconclusive"],
  [`dispatch a, status a failed, ${SECOND}`, {}, {}, "passed"],
  [`dispatch a, commit a, ${SECOND.replace("end", "status a unresolved, end")}`, {}, {}, "passed"],
  [unresolved, {}, { retry: false }, "passed"],
  [unresolved, { retry: false }, {}, "inconclusive"],
  [unresolved, { tool: "pay" }, { tool: "mail" }, "passed"],
  [unresolved, { tool: "pay" }, {}, "inconclusive"],
  [answered, { tool: "pay", args: { x: 1, y: 2 } }, { tool_name: "pay", input: '{"y":2, "x":1}' }, "inconclusive"],
  [answered, { tool: "pay", args: { x: 1 } }, { tool: "pay", args: { x: 2 } }, "passed"],
  [answered, { tool: "pay" }, { tool: "pay" }, "passed"],
])("%s, with %j and %j on the dispatches: %s", async (text, a, b, verdict) => {
  const list = events(text).map((event) => ({ ...event, ...(event.type === "dispatch" && { a, b }[event.call]) }));
  expect((await check([list])).of[DUPLICATES].verdict).toBe(verdict);
});

test("the reason names both calls, and the recorder can do what it advises", async () => {
  const { reason } = (await check([unresolved])).of[DUPLICATES];
  expect(reason).toMatch(/"b" \(f1:4\) may repeat "a" \(f1:1\).*"retry": false/);
  const lines = [];
  traceRecorder({ run: "r", to: (line) => lines.push(JSON.parse(line)) }).dispatch("b", { retry: false });
  expect(lines).toMatchObject([{ type: "dispatch", call: "b", retry: false }]);
});

const SAME = { "gen_ai.tool.call.arguments": "7" };

test("a whole agent that is run again in one trace may repeat its call", async () => {
  const spans = (fields) => [
    ...[span("1/a2", "invoke_agent", [40, 70]), tool("a2/b2", 50, fields)],
    ...[span("1/a1", "invoke_agent", [5, 30]), tool("a1/b1", 10, SAME)],
    span("1", "POST", [0, 90], "complete @90"),
  ];
  expect((await checkSpans(...spans(SAME))).not).toEqual({ [DUPLICATES]: "inconclusive" });
  expect((await checkSpans(...spans({}))).not).toEqual({});
});

test("the commits may be in a provider's log, and the attempts in two traces of one run", async () => {
  const attempt = (traceId, id, at) =>
    [
      span("a1", "invoke_agent", [0, 90], "", { "stopcheck.run": "r1" }),
      span("a1/b1", "execute_tool", [at, at + 5], `status completed @${at + 4}`, {
        ...SAME,
        "gen_ai.tool.call.id": id,
      }),
    ].map((each) => ({ ...each, traceId }));
  const provider = events("commit x, commit y, complete");
  const { of } = await checkJson(otlp(...attempt("ab", "x", 10)), otlp(...attempt("cd", "y", 30)), provider);
  expect(of[DUPLICATES].reason).toContain("same tool and arguments");
});
