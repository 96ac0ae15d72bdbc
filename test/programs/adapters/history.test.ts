import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { expect, test } from "vitest";
import { program, programProperties } from "../../../index.ts";
import * as ai from "../../../programs/adapters/ai.ts";
import * as langgraph from "../../../programs/adapters/langgraph.ts";
import * as agents from "../../../programs/adapters/openai-agents.ts";
import { proof } from "../support.ts";

const part = { toolCallId: "c1", toolName: "refund" };

/** Each asks its scripted model once, with the first `length` of a question, a tool call and its result. */
const askers = {
  ai: (world, length) =>
    ai.scriptedModel(world, ["Done."]).doGenerate({
      prompt: [
        { role: "user", content: [{ type: "text", text: "Hi." }] },
        { role: "assistant", content: [{ type: "tool-call", ...part }] },
        { role: "tool", content: [{ type: "tool-result", ...part }] },
      ].slice(0, length),
    }),
  langgraph: (world, length) =>
    langgraph
      .scriptedModel(world, ["Done."])
      .invoke(
        [
          new HumanMessage("Hi."),
          new AIMessage({ content: "", tool_calls: [{ id: "c1", name: "refund", args: {} }] }),
          new ToolMessage({ content: "ok", tool_call_id: "c1" }),
        ].slice(0, length),
      ),
  "openai-agents": (world, length) =>
    agents.scriptedModel(world, ["Done."]).getResponse({
      tools: [],
      handoffs: [],
      input: [
        { role: "user", content: "Hi." },
        { type: "function_call", callId: "c1", name: "refund", arguments: "{}" },
        { type: "function_call_result", callId: "c1", name: "refund", output: "ok" },
      ].slice(0, length),
    }),
};

test.each(Object.keys(askers))("valid-history sees the requests to the scripted model of %s", async (name) => {
  const verdict = async (length) => {
    const system = program({ cancel: false }, (world) => askers[name](world, length));
    return (await proof(system, programProperties["valid-history"])).verdict;
  };
  expect([await verdict(2), await verdict(3)]).toEqual(["violated", "holds"]);
});
