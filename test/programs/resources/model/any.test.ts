import { always, program } from "stopcheck";
import { expect, test } from "vitest";
import { endings, finding, labels, plainRun, proof, replayed } from "../../support.ts";
import { complete, loop, object, post, toolsOf } from "./requests.ts";

const quiet = { model: "any", cancel: false, timeouts: false, error: 0, decline: 0 };
const order = object({ order: { type: "integer" } });
const anything = always("anything", () => true);

/** Every conversation with tools that take no input, as in "a+b c". */
function conversations(options, request) {
  const system = program({ ...quiet, ...options }, async (world) => {
    const turns = [];
    await loop(
      { a: undefined, b: object({}) },
      (calls) => turns.push(calls.map(({ tool }) => tool).join("+")),
      request,
    );
    world.mark(turns.join(" ") || "-");
  });
  return endings(system);
}

test("the search tries a text, each tool and each pair, and never the same call twice", async () => {
  expect(await conversations({})).toEqual(["-", "a", "a b", "a+b", "b", "b a", "b+a"]);
  expect(await conversations({ modelTurns: 1 }, { parallel_tool_calls: false })).toEqual(["-", "a", "b"]);
  expect(await conversations({}, { tool_choice: "none" })).toEqual(["-"]);
});

test("a forced tool is called each time, and a retry gets the same input", async () => {
  const tools = toolsOf({ a: object({ on: { type: "boolean" } }), b: order });
  const system = program(quiet, async (world) => {
    const said = [];
    for (const content of ["x", "x", "y", "z"]) {
      const messages = [{ role: "user", content }];
      const { tool_calls } = await complete({ messages, tools, tool_choice: { function: { name: "a" } } });
      said.push(...tool_calls.map((call) => Number(JSON.parse(call.function.arguments).on)));
    }
    world.mark(said.join(""));
  });
  expect(await endings(system)).toEqual(["0010", "0011", "1100", "1101"]);
});

test("the same question with another output schema is no retry", async () => {
  const system = program(quiet, async (world) => {
    for (const value of [1, 2]) {
      const response_format = { type: "json_schema", json_schema: { schema: { const: value } } };
      world.mark((await complete({ response_format })).content);
    }
  });
  expect(await endings(system)).toEqual(["1 2"]);
});

test("a structured reply takes each value of its schema", async () => {
  const response_format = { type: "json_schema", json_schema: { schema: object({ is: { enum: ["spam", "ham"] } }) } };
  const system = program(quiet, async (world) => world.mark((await complete({ response_format })).content));
  expect(await endings(system)).toEqual(['{"is":"ham"}', '{"is":"spam"}']);
});

test.each([
  ["the same question", () => "Go on."],
  ["a new question", (turn) => "x".repeat(turn)],
])("a loop that asks %s until a structured reply ends it comes to an end", async (_, question) => {
  const schema = object({ action: { enum: ["search", "read", "answer"] } });
  const system = program(quiet, async (world) => {
    for (let turn = 1; turn < 20; turn++) {
      const messages = [{ role: "user", content: question(turn) }];
      const { content } = await complete({
        messages,
        response_format: { type: "json_schema", json_schema: { schema } },
      });
      if (JSON.parse(content).action === "answer") return world.mark("answered");
    }
  });
  expect((await plainRun(system)).marks).toEqual(["answered"]);
});

test.each([
  [
    "every input was tried",
    { tools: toolsOf({ a: object({ on: { type: "boolean" } }) }) },
    "holds",
    "model",
    /2 turns/,
  ],
  ["inputs were sampled", { tools: toolsOf({ a: order }) }, "holds", "model", /\b5\b.*input of a\b/],
  ["a text was asked for", {}, "passed", "only-text", /"Done."/],
  ["a tool has no schema", { tools: [{ type: "custom", custom: { name: "sql" } }] }, "passed", "built-in-tool", /sql/],
  [
    "the tool that is demanded has no schema",
    { tools: [{ type: "custom", custom: { name: "sql" } }], tool_choice: "required" },
    "passed",
    "built-in-tool",
    /sql/,
  ],
  [
    "no input fits",
    { tools: toolsOf({ a: object({ id: { type: "string", pattern: "^(?=x)y" } }) }) },
    "inconclusive",
    "no-input",
    /input of a\b/,
  ],
])("where %s, the verdict says so", async (_, request, verdict, caveat, names) => {
  const result = await proof(
    program(quiet, () => complete(request)),
    anything,
  );
  expect(result).toMatchObject({ verdict, caveats: expect.arrayContaining([caveat]) });
  expect(result.reason ?? result.bounds).toMatch(names);
});

test("a model that must call a tool in every turn comes to the one that ends the run", async () => {
  const tools = toolsOf({ search: object({ query: { type: "string" } }), finish: object({}) });
  const system = program(quiet, async () => {
    const messages = [{ role: "user", content: "Go." }];
    for (let turn = 0; turn < 4; turn++) {
      const reply = await complete({ messages, tools, tool_choice: "required", parallel_tool_calls: false });
      const [{ id, function: called }] = reply.tool_calls;
      if (called.name === "finish") return;
      messages.push(reply, { role: "tool", tool_call_id: id, content: "" });
    }
    throw new Error("Too many turns");
  });
  expect(await proof(system, "settles")).toMatchObject({
    verdict: "holds",
    bounds: expect.stringContaining("in turn"),
  });
});

test("a tool that uses only part of its input gets no duplicate from the model", async () => {
  const schema = object({ order: { enum: [7, 8] }, notify: { type: "boolean" } });
  const system = program(quiet, (world) =>
    loop({ refund: schema }, (calls) => Promise.all(calls.map(({ input }) => world.call(`refund ${input.order}`)))),
  );
  expect((await proof(system, "no-duplicate-effects")).verdict).toBe("holds");
});

/** Checks the signal before each reply's calls, and before each call too if it is `careful`. */
const refunds = (careful, schemas = { refund: order }) =>
  program({ model: "any", timeouts: false, error: 0, decline: 0, microtasks: 0 }, ({ signal }) =>
    loop(schemas, async (calls) => {
      signal.throwIfAborted();
      for (const { tool, input } of calls) {
        if (careful(input)) signal.throwIfAborted();
        await post(`https://shop.example/${tool}`, input);
      }
      signal.throwIfAborted();
    }),
  );
const lateRefund = always("late-refund", ({ ledger }) =>
  ledger.calls.every(({ id, dispatchesAfterCancel }) => !id.includes("/refund") || dispatchesAfterCancel === 0),
);
const inputs = ({ path }) => path.steps.filter(({ label }) => label?.endsWith("input")).map(({ value }) => value);

test.each(["1", "2", "3"])(
  "sampling finds two calls and a cancel, with the simplest inputs (seed %s)",
  async (seed) => {
    const system = refunds(() => false);
    const result = await finding(system, lateRefund, { search: "random", seed });
    expect(inputs(result), labels(result).join("\n")).toEqual(['{"order":1}', '{"order":2}']);
    expect((await replayed(system, lateRefund, result.path)).outcome).toBe("violates");
  },
);

test("it finds them among three tools, and for a large input alone", async () => {
  const others = Object.fromEntries([..."ab"].map((name) => [name, order]));
  const system = refunds((input) => input.order < 500, { ...others, refund: order });
  expect(inputs(await finding(system, lateRefund, { search: "random", runs: 4000 })).at(-1)).toBe('{"order":1000000}');
});
