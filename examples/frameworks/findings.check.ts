// Faults in released frameworks, each in the narrowest setting that shows it.
import { always, program, properties, type Suite, sometimes, suite } from "stopcheck";
import type { Agent, Task } from "./agents/agent.ts";
import { generateText, streamText, streamText5020, streamText5021 } from "./agents/ai.ts";
import { invoke, invokeAndResume } from "./agents/langgraph.ts";
import { callTool } from "./agents/mcp.ts";
import { run } from "./agents/openai-agents.ts";
import { modelLeftAlone, sinceAbort, watched } from "./watch.ts";

const oneCall = [{ tool: "charge" }, "Charged."];
const charges = sometimes("charges", ({ ledger }) => ledger.calls.some((call) => call.effects > 0));

/** Is a tool started after the abort, even though the model honours the signal? */
function lateTool(name: string, agent: Agent, verdict: "holds" | "violated"): Suite {
  const task: Task = { replies: oneCall, model: { onAbort: "honour" }, tools: { onAbort: "ignore" } };
  return suite({
    name,
    system: program({ provider: "local" }, (world) => agent(world, task)),
    properties: [properties["no-dispatch-after-cancel"], charges],
    expect: { "no-dispatch-after-cancel": verdict },
  });
}

/** What follows an abort during a tool call? See vercel/ai#8107. */
function abortDuringTool(name: string, agent: Agent, verdict: "holds" | "violated"): Suite {
  return suite({
    name,
    system: program({ provider: "local" }, (world) => watched(agent)(world, { replies: oneCall })),
    properties: [
      modelLeftAlone,
      always(
        "on-abort-called",
        ({ ledger, marks }) => !ledger.ended || (sinceAbort(marks)?.includes("onAbort") ?? true),
        {
          explain: () => "The run was aborted during a tool call, and ended without a call of onAbort.",
        },
      ),
      sometimes("aborts-during-tool", ({ marks }) => sinceAbort(marks) !== undefined),
    ],
    expect: { "model-left-alone": verdict, "on-abort-called": verdict },
  });
}

export default [
  lateTool("ai-6-generate-late-tool", generateText, "violated"),
  lateTool("ai-6-stream-late-tool", streamText, "violated"),
  lateTool("openai-agents-late-tool", run, "holds"),
  lateTool("langgraph-late-tool", invoke, "holds"),
  abortDuringTool("ai-5-0-20-abort-during-tool", streamText5020, "violated"),
  abortDuringTool("ai-5-0-21-abort-during-tool", streamText5021, "holds"),
  suite({
    name: "langgraph-resume-repeats-tool",
    system: program({ provider: "local" }, (world) =>
      invokeAndResume(world, { replies: [[{ tool: "charge" }, { tool: "email" }]], tools: { onAbort: "honour" } }),
    ),
    properties: [properties["no-duplicate-effects"]],
    expect: { "no-duplicate-effects": "violated" },
  }),
  suite({
    name: "mcp-effect-after-rejection",
    system: program({ provider: "local" }, (world) => callTool(world, { replies: [], tools: { onAbort: "honour" } })),
    properties: [
      always(
        "nothing-lands-after-abort",
        ({ ledger, marks }) =>
          !marks.includes("rejected on abort") || ledger.calls.every((call) => call.effectsAfterEnd === 0),
        {
          explain: () => "The client had rejected on the abort, yet the server's effect landed afterwards.",
        },
      ),
    ],
    expect: { "nothing-lands-after-abort": "violated" },
  }),
];
