// The model's other ways to answer, as the vendors' SDKs read them.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { generateText, jsonSchema } from "ai-7";
import OpenAI from "openai";
import { program, programProperties } from "stopcheck";
import { describe, expect, test } from "vitest";
import { coldProgram, endings, labels, proof } from "../../support.ts";
import { agents, parameters, user } from "./agents.ts";
import { complete, loop, object, post, runWith, toolsOf } from "./requests.ts";

const quiet = { cancel: false, timeouts: false };
const any = { ...quiet, model: "any", modelTurns: 1 };
const tools = toolsOf({ refund: parameters });

describe.each([false, true])("with stream %s", (stream) => {
  test.each(Object.keys(agents))("%s sends back a reply that has text and thinking beside its calls", async (name) => {
    const system = coldProgram(any, async (world) => {
      const run = ({ order }) => {
        world.mark(`order ${order}`);
        return "done";
      };
      world.mark(await agents[name](stream, run));
    });
    const { marks, historyFaults } = await runWith(system, "reply-with-text");
    expect([marks, historyFaults]).toEqual([["order 1", "order 2", expect.stringMatching(/Done\.$/)], []]);
  });
});

// openai, core/streaming.mjs, and ResponseFailedEvent in resources/responses/responses.d.ts; @anthropic-ai/sdk,
// core/streaming.mjs; @google/genai, throwIfStreamErrorChunk; @ai-sdk/gateway, src/gateway-language-model.ts.
test.each(Object.keys(agents))("%s sees an error within the stream of a script, and runs no tool", async (name) => {
  const system = coldProgram({ ...quiet, error: 1, model: [{ tool: "refund", input: { order: 7 } }] }, (world) =>
    agents[name](true, () => world.mark("ran")).catch((error) =>
      world.mark(`${error.message} ${JSON.stringify(error)}`),
    ),
  );
  const { marks } = await runWith(system, "fail-in-stream");
  expect(marks).toEqual([expect.stringMatching(/server_error|overloaded_error|Overloaded|The server had an error/)]);
});

const claude = (request, options = {}) =>
  new Anthropic(options).messages.create({ model: "m", max_tokens: 9, messages: [user], ...request });
const claudeTools = [{ name: "refund", input_schema: parameters }];

// @ai-sdk/anthropic, src/anthropic-language-model.ts, gives overloaded_error the status 529.
test("Anthropic's overload is a 529, which its SDK retries", async () => {
  const said = async (maxRetries) => {
    const system = program({ ...quiet, error: 1, model: ["Hi."] }, async (world) => {
      const text = ({ content }) => content[0].text;
      world.mark(await claude({}, { maxRetries }).then(text, ({ status, type }) => `${status} ${type}`));
    });
    return (await runWith(system, "overload")).marks;
  };
  expect([await said(0), await said(1)]).toEqual([["529 overloaded_error"], ["Hi."]]);
});

/** Each asks once, and returns why the reply ended and what it has. */
const readers = {
  chat: async () => {
    const { choices } = await new OpenAI().chat.completions.create({ model: "m", messages: [user], tools });
    const [{ finish_reason, message }] = choices;
    return [finish_reason, message.content, message.tool_calls.at(-1).function.arguments];
  },
  responses: async (model = "gpt-5") => {
    const request = { model, input: [user], tools: [{ type: "function", name: "refund", parameters }] };
    const { incomplete_details, output } = await new OpenAI().responses.stream(request).finalResponse();
    return [incomplete_details?.reason, ...output.map((item) => item.arguments ?? item.type)];
  },
  anthropic: async (thinking) => {
    const { stop_reason, content } = await claude({ tools: claudeTools, thinking });
    return [stop_reason, ...content.map((block) => block.input ?? block.type)];
  },
  gemini: async (includeThoughts) => {
    const functionDeclarations = [{ name: "refund", parameters }];
    const config = { tools: [{ functionDeclarations }], thinkingConfig: { includeThoughts } };
    const { candidates } = await new GoogleGenAI({}).models.generateContent({ model: "m", contents: "Go.", config });
    const [{ finishReason, content }] = candidates;
    return [
      finishReason,
      ...content.parts.map((part) => part.functionCall?.args ?? (part.thought ? "thought" : "text")),
    ];
  },
  gateway: async () => {
    const refund = { inputSchema: jsonSchema(parameters) };
    const { finishReason, content } = await generateText({ model: "openai/gpt-5", prompt: "Go.", tools: { refund } });
    return [finishReason, ...content.map((part) => (part.invalid ? "invalid" : part.type))];
  },
};
const [one, two] = [{ order: 1 }, { order: 2 }];
const [first, second] = [JSON.stringify(one), JSON.stringify(two)];

// The types of each SDK: ChatCompletion and ResponseIncompleteEvent of openai, ThinkingBlock and StopReason of
// @anthropic-ai/sdk, and FinishReason of @google/genai. The gateway's are the AI SDK's own.
test.each([
  ["reply-with-text", "chat", undefined, ["tool_calls", "One moment.", second]],
  ["reply-with-text", "responses", "gpt-5", [null, "reasoning", "message", first, second]],
  ["reply-with-text", "responses", "gpt-4o", [null, "message", first, second]],
  ["reply-with-text", "anthropic", { type: "adaptive" }, ["tool_use", "thinking", "text", one, two]],
  ["reply-with-text", "anthropic", undefined, ["tool_use", "text", one, two]],
  ["reply-with-text", "gemini", true, ["STOP", "thought", "text", one, two]],
  ["reply-with-text", "gemini", undefined, ["STOP", "text", one, two]],
  ["reply-with-text", "gateway", undefined, ["tool-calls", "reasoning", "text", "tool-call", "tool-call"]],
  ["cut-off", "chat", undefined, ["length", null, '{"orde']],
  ["cut-off", "responses", undefined, ["max_output_tokens", first, '{"orde']],
  ["cut-off", "anthropic", undefined, ["max_tokens", one, {}]],
  ["cut-off", "gemini", undefined, ["MAX_TOKENS", one]],
  ["cut-off", "gateway", undefined, ["length", "tool-call", "invalid", "tool-error"]],
])("%s in %s with %j", async (action, name, option, expected) => {
  const system = coldProgram({ ...any, error: 1 }, async (world) =>
    world.mark(JSON.stringify(await readers[name](option))),
  );
  expect(JSON.parse((await runWith(system, action)).marks[0])).toEqual(expected);
});

test("the parse error of arguments that are cut off is a normal end, and takes a fault", async () => {
  const system = (error) =>
    program({ ...any, error }, (world) =>
      loop({ refund: parameters }, () => {}).catch((caught) => {
        if (caught.message.includes("Unterminated")) world.mark("cut");
        if (caught instanceof SyntaxError) throw caught;
      }),
    );
  expect([await endings(system(0)), await endings(system(1))]).toEqual([[""], ["", "cut"]]);
});

test("a script, and a request that demands a call, get no text beside the calls", async () => {
  const texts = (model, request) =>
    endings(
      program({ ...quiet, error: 0, decline: 0, model }, async (world) =>
        world.mark(`${(await complete({ tools, ...request })).content}`),
      ),
    );
  expect(await texts("any", {})).toEqual(["Done.", "One moment.", "null"]);
  expect(await texts("any", { tool_choice: "required" })).toEqual(["null"]);
  expect(await texts([{ tool: "refund", input: one }], {})).toEqual(["null"]);
});

test("an agent that looks for a call only in the first block leaves a call unanswered", async () => {
  const agent = (callsIn) =>
    program({ ...any, faults: 0 }, async () => {
      const request = { tools: claudeTools, tool_choice: { type: "auto", disable_parallel_tool_use: true } };
      const { content } = await claude(request);
      const results = callsIn(content).flatMap(({ type, id }) =>
        type === "tool_use" ? { type: "tool_result", tool_use_id: id } : [],
      );
      const next = { role: "user", content: [...results, { type: "text", text: "Go on." }] };
      await claude({ ...request, messages: [user, { role: "assistant", content }, next] });
    });
  const found = await proof(
    agent((content) => content.slice(0, 1)),
    programProperties["valid-history"],
  );
  expect([found.verdict, labels(found).join()]).toEqual(["violated", expect.stringContaining("reply-with-text")]);
  expect(
    (
      await proof(
        agent((content) => content),
        programProperties["valid-history"],
      )
    ).verdict,
  ).toBe("holds");
});

test.each([
  ["the call's ID", "violated", ({ id }) => id],
  ["the order", "holds", ({ input }) => `order-${input.order}`],
])("when the model asks again after a failure, a key made of %s gives %s", async (_, verdict, keyOf) => {
  const system = program({ model: "any", cancel: false, provider: "idempotent", faults: 1, error: 0, decline: 0 }, () =>
    loop({ refund: object({ order: { enum: [7] } }) }, async (calls) => {
      for (const call of calls)
        await post("https://shop.example/refunds", call.input, { "idempotency-key": keyOf(call) }).catch(() => {});
    }),
  );
  expect((await proof(system, "no-duplicate-effects")).verdict).toBe(verdict);
});
