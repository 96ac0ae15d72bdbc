import { program, properties, type Suite, suite } from "stopcheck";
import type { Agent } from "./agents/agent.ts";
import { generateText, streamText, streamText5020, streamText5021 } from "./agents/ai.ts";
import { invoke, invokeAndResume, invokeWithToolClass } from "./agents/langgraph.ts";
import { callTool } from "./agents/mcp.ts";
import { run, runStreamed } from "./agents/openai-agents.ts";
import { modelLeftAlone, watched } from "./watch.ts";

/** One line of the conformance table. */
export interface Row {
  /** The package as installed, which may be an alias. */
  readonly module: string;
  readonly entry: string;
  readonly suite: Suite;
}

const task = { replies: [[{ tool: "charge" }, { tool: "email" }], "Charged."] };

export const columns = [
  properties["no-dispatch-after-cancel"],
  modelLeftAlone,
  properties["no-orphans"],
  properties["no-duplicate-effects"],
  properties.settles,
];

function row(name: string, module: string, entry: string, agent: Agent, leftOut: readonly string[] = []): Row {
  // A local provider has no network or timeouts, so the steps are those of the framework and its tools.
  const system = program({ provider: "local" }, (world) => watched(agent)(world, task));
  const checked = columns.filter((property) => !leftOut.includes(property.name));
  return { module, entry, suite: suite({ name, system, properties: checked }) };
}

export const rows = [
  row("ai-6-generate", "ai", "`generateText`", generateText),
  row("ai-6-stream", "ai", "`streamText`", streamText),
  row("ai-5-0-21-stream", "ai-5.0.21", "`streamText`", streamText5021),
  row("ai-5-0-20-stream", "ai-5.0.20", "`streamText`", streamText5020),
  row("openai-agents-run", "@openai/agents", "`run`", run),
  row("openai-agents-stream", "@openai/agents", "`run`, streamed", runStreamed),
  row("langgraph-invoke", "@langchain/langgraph", "`invoke`, tools from `tool()`", invoke),
  row("langgraph-tool-class", "@langchain/langgraph", "`invoke`, tools from a class", invokeWithToolClass),
  // Going on after the cancel is what a resume is for.
  row("langgraph-resume", "@langchain/langgraph", "`invoke`, then resume from `MemorySaver`", invokeAndResume, [
    "no-dispatch-after-cancel",
    "model-left-alone",
  ]),
  row("mcp-call-tool", "@modelcontextprotocol/sdk", "`callTool`", callTool, ["model-left-alone"]),
];

export default rows.map((entry) => entry.suite);
