// The stop comes after the model's reply, while Mastra awaits a hook. The tool starts all the same.
import assert from "node:assert/strict";
import { createOpenAI } from "@ai-sdk/openai";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { z } from "zod";
import { asksFor } from "./fake-model.mjs";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const stop = new AbortController();
const started = [];
const charge = createTool({
  id: "charge",
  description: "Charges the order.",
  inputSchema: z.object({}),
  onInputAvailable: async () => stop.abort(),
  execute: async (_, { abortSignal }) => started.push({ aborted: abortSignal.aborted }),
});
const model = createOpenAI({ apiKey: "unused", fetch: asksFor("charge").fetch }).chat("gpt-5");
const agent = new Agent({ id: "clerk", name: "clerk", instructions: "Help.", model, tools: { charge } });
await agent.generate("Charge.", { abortSignal: stop.signal });

assert.deepEqual(started, [{ aborted: true }]);
console.log("The agent started a tool after the abort.");
