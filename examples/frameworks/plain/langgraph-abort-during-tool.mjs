// Of two parallel tools, one has finished when the stop comes. The checkpoint has the result of neither.
import assert from "node:assert/strict";
import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { z } from "zod";

async function stoppedGraph() {
  const stop = new AbortController();
  const seen = { charges: 0, history: [] };
  const charge = tool(() => String(++seen.charges), { name: "charge", schema: z.object({}) });
  const email = tool(() => new Promise(setImmediate).then(() => stop.abort()), { name: "email", schema: z.object({}) });
  function model({ messages }) {
    seen.history = messages.map(({ type }) => type);
    const names = messages.length === 1 ? ["charge", "email"] : [];
    return {
      messages: [new AIMessage({ content: "", tool_calls: names.map((name) => ({ id: name, name, args: {} })) })],
    };
  }
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", model)
    .addNode("tools", new ToolNode([charge, email]))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer: new MemorySaver() })
    .withConfig({ configurable: { thread_id: "order-7" } });
  await assert.rejects(graph.invoke({ messages: ["Charge, and tell me."] }, { signal: stop.signal }));
  return { graph, seen };
}

const resumed = await stoppedGraph();
await resumed.graph.invoke(null);
assert.equal(resumed.seen.charges, 2);
console.log("The resume ran the finished tool again.");

const continued = await stoppedGraph();
await continued.graph.invoke({ messages: ["Go on."] });
assert.deepEqual(continued.seen.history, ["human", "ai", "human"]);
console.log("The next turn sent the tool calls with no result.");
