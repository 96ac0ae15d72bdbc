import { openai } from "@ai-sdk/openai";
import * as ai6 from "ai";
import * as ai5020 from "ai-5.0.20";
import * as ai5021 from "ai-5.0.21";
import * as ai7 from "ai-7";
import type { World } from "stopcheck";
import { scriptedModel } from "stopcheck/ai";
import { type Agent, byToolName, noInput, type Task, type Turn, work } from "./agent.ts";

/** A tool is a plain object, and these fields are the same in versions 5 to 7. */
interface Tool {
  readonly inputSchema: typeof noInput;
  readonly execute: (input: unknown, context: { abortSignal?: AbortSignal }) => Promise<string>;
}

interface Settings {
  readonly prompt: string;
  readonly tools: Record<string, Tool>;
  readonly abortSignal: AbortSignal;
}

function settings(world: World, task: Task, { text, signal }: Turn): Settings {
  const tools = byToolName<Tool>((name) => ({
    inputSchema: noInput,
    execute: (_, { abortSignal }) => work(world, task, name, abortSignal),
  }));
  return { prompt: text, tools, abortSignal: signal };
}

function callbacks(world: World): { onAbort: () => void; onError: (event: { error: unknown }) => void } {
  // By default the SDK prints each error.
  return { onAbort: () => world.mark("onAbort"), onError: () => world.mark("onError") };
}

export const generateText7: Agent = (world, task) => (turn) =>
  ai7.generateText({ ...settings(world, task, turn), model: openai.chat("gpt-5"), stopWhen: ai7.stepCountIs(5) });

export const streamText7: Agent = (world, task) => async (turn) => {
  const options = { ...settings(world, task, turn), ...callbacks(world), stopWhen: ai7.stepCountIs(5) };
  for await (const _ of ai7.streamText({ ...options, model: openai.chat("gpt-5") }).stream);
};

export const generateText: Agent = (world, task) => {
  const model = scriptedModel(world, task.replies, task.model);
  return (turn) => ai6.generateText({ ...settings(world, task, turn), model, stopWhen: ai6.stepCountIs(5) });
};

export const streamText: Agent = (world, task) => {
  const model = scriptedModel(world, task.replies, task.model);
  const options = { ...callbacks(world), model, stopWhen: ai6.stepCountIs(5) };
  return async (turn) => {
    for await (const _ of ai6.streamText({ ...settings(world, task, turn), ...options }).fullStream);
  };
};

export const streamText5020: Agent = (world, task) => {
  const model = scriptedModel(world, task.replies, { ...task.model, specification: "v2" });
  const options = { ...callbacks(world), model, stopWhen: ai5020.stepCountIs(5) };
  return async (turn) => {
    for await (const _ of ai5020.streamText({ ...settings(world, task, turn), ...options }).fullStream);
  };
};

export const streamText5021: Agent = (world, task) => {
  const model = scriptedModel(world, task.replies, { ...task.model, specification: "v2" });
  const options = { ...callbacks(world), model, stopWhen: ai5021.stepCountIs(5) };
  return async (turn) => {
    for await (const _ of ai5021.streamText({ ...settings(world, task, turn), ...options }).fullStream);
  };
};
