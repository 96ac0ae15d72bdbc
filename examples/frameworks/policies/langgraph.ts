import { tool } from "@langchain/core/tools";
import { END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import type { World } from "stopcheck";
import { scriptedModel } from "stopcheck/langgraph";
import { type Plan, policiesOn, prompt, type Stopping, stepInput, workOf } from "./plan.ts";

function agent(world: World, plan: Plan, stopping: Stopping): Promise<unknown> {
  const { signal, work = workOf(world, plan), stop = () => false } = stopping;
  const step = tool(({ n }, config) => work(n, config.signal), { name: "step", schema: stepInput });
  const model = scriptedModel(world, plan.replies, { onAbort: "honour" }).bindTools([step]);
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }, config) => ({ messages: [await model.invoke(messages, config)] }))
    .addNode("tools", new ToolNode([step]))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addConditionalEdges("tools", () => (stop() ? END : "model"), ["model", END])
    .compile()
    .invoke({ messages: [{ role: "user", content: prompt }] }, { signal });
}

export const langGraphPolicies = policiesOn(agent);
