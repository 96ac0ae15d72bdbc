// The stop comes during the wait before a retry. The client sits the wait out.
import assert from "node:assert/strict";
import { GoogleGenAI } from "genai-3";

const stop = new AbortController();
async function fetch(_, { signal }) {
  signal.throwIfAborted();
  setTimeout(() => stop.abort(), 10);
  return Response.json({}, { status: 429 });
}
const httpOptions = { fetch, retryOptions: { attempts: 2, initialDelay: 0.3, jitter: 0 } };
const { models } = new GoogleGenAI({ apiKey: "unused", vertexai: false, httpOptions });
const start = performance.now();
const config = { abortSignal: stop.signal };
await assert.rejects(models.generateContent({ model: "gemini-3-flash", contents: "Hello.", config }), {
  name: "AbortError",
});

assert(performance.now() - start > 290);
console.log("@google/genai went on waiting for its retry after the abort.");
