import type { Suite } from "stopcheck";
import { runAsync } from "./agents/adk.ts";
import { generateText, generateText7, streamText, streamText7, streamText5020, streamText5021 } from "./agents/ai.ts";
import { toolRunner } from "./agents/anthropic.ts";
import { generateContent } from "./agents/genai.ts";
import { invoke, invokeAgent, invokeAndResume, invokeWithToolClass } from "./agents/langgraph.ts";
import { generate, startWorkflow, stream } from "./agents/mastra.ts";
import { callTool, callTool2 } from "./agents/mcp.ts";
import { runTools6, runTools7 } from "./agents/openai.ts";
import { run, runStreamed } from "./agents/openai-agents.ts";
import { type Subject, scenarios, suiteOf } from "./scenarios.ts";

/** One line of the conformance table. */
export interface Row {
  readonly name: string;
  /** The package as installed, which may be an alias. */
  readonly module: string;
  readonly entry: string;
  readonly suites: readonly Suite[];
}

export const columns = scenarios.flatMap(({ properties }) => properties.map(({ name }) => name));

function row(name: string, module: string, entry: string, subject: Subject, leftOut: readonly string[] = []): Row {
  const suites = scenarios.flatMap((scenario) => {
    const properties = scenario.properties.filter((property) => !leftOut.includes(property.name));
    return properties.length === 0 ? [] : [suiteOf(name, subject, { ...scenario, properties })];
  });
  return { name, module, entry, suites };
}

const noHistory = ["valid-history"];
const noModel = ["model-left-alone", "valid-history"];
// Going on after the cancel is what a resume is for.
const goesOn = [
  "no-dispatch-after-cancel",
  "model-left-alone",
  "stops-promptly",
  "no-leaks",
  "valid-history",
  "spares-other-runs",
];

export const rows = [
  row("ai-7-generate", "ai-7", "`generateText`", { agent: generateText7, wire: true }, noHistory),
  row("ai-7-stream", "ai-7", "`streamText`", { agent: streamText7, wire: true }, noHistory),
  row("ai-6-generate", "ai", "`generateText`", { agent: generateText }, noHistory),
  row("ai-6-stream", "ai", "`streamText`", { agent: streamText }, noHistory),
  row("ai-5-0-21-stream", "ai-5.0.21", "`streamText`", { agent: streamText5021 }, noHistory),
  row("ai-5-0-20-stream", "ai-5.0.20", "`streamText`", { agent: streamText5020 }, noHistory),
  row("anthropic-tool-runner", "@anthropic-ai/sdk", "`toolRunner`", { agent: toolRunner, wire: true }),
  row("adk-run", "@google/adk", "`runAsync`", { agent: runAsync, wire: true }),
  row("genai-generate", "genai-3", "`generateContent`", { agent: generateContent, wire: true }, noHistory),
  row("langchain-agent", "langchain", "`createAgent`", { agent: invokeAgent }),
  row("langgraph-invoke", "@langchain/langgraph", "`ToolNode`, tools from `tool()`", { agent: invoke }),
  row("langgraph-tool-class", "@langchain/langgraph", "`ToolNode`, tools from a class", { agent: invokeWithToolClass }),
  row("langgraph-resume", "@langchain/langgraph", "`ToolNode`, then a resume", { agent: invokeAndResume }, goesOn),
  row("mastra-generate", "@mastra/core", "`generate`", { agent: generate, wire: true }),
  row("mastra-stream", "@mastra/core", "`stream`", { agent: stream, wire: true }),
  row("mastra-workflow", "@mastra/core", "a workflow's `start`", { agent: startWorkflow }, noModel),
  row("mcp-2-call-tool", "@modelcontextprotocol/client", "`callTool`", { agent: callTool2 }, noModel),
  row("mcp-call-tool", "@modelcontextprotocol/sdk", "`callTool`", { agent: callTool }, noModel),
  row("openai-7-run-tools", "openai-7.79.0", "`runTools`", { agent: runTools7, wire: true }),
  row("openai-6-run-tools", "openai", "`runTools`", { agent: runTools6, wire: true }),
  row("openai-agents-run", "@openai/agents", "`run`", { agent: run }),
  row("openai-agents-stream", "@openai/agents", "`run`, streamed", { agent: runStreamed }),
];

export default rows.flatMap(({ suites }) => suites);
