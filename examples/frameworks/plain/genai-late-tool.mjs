// The stop comes during the first of two tools. Automatic function calling starts the second all the same.
import assert from "node:assert/strict";
import { GoogleGenAI } from "genai-3";
import { asksFor } from "./fake-model.mjs";

const stop = new AbortController();
const started = [];
const tools = ["charge", "email"].map((name) => ({
  tool: async () => ({ functionDeclarations: [{ name }] }),
  async callTool() {
    started.push({ name, aborted: stop.signal.aborted });
    await new Promise(setImmediate);
    stop.abort();
    return [{ functionResponse: { name, response: {} } }];
  },
}));
const { fetch } = asksFor("charge", "email");
const { models } = new GoogleGenAI({ apiKey: "unused", vertexai: false, httpOptions: { fetch } });
const config = { tools, abortSignal: stop.signal };
await assert.rejects(models.generateContent({ model: "gemini-3-flash", contents: "Charge.", config }), {
  name: "AbortError",
});

assert.deepEqual(started, [
  { name: "charge", aborted: false },
  { name: "email", aborted: true },
]);
console.log("@google/genai started the second tool after the abort.");
