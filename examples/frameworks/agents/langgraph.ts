import { DynamicStructuredTool, type StructuredToolInterface, tool } from "@langchain/core/tools";
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent } from "langchain";
import type { World } from "stopcheck";
import { scriptedModel } from "stopcheck/langgraph";
import { type Agent, type Ask, noInput, type Task, type Turn, toolNames, work } from "./agent.ts";

interface Config {
  readonly configurable: { thread_id: string };
  readonly signal?: AbortSignal;
}

interface Graph {
  invoke(input: { messages: string[] } | null, config: Config): Promise<unknown>;
}

type Build = (world: World, task: Task, tools: StructuredToolInterface[]) => Graph;

const checkpointerFor = (task: Task): MemorySaver | undefined => (task.remembers ? new MemorySaver() : undefined);

/** The loop as LangGraph's own nodes make it. */
const stateGraph: Build = (world, task, tools) => {
  const model = scriptedModel(world, task.replies, task.model).bindTools(tools);
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }, config) => ({ messages: [await model.invoke(messages, config)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer: checkpointerFor(task) });
};

const langChainAgent: Build = (world, task, tools) =>
  createAgent({ model: scriptedModel(world, task.replies, task.model), tools, checkpointer: checkpointerFor(task) });

const toolsOf = (world: World, task: Task): StructuredToolInterface[] =>
  toolNames.map((name) => tool((_input, { signal }) => work(world, task, name, signal), { name, schema: noInput }));

const configOf = ({ thread }: Turn): Config => ({ configurable: { thread_id: thread } });

function asking(graph: Graph): Ask {
  return (turn) => graph.invoke({ messages: [turn.text] }, { ...configOf(turn), signal: turn.signal });
}

export const invoke: Agent = (world, task) => asking(stateGraph(world, task, toolsOf(world, task)));

export const invokeAgent: Agent = (world, task) => asking(langChainAgent(world, task, toolsOf(world, task)));

/** The same with tools that are made from a class, and so lack the check of the signal that `tool()` adds. */
export const invokeWithToolClass: Agent = (world, task) => {
  const tools = toolNames.map(
    (name) =>
      new DynamicStructuredTool({
        name,
        description: name,
        schema: noInput,
        func: (_input, _run, config) => work(world, task, name, config?.signal),
      }),
  );
  return asking(stateGraph(world, task, tools));
};

/** Resumes from the last checkpoint after an abort. If the model has not been asked yet, there may be no checkpoint. */
export const invokeAndResume: Agent = (world, task) => {
  let asked = false;
  const onRequest = (): void => {
    asked = true;
    task.model?.onRequest?.();
  };
  const resumable = { ...task, remembers: true, model: { ...task.model, onRequest } };
  const graph = stateGraph(world, resumable, toolsOf(world, task));
  return async (turn) => {
    try {
      await asking(graph)(turn);
    } catch (error) {
      if (!turn.signal.aborted || !asked) throw error;
      await graph.invoke(null, configOf(turn));
    }
  };
};
