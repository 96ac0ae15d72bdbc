import { openai } from "@ai-sdk/openai";
import { Agent as MastraAgent } from "@mastra/core/agent";
import { noopLogger } from "@mastra/core/logger";
import { MockMemory } from "@mastra/core/memory";
import { createTool } from "@mastra/core/tools";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import type { World } from "stopcheck";
import { z } from "zod";
import { type Agent, byToolName, noInput, type Task, type Turn, work } from "./agent.ts";

// Mastra reads this each time that it is about to report its usage.
process.env.MASTRA_TELEMETRY_DISABLED = "1";

function clerk(world: World, task: Task): MastraAgent {
  const tools = byToolName((id) =>
    createTool({
      id,
      description: id,
      inputSchema: noInput,
      execute: (_input, { abortSignal }) => work(world, task, id, abortSignal),
    }),
  );
  const memory = task.remembers ? new MockMemory() : undefined;
  const agent = new MastraAgent({
    id: "clerk",
    name: "clerk",
    instructions: "Help.",
    model: openai.chat("gpt-5"),
    tools,
    memory,
  });
  agent.__setLogger(noopLogger);
  return agent;
}

function options(
  task: Task,
  { thread, signal }: Turn,
): { abortSignal: AbortSignal; memory?: { thread: string; resource: string } } {
  return { abortSignal: signal, memory: task.remembers ? { thread, resource: "customer" } : undefined };
}

export const generate: Agent = (world, task) => {
  const agent = clerk(world, task);
  return (turn) => agent.generate(turn.text, options(task, turn));
};

export const stream: Agent = (world, task) => {
  const agent = clerk(world, task);
  return async (turn) => {
    for await (const _ of (await agent.stream(turn.text, options(task, turn))).fullStream);
  };
};

/** A workflow has no model. Its one step is retried once, after a second. It takes no signal, so an abort calls `cancel`. */
export const startWorkflow: Agent = (world, task) => {
  const schemas = { inputSchema: noInput, outputSchema: z.string() };
  const charge = createStep({
    id: "charge",
    ...schemas,
    execute: ({ abortSignal }) => work(world, task, "charge", abortSignal),
  });
  const workflow = createWorkflow({ id: "checkout", ...schemas, retryConfig: { attempts: 1, delay: 1000 } })
    .then(charge)
    .commit();
  workflow.__setLogger(noopLogger);
  return async ({ signal }) => {
    const run = await workflow.createRun();
    signal.throwIfAborted();
    const cancel = (): Promise<void> => run.cancel();
    signal.addEventListener("abort", cancel);
    await run.start({ inputData: {} }).finally(() => signal.removeEventListener("abort", cancel));
  };
};
