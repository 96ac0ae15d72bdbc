// The stop comes during a tool call. The runner's messages then end with the call, and have no result for it.
import assert from "node:assert/strict";
import OpenAI6 from "openai";
import OpenAI7 from "openai-7.79.0";
import { asksFor } from "./fake-model.mjs";

for (const [version, OpenAI] of Object.entries({ 6: OpenAI6, 7: OpenAI7 })) {
  const stop = new AbortController();
  async function charge(_, runner) {
    stop.abort();
    runner.controller.signal.throwIfAborted();
  }
  const tools = [{ type: "function", function: { function: charge, parameters: {} } }];
  const runner = new OpenAI({ apiKey: "unused", fetch: asksFor("charge").fetch }).chat.completions.runTools(
    { model: "gpt-5", tools, messages: [{ role: "user", content: "Charge." }] },
    { signal: stop.signal },
  );
  await assert.rejects(runner.done(), OpenAI.APIUserAbortError);
  assert.equal(runner.messages.at(-1).tool_calls[0].id, "call_charge");
  console.log(`openai ${version} left a tool call with no result.`);
}
