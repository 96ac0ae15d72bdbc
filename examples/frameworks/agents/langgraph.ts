import { DynamicStructuredTool, tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import type { World } from "stopcheck";
import { scriptedModel, trackCall } from "stopcheck/langgraph";
import { type Agent, noInput, prompt, type Task, toolNames } from "./agent.ts";

const input = { messages: [{ role: "user", content: prompt }] };

function parts(world: World, task: Task): Pick<Parameters<typeof createReactAgent>[0], "llm" | "tools"> {
  const tools = toolNames.map((name) =>
    tool((_input, { signal }) => trackCall(world, name, { ...task.tools, signal }), { name, schema: noInput }),
  );
  return { llm: scriptedModel(world, task.replies, task.model), tools };
}

export const invoke: Agent = async (world, task) => {
  await createReactAgent(parts(world, task)).invoke(input, { signal: world.signal });
};

/** The same with tools that are made from a class, and so lack the check of the signal that `tool()` adds. */
export const invokeWithToolClass: Agent = async (world, task) => {
  const tools = toolNames.map(
    (name) =>
      new DynamicStructuredTool({
        name,
        description: name,
        schema: noInput,
        func: (_input, _run, config) => trackCall(world, name, { ...task.tools, signal: config?.signal }),
      }),
  );
  await createReactAgent({ ...parts(world, task), tools }).invoke(input, { signal: world.signal });
};

/** Resumes from the last checkpoint after an abort. If the model has not been asked yet, there may be no checkpoint. */
export const invokeAndResume: Agent = async (world, task) => {
  let asked = false;
  const onRequest = (): void => {
    asked = true;
    task.model?.onRequest?.();
  };
  const agent = parts(world, { ...task, model: { ...task.model, onRequest } });
  const graph = createReactAgent({ ...agent, checkpointer: new MemorySaver() });
  const thread = { configurable: { thread_id: "order-7" } };
  try {
    await graph.invoke(input, { ...thread, signal: world.signal });
  } catch (error) {
    if (!world.signal.aborted || !asked) throw error;
    await graph.invoke(null, thread);
  }
};
