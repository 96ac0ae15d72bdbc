// The stop comes during two tools. The stream ends as soon as one of them has, while the other is still at work.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as ai6 from "ai";
import * as ai7 from "ai-7";
import { z } from "zod";

const parts = [
  ...["charge", "email"].map((toolName) => ({ type: "tool-call", toolCallId: toolName, toolName, input: "{}" })),
  { type: "finish", finishReason: { unified: "tool-calls" }, usage: { inputTokens: {}, outputTokens: {} } },
];
const model = {
  specificationVersion: "v3",
  provider: "fake",
  doStream: async () => ({ stream: ReadableStream.from(parts) }),
};

for (const [version, { streamText }] of Object.entries({ 6: ai6, 7: ai7 })) {
  const stop = new AbortController();
  let charging = false;
  async function charge() {
    charging = true;
    await sleep(30_000, undefined, { ref: false });
    charging = false;
  }
  const tools = {
    charge: { inputSchema: z.object({}), execute: charge },
    email: { inputSchema: z.object({}), execute: () => sleep(1).then(() => stop.abort()) },
  };
  await streamText({ model, prompt: "Charge.", tools, abortSignal: stop.signal }).consumeStream();
  assert(charging);
  console.log(`The stream of ai ${version} ended before its tool had.`);
}
