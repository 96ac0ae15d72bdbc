// The stop comes while the application handles the model's reply. The runner starts the tool all the same.
import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { z } from "zod";
import { asksFor } from "./fake-model.mjs";

const stop = new AbortController();
const started = [];
const run = (_, { signal }) => String(started.push({ aborted: signal.aborted }));
const tools = [betaZodTool({ name: "charge", description: "", inputSchema: z.object({}), run })];
const runner = new Anthropic({ apiKey: "unused", fetch: asksFor("charge").fetch }).beta.messages.toolRunner(
  { model: "claude-opus-5", max_tokens: 100, tools, messages: [{ role: "user", content: "Charge." }] },
  { signal: stop.signal },
);
await assert.rejects(async () => {
  for await (const _ of runner) stop.abort();
}, Anthropic.APIUserAbortError);

assert.deepEqual(started, [{ aborted: true }]);
console.log("The tool runner started a tool whose signal had already aborted.");
