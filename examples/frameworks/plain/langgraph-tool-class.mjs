// The stop comes while LangChain validates a tool's input. A tool from a class starts. One from tool() does not.
import assert from "node:assert/strict";
import { AIMessage } from "@langchain/core/messages";
import { DynamicStructuredTool, tool } from "@langchain/core/tools";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { z } from "zod";

async function startsAfterAbort(make) {
  const stop = new AbortController();
  let late = false;
  const schema = z.object({}).superRefine(async () => stop.abort());
  const func = async () => {
    late = stop.signal.aborted;
  };
  const messages = [new AIMessage({ content: "", tool_calls: [{ id: "1", name: "charge", args: {} }] })];
  const node = new ToolNode([make(func, { name: "charge", description: "", schema })]);
  await node.invoke({ messages }, { signal: stop.signal }).catch(() => {});
  return late;
}

assert.equal(await startsAfterAbort((func, fields) => new DynamicStructuredTool({ ...fields, func })), true);
assert.equal(await startsAfterAbort(tool), false);
console.log("A tool from a class started after the abort.");
