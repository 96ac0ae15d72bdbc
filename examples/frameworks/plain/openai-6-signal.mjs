// Version 6 leaves a listener on the signal after a request, and sits out its back-off after a stop. 7 does neither.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import OpenAI6 from "openai";
import OpenAI7 from "openai-7.79.0";
import { asksFor } from "./fake-model.mjs";

const request = { model: "gpt-5", messages: [{ role: "user", content: "Hello." }] };
const ask = (OpenAI, fetch, signal) =>
  new OpenAI({ apiKey: "unused", fetch }).chat.completions.create(request, { signal });

async function listenersLeft(OpenAI) {
  const { signal } = new AbortController();
  await ask(OpenAI, asksFor().fetch, signal);
  return getEventListeners(signal, "abort").length;
}

async function sitsOut(OpenAI, milliseconds) {
  const stop = new AbortController();
  async function limited() {
    setTimeout(() => stop.abort(), 10);
    return Response.json({}, { status: 429, headers: { "retry-after-ms": String(milliseconds) } });
  }
  const start = performance.now();
  await assert.rejects(ask(OpenAI, limited, stop.signal), OpenAI.APIUserAbortError);
  return performance.now() - start > milliseconds - 10;
}

assert.deepEqual([await listenersLeft(OpenAI6), await listenersLeft(OpenAI7)], [1, 0]);
assert.deepEqual([await sitsOut(OpenAI6, 300), await sitsOut(OpenAI7, 30_000)], [true, false]);
console.log("openai 6 left a listener, and went on waiting for its retry after the abort.");
