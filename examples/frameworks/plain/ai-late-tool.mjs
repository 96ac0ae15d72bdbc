// The stop comes after the model's reply, while the SDK awaits a hook. The tool starts all the same.
import assert from "node:assert/strict";
import * as ai6 from "ai";
import * as ai7 from "ai-7";
import { z } from "zod";

const call = { type: "tool-call", toolCallId: "1", toolName: "charge", input: "{}" };
const end = { finishReason: { unified: "tool-calls" }, usage: { inputTokens: {}, outputTokens: {} } };
const model = {
  specificationVersion: "v3",
  provider: "fake",
  doGenerate: async () => ({ ...end, content: [call], warnings: [] }),
  doStream: async () => ({ stream: ReadableStream.from([call, { type: "finish", ...end }]) }),
};

for (const [name, run] of Object.entries({
  "ai 6 generateText": ai6.generateText,
  "ai 7 generateText": ai7.generateText,
  "ai 6 streamText": (options) => ai6.streamText(options).consumeStream(),
})) {
  const stop = new AbortController();
  const started = [];
  const charge = {
    inputSchema: z.object({}),
    onInputAvailable: async () => stop.abort(),
    execute: (_, { abortSignal }) => started.push({ aborted: abortSignal.aborted }),
  };
  await run({ model, prompt: "Charge.", tools: { charge }, abortSignal: stop.signal }).catch(() => {});
  await new Promise(setImmediate);
  assert.deepEqual(started, [{ aborted: true }], name);
  console.log(`${name} started a tool after the abort.`);
}
