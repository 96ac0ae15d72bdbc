import { generateText, stepCountIs, tool } from "ai";
import type { World } from "stopcheck";
import { scriptedModel } from "stopcheck/ai";
import { type Plan, policiesOn, prompt, type Stopping, stepInput, workOf } from "./plan.ts";

function agent(world: World, plan: Plan, stopping: Stopping): Promise<unknown> {
  const { signal, work = workOf(world, plan), stop = () => false } = stopping;
  return generateText({
    model: scriptedModel(world, plan.replies, { onAbort: "honour" }),
    prompt,
    tools: { step: tool({ inputSchema: stepInput, execute: ({ n }, { abortSignal }) => work(n, abortSignal) }) },
    abortSignal: signal,
    stopWhen: [stepCountIs(20), stop],
  });
}

export const aiPolicies = policiesOn(agent);
