// The stop comes during a tool call. 5.0.20 asks the model again and never calls onAbort. 5.0.21 does the opposite.
import assert from "node:assert/strict";
import * as faulty from "ai-5.0.20";
import * as repaired from "ai-5.0.21";
import { z } from "zod";

const parts = [
  { type: "tool-call", toolCallId: "1", toolName: "charge", input: "{}" },
  { type: "finish", finishReason: "tool-calls", usage: {} },
];

async function afterAbort({ streamText, stepCountIs }) {
  const stop = new AbortController();
  const events = [];
  async function doStream({ abortSignal }) {
    if (abortSignal.aborted) events.push("model asked");
    return { stream: ReadableStream.from(abortSignal.aborted ? [] : parts) };
  }
  async function execute(_, { abortSignal }) {
    await new Promise(setImmediate);
    stop.abort();
    abortSignal.throwIfAborted();
  }
  await streamText({
    model: { specificationVersion: "v2", doStream },
    prompt: "Charge.",
    tools: { charge: { inputSchema: z.object({}), execute } },
    stopWhen: stepCountIs(5),
    abortSignal: stop.signal,
    onAbort: () => events.push("onAbort"),
  }).consumeStream();
  return events;
}

assert.deepEqual(await afterAbort(faulty), ["model asked"]);
assert.deepEqual(await afterAbort(repaired), ["onAbort"]);
console.log("ai 5.0.20 asked the model after the abort, and did not call onAbort.");
