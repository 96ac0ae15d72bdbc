// The stop comes during a tool call. `invoke` rejects while the tool runs, and the thread keeps the call with no result.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { asksFor } from "./fake-model.mjs";

const stop = new AbortController();
let charging = false;
async function charge() {
  charging = true;
  stop.abort();
  await sleep(30_000, undefined, { ref: false });
  charging = false;
}
const { fetch, requests } = asksFor("charge");
const agent = createAgent({
  model: new ChatOpenAI({ model: "gpt-4.1", apiKey: "unused", configuration: { fetch } }),
  tools: [tool(charge, { name: "charge", schema: z.object({}) })],
  checkpointer: new MemorySaver(),
});
const thread = { configurable: { thread_id: "order-7" } };

await assert.rejects(agent.invoke({ messages: ["Charge."] }, { ...thread, signal: stop.signal }));
assert(charging);
console.log("The call rejected before its tool had ended.");

await agent.invoke({ messages: ["Go on."] }, thread);
assert.deepEqual(
  requests[1].messages.map(({ role }) => role),
  ["user", "assistant", "user"],
);
console.log("The next turn sent the tool call with no result.");
