// Each request that succeeds leaves a listener on the caller's signal. Google's ADK sends its requests with version 2.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { mock } from "node:test";
import * as genai2 from "@google/genai";
import * as genai3 from "genai-3";
import { asksFor } from "./fake-model.mjs";

const replaced = mock.method(globalThis, "fetch", asksFor().fetch);
for (const [version, { GoogleGenAI }] of Object.entries({ 2: genai2, 3: genai3 })) {
  const { signal } = new AbortController();
  const { models } = new GoogleGenAI({ apiKey: "unused", vertexai: false });
  for (const contents of ["One.", "Two.", "Three."])
    await models.generateContent({ model: "gemini-3-flash", contents, config: { abortSignal: signal } });
  assert.equal(getEventListeners(signal, "abort").length, 3);
  console.log(`@google/genai ${version} left three listeners after three requests.`);
}
replaced.mock.restore();
