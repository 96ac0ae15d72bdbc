import * as ai6 from "ai";
import * as ai5020 from "ai-5.0.20";
import * as ai5021 from "ai-5.0.21";
import type { World } from "stopcheck";
import { scriptedModel, trackCall } from "stopcheck/ai";
import { type Agent, noInput, prompt, type Task, toolNames } from "./agent.ts";

/** A tool is a plain object, and these fields are the same in versions 5 and 6. */
interface Tool {
  readonly inputSchema: typeof noInput;
  readonly execute: (input: unknown, context: { abortSignal?: AbortSignal }) => Promise<string>;
}

function settings(world: World, task: Task): { prompt: string; tools: Record<string, Tool>; abortSignal: AbortSignal } {
  const tool = (name: string): Tool => ({
    inputSchema: noInput,
    execute: (_, { abortSignal }) => trackCall(world, name, { ...task.tools, signal: abortSignal }),
  });
  return { prompt, tools: Object.fromEntries(toolNames.map((name) => [name, tool(name)])), abortSignal: world.signal };
}

export const generateText: Agent = async (world, task) => {
  const model = scriptedModel(world, task.replies, task.model);
  await ai6.generateText({ ...settings(world, task), model, stopWhen: ai6.stepCountIs(5) });
};

function callbacks(world: World): { onAbort: () => void; onError: (event: { error: unknown }) => void } {
  // By default the SDK prints each error.
  return { onAbort: () => world.mark("onAbort"), onError: () => world.mark("onError") };
}

export const streamText: Agent = async (world, task) => {
  const model = scriptedModel(world, task.replies, task.model);
  const options = { ...settings(world, task), ...callbacks(world), model, stopWhen: ai6.stepCountIs(5) };
  for await (const _ of ai6.streamText(options).fullStream);
};

export const streamText5020: Agent = async (world, task) => {
  const model = scriptedModel(world, task.replies, { ...task.model, specification: "v2" });
  const options = { ...settings(world, task), ...callbacks(world), model, stopWhen: ai5020.stepCountIs(5) };
  for await (const _ of ai5020.streamText(options).fullStream);
};

export const streamText5021: Agent = async (world, task) => {
  const model = scriptedModel(world, task.replies, { ...task.model, specification: "v2" });
  const options = { ...settings(world, task), ...callbacks(world), model, stopWhen: ai5021.stepCountIs(5) };
  for await (const _ of ai5021.streamText(options).fullStream);
};
