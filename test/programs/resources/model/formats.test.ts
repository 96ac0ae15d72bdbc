// Each format, as its vendor's own SDK reads it.
import { describe, expect, test } from "vitest";
import { chatCompletions } from "../../../../programs/resources/model/formats/chat-completions.ts";
import { gemini } from "../../../../programs/resources/model/formats/gemini.ts";
import { messages } from "../../../../programs/resources/model/formats/messages.ts";
import { responses } from "../../../../programs/resources/model/formats/responses.ts";
import { coldProgram, plainRun } from "../../support.ts";
import { agents, parameters, user } from "./agents.ts";

const refund = (order) => ({ tool: "refund", input: { order } });
const script = [[refund(7), refund(8)], refund(9), "Refunded 🎉."];

describe.each([false, true])("with stream %s", (stream) => {
  test.each(Object.keys(agents))("%s gets parallel calls, a call and a text", async (name) => {
    const system = coldProgram({ model: script }, async (world) => {
      const run = ({ order }) => {
        world.mark(`order ${order}`);
        return "done";
      };
      world.mark(await agents[name](stream, run));
    });
    const { marks, ledger } = await plainRun(system);
    expect([...marks].sort()).toEqual(["Refunded 🎉.", "order 7", "order 8", "order 9"]);
    expect(ledger.calls.map(({ id, dispatches, effects }) => [id, dispatches, effects])).toEqual(
      [1, 2, 3].map((turn) => [`model turn ${turn}`, 1, 0]),
    );
  });
});

const url = new URL("https://shop.example/models/m:streamGenerateContent?alt=sse");
const turn = { id: "t", text: "", calls: [{ id: "c", tool: "refund", input: { first: 1, second: 2 } }] };

test.each([chatCompletions, responses, messages])("a chunk of $name ends inside a call's arguments", async (format) => {
  const { body } = format.respond(turn, { stream: true }, { url, stored: new Map() });
  const chunks = [];
  for await (const chunk of body.pipeThrough(new TextDecoderStream())) chunks.push(chunk);
  expect(chunks).toEqual([expect.stringContaining("first"), expect.stringContaining("second")]);
  expect(chunks[0]).not.toContain("second");
});

test.each([
  [
    chatCompletions,
    {
      messages: [
        user,
        { role: "assistant", tool_calls: [{ id: "c", function: { name: "refund" } }] },
        { role: "tool", tool_call_id: "d" },
      ],
    },
  ],
  [
    responses,
    {
      input: [
        user,
        { type: "function_call", call_id: "c", name: "refund" },
        { type: "function_call_output", call_id: "d" },
      ],
    },
  ],
  [
    messages,
    {
      messages: [
        user,
        { role: "assistant", content: [{ type: "tool_use", id: "c", name: "refund" }] },
        { role: "user", content: [{ type: "tool_result", tool_use_id: "d" }] },
      ],
    },
  ],
  [
    gemini,
    {
      contents: {
        parts: [
          { text: user.content },
          { function_call: { id: "c", name: "refund" } },
          { functionResponse: { id: "d", name: "refund" } },
        ],
      },
    },
  ],
])("$0.name lists a request's calls and results", (format, body) => {
  expect(format.history(format.body().parse(body), new Map())).toMatchObject([
    { type: "user", text: user.content },
    { type: "call", id: "c", tool: "refund" },
    { type: "result", id: "d" },
  ]);
});

test("a stored response's calls are in the history of a request that refers to it", () => {
  const stored = new Map();
  responses.respond(turn, { input: "Hi" }, { url, stored });
  const types = (body) => responses.history(body, stored).map(({ type }) => type);
  expect(types({ previous_response_id: "resp_t", input: "And?" })).toEqual(["user", "call", "user"]);
  expect(types({ input: [{ type: "item_reference", id: "fc_c" }] })).toEqual(["call"]);
});

const chat = { messages: [], tools: [{ function: { name: "a" } }] };
const calling = (functionCallingConfig) => ({ contents: [], toolConfig: { functionCallingConfig } });
test.each([
  [chatCompletions, { ...chat, tool_choice: "none", parallel_tool_calls: false }, { allowed: [], parallel: false }],
  [chatCompletions, { ...chat, tool_choice: { function: { name: "a" } } }, { allowed: ["a"], required: true }],
  [
    chatCompletions,
    { ...chat, tool_choice: { allowed_tools: { mode: "auto", tools: chat.tools } } },
    { allowed: ["a"], required: false },
  ],
  [
    chatCompletions,
    { ...chat, response_format: { type: "json_schema", json_schema: { schema: parameters } } },
    { output: { schema: parameters } },
  ],
  [responses, { tool_choice: "required", tools: [{ type: "shell" }] }, { required: true, builtIn: ["shell"] }],
  [responses, { tool_choice: { type: "function", name: "a" } }, { allowed: ["a"], required: true }],
  [responses, { text: { format: { type: "json_schema", schema: parameters } } }, { output: { schema: parameters } }],
  [
    messages,
    { messages: [], tool_choice: { type: "any", disable_parallel_tool_use: true } },
    { required: true, parallel: false },
  ],
  [messages, { messages: [], tool_choice: { type: "tool", name: "a" } }, { allowed: ["a"], required: true }],
  [messages, { messages: [], output_config: { format: { schema: parameters } } }, { output: { schema: parameters } }],
  [gemini, calling({ mode: "ANY", allowed_function_names: ["a"] }), { allowed: ["a"], required: true }],
  [
    messages,
    {
      tools: [{ name: "a" }],
      messages: [
        {
          role: "system",
          content: [
            { type: "tool_removal", tool: { name: "a" } },
            { type: "tool_addition", tool: { definition: { name: "b", input_schema: parameters } } },
          ],
        },
      ],
    },
    { tools: [{ name: "b", schema: parameters }] },
  ],
  [gemini, calling({ mode: "NONE" }), { allowed: [], required: false }],
  [
    gemini,
    { contents: [], generationConfig: { responseSchema: { type: "STRING" }, responseMimeType: "text/x.enum" } },
    { output: { schema: { type: "string" }, bare: true } },
  ],
])("$0.name reads what a request allows (%#)", (format, body, offer) => {
  expect(format.offer(format.body().parse(body), new Map())).toMatchObject(offer);
});
