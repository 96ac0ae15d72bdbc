import { tool as langChainTool, StructuredTool } from "@langchain/core/tools";
import { Agent, tool as openAiTool, run } from "@openai/agents";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { createAgent } from "langchain";
import { z } from "zod";
import * as ai from "../../../programs/adapters/ai.ts";
import * as langGraph from "../../../programs/adapters/langgraph.ts";
import * as openAi from "../../../programs/adapters/openai-agents.ts";

const schema = z.object({ order: z.number().default(0) });

function aiSettings(world, { model, body, track }) {
  const charge = tool({
    inputSchema: schema,
    execute: (input, { abortSignal, toolCallId }) => body(input, abortSignal, toolCallId),
  });
  const tools = track ? ai.trackTools(world, { charge }, track) : { charge };
  return { model, tools, prompt: "Go.", stopWhen: stepCountIs(5), abortSignal: world.signal };
}

function openAiAgent(world, { model, body, track }) {
  const charge = openAiTool({
    name: "charge",
    description: "",
    parameters: z.object({ order: z.number() }),
    execute: (input, _, details) => body(input, details.signal, details.toolCall.callId),
  });
  return new Agent({ name: "clerk", model, tools: track ? openAi.trackTools(world, [charge], track) : [charge] });
}

async function runGraph(world, { model, track }, charge) {
  const graph = createAgent({
    model,
    tools: track ? langGraph.trackTools(world, [charge], track) : [charge],
  });
  return (await graph.invoke({ messages: ["Go."] }, { signal: world.signal })).messages.at(-1).content;
}

/** Each runs one conversation with a `charge` tool whose code is `body(input, signal, callId)`, to its final text. */
export const frameworks = [
  {
    name: "ai generateText",
    adapter: ai,
    run: async (world, setup) => (await generateText(aiSettings(world, setup))).text,
  },
  {
    name: "ai streamText",
    adapter: ai,
    async run(world, setup) {
      let text = "";
      for await (const delta of streamText({ ...aiSettings(world, setup), onError() {} }).textStream) text += delta;
      return text;
    },
  },
  {
    name: "OpenAI Agents",
    adapter: openAi,
    run: async (world, setup) => (await run(openAiAgent(world, setup), "Go.", { signal: world.signal })).finalOutput,
  },
  {
    name: "OpenAI Agents, streamed",
    adapter: openAi,
    async run(world, setup) {
      const result = await run(openAiAgent(world, setup), "Go.", { signal: world.signal, stream: true });
      let text = "";
      for await (const event of result) text += event.data?.delta ?? "";
      return text;
    },
  },
  {
    name: "LangGraph",
    adapter: langGraph,
    run(world, setup) {
      const body = (input, config) => setup.body(input, config.signal, config.toolCall.id);
      return runGraph(world, setup, langChainTool(body, { name: "charge", schema }));
    },
  },
  {
    name: "LangGraph, with a tool class",
    adapter: langGraph,
    run(world, setup) {
      class Charge extends StructuredTool {
        name = "charge";
        description = "";
        schema = schema;
        #body = setup.body;
        _call(input, _, config) {
          return this.#body(input, config.signal, config.toolCall.id);
        }
      }
      return runGraph(world, setup, new Charge());
    },
  },
];
