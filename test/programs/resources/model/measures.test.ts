// Embeddings and token counts, as each SDK reads them: openai, resources/embeddings.mjs and responses/input-tokens.mjs;
// @ai-sdk/google, src/google-embedding-model.ts; @ai-sdk/gateway, src/gateway-embedding-model.ts.
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { embed, embedMany } from "ai-7";
import OpenAI from "openai";
import { program } from "stopcheck";
import { expect, test } from "vitest";
import { plainRun } from "../../support.ts";
import { post } from "./requests.ts";

const values = ["a", "b", "a"];
const small = "text-embedding-3-small";
const google = "gemini-embedding-001";
const vectorsIn = ({ data }) => data.map(({ embedding }) => embedding);

async function answered(ask, options = { model: [] }) {
  const { marks, ledger } = await plainRun(program(options, async (world) => world.mark(JSON.stringify(await ask()))));
  expect(ledger.calls.map(({ effects }) => effects)).toEqual(ledger.calls.map(() => 0));
  return JSON.parse(marks[0]);
}

async function oneByOne(model) {
  const vectors = [];
  for (const value of values) vectors.push((await embed({ model, value })).embedding);
  return vectors;
}

test.each([
  ["openai", 1536, () => new OpenAI().embeddings.create({ model: small, input: values }).then(vectorsIn)],
  [
    "fetch",
    4,
    async () =>
      vectorsIn(
        await (await post("https://llm.example/embeddings", { model: small, input: values, dimensions: 4 })).json(),
      ),
  ],
  [
    "@google/genai",
    1536,
    async () =>
      (await new GoogleGenAI({}).models.embedContent({ model: google, contents: values })).embeddings.map(
        (one) => one.values,
      ),
  ],
  [
    "@google/genai on Vertex",
    1536,
    async () =>
      (
        await new GoogleGenAI({ vertexai: true, apiKey: "k" }).models.embedContent({ model: google, contents: values })
      ).embeddings.map((one) => one.values),
  ],
  ["@ai-sdk/google", 1536, () => oneByOne(createGoogleGenerativeAI().embedding(google))],
  [
    "Vercel's gateway",
    1536,
    async () => (await embedMany({ model: "openai/text-embedding-3-large", values })).embeddings,
  ],
])("%s gets a unit vector of %i for each input, with no effect", async (_, size, ask) => {
  const [a, b, again] = await answered(ask);
  expect(a).toHaveLength(size);
  expect(Math.hypot(...a)).toBeCloseTo(1);
  expect(again).toEqual(a);
  expect(b).not.toEqual(a);
});

test.each([
  ["openai", async (input) => (await new OpenAI().responses.inputTokens.count({ model: "m", input })).input_tokens],
  [
    "@anthropic-ai/sdk",
    async (content) =>
      (await new Anthropic().messages.countTokens({ model: "m", messages: [{ role: "user", content }] })).input_tokens,
  ],
  [
    "@google/genai",
    async (contents) => (await new GoogleGenAI({}).models.countTokens({ model: "m", contents })).totalTokens,
  ],
])("%s counts a token for four characters, even without the model option", async (_, count) => {
  expect(await answered(async () => (await count("a".repeat(41))) - (await count("a")), {})).toBe(10);
});
