// The findings that need a narrower program, or another property, than the conformance table has.
import { always, programProperties, properties, type Suite } from "stopcheck";
import { runAsync } from "./agents/adk.ts";
import type { Task } from "./agents/agent.ts";
import { generateText, streamText, streamText5020 } from "./agents/ai.ts";
import { invoke, invokeAndResume } from "./agents/langgraph.ts";
import { startWorkflow } from "./agents/mastra.ts";
import { callTool } from "./agents/mcp.ts";
import { create6, runToolsUnparsed7 } from "./agents/openai.ts";
import { oneTurn, type Scenario, type Subject, suiteOf } from "./scenarios.ts";
import { modelLeftAlone, sinceAbort, watched } from "./watch.ts";

/** What is asked of an agent, and the properties that it then breaks. */
type Fault = Pick<Scenario, "task" | "options" | "properties">;

function finding(name: string, subject: Subject, fault: Fault): Suite {
  const expect = Object.fromEntries(fault.properties.map((property) => [property.name, "violated" as const]));
  return { ...suiteOf(name, subject, { ...fault, suffix: "", body: oneTurn }), expect };
}

const oneCall: Task["replies"] = [{ tool: "charge" }, "Charged."];
const twoCalls: Task["replies"] = [[{ tool: "charge" }, { tool: "email" }]];

/** A tool starts after the abort, even though the model honours the signal. */
const lateTool: Fault = {
  task: { replies: oneCall, model: { onAbort: "honour" }, tools: { onAbort: "ignore" } },
  properties: [properties["no-dispatch-after-cancel"]],
};

/** A listener stays on a signal that never aborts. */
const listener: Fault = {
  task: { replies: ["Hello."] },
  options: { cancel: false },
  properties: [programProperties["no-leaks"]],
};

const abortUnnoticed: Fault = {
  task: { replies: oneCall },
  properties: [
    modelLeftAlone,
    always(
      "on-abort-called",
      ({ ledger, marks }) => !ledger.ended || (sinceAbort(marks)?.includes("onAbort") ?? true),
      {
        explain: () => "The run was aborted during a tool call, and ended without a call of onAbort.",
      },
    ),
  ],
};

const secondTool: Fault = {
  task: { replies: twoCalls, tools: { onAbort: "ignore" } },
  properties: [
    always(
      "no-further-tool",
      ({ ledger, marks }) =>
        sinceAbort(marks) === undefined || ledger.calls.every((call) => call.dispatchesAfterCancel === 0),
      { explain: () => "The run was aborted during one tool, and the next was started all the same." },
    ),
  ],
};

const retryAfterCancel: Fault = {
  task: { replies: [] },
  properties: [
    always(
      "no-retry-after-cancel",
      ({ ledger }) => ledger.calls.every((call) => [0, call.dispatches].includes(call.dispatchesAfterCancel)),
      { explain: () => "The step's first attempt began before the cancel, and another began after it." },
    ),
  ],
};

const repeatedTool: Fault = {
  task: { replies: twoCalls, tools: { onAbort: "honour" } },
  properties: [properties["no-duplicate-effects"]],
};

const effectAfterRejection: Fault = {
  task: { replies: [], tools: { onAbort: "honour" } },
  properties: [
    always(
      "nothing-lands-after-abort",
      ({ ledger, marks }) =>
        !marks.includes("rejected on abort") || ledger.calls.every((call) => call.effectsAfterEnd === 0),
      { explain: () => "The client had rejected on the abort, yet the server's effect landed afterwards." },
    ),
  ],
};

export default [
  finding("adk-second-tool", { agent: watched(runAsync), wire: true }, secondTool),
  finding("ai-6-generate-late-tool", { agent: generateText }, lateTool),
  finding("ai-6-stream-late-tool", { agent: streamText }, lateTool),
  finding("ai-5-0-20-abort-during-tool", { agent: watched(streamText5020) }, abortUnnoticed),
  finding("langgraph-listener", { agent: invoke }, listener),
  finding("langgraph-resume-repeats-tool", { agent: invokeAndResume }, repeatedTool),
  finding("mastra-step-retried", { agent: startWorkflow }, retryAfterCancel),
  finding("mcp-effect-after-rejection", { agent: callTool }, effectAfterRejection),
  finding("openai-6-listener", { agent: create6, wire: true }, listener),
  finding("openai-7-unparsed-late-tool", { agent: runToolsUnparsed7, wire: true }, lateTool),
];
