import { Agent as OpenAiAgent, run as runAgent, tool } from "@openai/agents";
import type { World } from "stopcheck";
import { scriptedModel, trackCall } from "stopcheck/openai-agents";
import { type Agent, noInput, prompt, type Task, toolNames } from "./agent.ts";

function clerk(world: World, task: Task): OpenAiAgent {
  const tools = toolNames.map((name) =>
    tool({
      name,
      description: name,
      parameters: noInput,
      execute: (_input, _context, details) => trackCall(world, name, { ...task.tools, signal: details?.signal }),
    }),
  );
  return new OpenAiAgent({ name: "clerk", model: scriptedModel(world, task.replies, task.model), tools });
}

export const run: Agent = async (world, task) => {
  await runAgent(clerk(world, task), prompt, { signal: world.signal });
};

export const runStreamed: Agent = async (world, task) => {
  const result = await runAgent(clerk(world, task), prompt, { signal: world.signal, stream: true });
  for await (const _ of result);
  await result.completed;
};
