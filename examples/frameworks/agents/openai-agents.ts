import { MemorySession, Agent as OpenAiAgent, run as runAgent, tool } from "@openai/agents";
import type { World } from "stopcheck";
import { scriptedModel } from "stopcheck/openai-agents";
import { type Agent, noInput, type Task, toolNames, work } from "./agent.ts";

function clerk(world: World, task: Task): OpenAiAgent {
  const tools = toolNames.map((name) =>
    tool({
      name,
      description: name,
      parameters: noInput,
      execute: (_input, _context, details) => work(world, task, name, details?.signal),
    }),
  );
  return new OpenAiAgent({ name: "clerk", model: scriptedModel(world, task.replies, task.model), tools });
}

const sessionFor = (task: Task): MemorySession | undefined => (task.remembers ? new MemorySession() : undefined);

export const run: Agent = (world, task) => {
  const [agent, session] = [clerk(world, task), sessionFor(task)];
  return ({ text, signal }) => runAgent(agent, text, { signal, session });
};

export const runStreamed: Agent = (world, task) => {
  const [agent, session] = [clerk(world, task), sessionFor(task)];
  return async ({ text, signal }) => {
    const result = await runAgent(agent, text, { signal, session, stream: true });
    for await (const _ of result);
    await result.completed;
  };
};
