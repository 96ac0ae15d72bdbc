import { Agent, run, type ToolUseBehavior, tool } from "@openai/agents";
import type { World } from "stopcheck";
import { scriptedModel } from "stopcheck/openai-agents";
import { type Plan, policiesOn, prompt, type Stopping, stepInput, workOf } from "./plan.ts";

function agent(world: World, plan: Plan, stopping: Stopping): Promise<unknown> {
  const { signal, work = workOf(world, plan), stop = () => false } = stopping;
  const step = tool({
    name: "step",
    description: "Makes one call of the plan.",
    parameters: stepInput,
    execute: ({ n }, _context, details) => work(n, details?.signal),
  });
  const model = scriptedModel(world, plan.replies, { onAbort: "honour" });
  const toolUseBehavior: ToolUseBehavior = () =>
    stop()
      ? { isFinalOutput: true, isInterrupted: undefined, finalOutput: "Stopped." }
      : { isFinalOutput: false, isInterrupted: undefined };
  return run(new Agent({ name: "worker", model, tools: [step], toolUseBehavior }), prompt, { signal });
}

export const openAiPolicies = policiesOn(agent);
