// A shipping agent on LangGraph, with axios. The graph ends at a stop, but its tool goes on to the next request.
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import axios from "axios";
import { z } from "zod";

const warehouse = axios.create({ baseURL: process.env.WAREHOUSE_URL });

const ship = tool(
  async ({ order }) => {
    const { data } = await warehouse.post("/labels", { order });
    await warehouse.post("/pickups", { label: data.id });
    return "shipped";
  },
  { name: "ship", description: "Ships an order.", schema: z.object({ order: z.number() }) },
);

const model = new ChatOpenAI({ model: "gpt-5", maxRetries: 0 }).bindTools([ship]);

const graph = new StateGraph(MessagesAnnotation)
  .addNode("agent", async ({ messages }, config) => ({ messages: [await model.invoke(messages, config)] }))
  .addNode("tools", new ToolNode([ship]))
  .addEdge(START, "agent")
  .addConditionalEdges("agent", toolsCondition)
  .addEdge("tools", "agent")
  .compile();

export async function answer(question: string, signal: AbortSignal): Promise<string | undefined> {
  const { messages } = await graph.invoke({ messages: [{ role: "user", content: question }] }, { signal });
  return messages.at(-1)?.text;
}
