// Embeddings and token counts. They depend only on their request, so they need no script.
import { blindSpot } from "../../../../checker/caveat.ts";
import { digest } from "../../../../checker/support/digest.ts";
import { memo } from "../../../../checker/support/memo.ts";
import type { Model } from "../../http/model-interface.ts";
import type { Port } from "../../port.ts";
import { fieldsIn, hasVendorSign, isAtVendor, isGiven, pathOf, takenForModel } from "../recognise.ts";
import { type Fields, fieldsOf } from "../records.ts";

interface Measure {
  readonly name: "embeddings" | "token count";
  /** Matches the end of the path. */
  readonly end: RegExp;
  /** The fields by which it is known without a vendor's host or an SDK's headers. */
  readonly fields: readonly string[];
  answer(fields: Fields): object;
}

const DIMENSIONS = 1536;
const MAX_DIMENSIONS = 8192;
/** The leading dimensions, which are all that a vector uses. */
const USED = 8;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);
const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);

const sizeOf = (asked: unknown): number =>
  typeof asked === "number" && asked >= 1 ? Math.min(Math.floor(asked), MAX_DIMENSIONS) : DIMENSIONS;

/** A vector of length 1 that is the same for the same input. */
function vectorOf(input: unknown, size: number): number[] {
  const weights = [...digest(JSON.stringify(input ?? "")).slice(0, Math.min(USED, size))].map(
    (digit) => Number.parseInt(digit, 36) + 1,
  );
  const length = Math.hypot(...weights);
  return Array.from({ length: size }, (_, index) => Math.fround((weights[index] ?? 0) / length));
}

function openAiEmbeddings({ model, input, dimensions, encoding_format }: Fields): object {
  // A list of numbers is one input, given as tokens.
  const inputs = typeof listOf(input)[0] === "number" ? [input] : listOf(input);
  const data = inputs.map((one, index) => {
    const vector = vectorOf(one, sizeOf(dimensions));
    const embedding =
      encoding_format === "base64" ? Buffer.from(new Float32Array(vector).buffer).toString("base64") : vector;
    return { object: "embedding", index, embedding };
  });
  return { object: "list", data, model, usage: { prompt_tokens: tokensIn(inputs), total_tokens: tokensIn(inputs) } };
}

function geminiEmbedding(request: unknown): object {
  const { content, outputDimensionality } = fieldsOf(request);
  return { values: vectorOf(fieldsOf(content).parts, sizeOf(outputDimensionality)) };
}

function vertexEmbeddings({ instances, parameters }: Fields): object {
  const size = sizeOf(fieldsOf(parameters).outputDimensionality);
  const embed = (one: unknown): object => ({
    embeddings: { values: vectorOf(one, size), statistics: { token_count: tokensIn(one ?? ""), truncated: false } },
  });
  return { predictions: listOf(instances).map(embed) };
}

const MEASURES: readonly Measure[] = [
  { name: "embeddings", end: /\/embeddings$/, fields: ["model", "input"], answer: openAiEmbeddings },
  {
    name: "embeddings",
    end: /:embedContent$/,
    fields: ["content"],
    answer: (fields) => ({ embedding: geminiEmbedding(fields) }),
  },
  {
    name: "embeddings",
    end: /:batchEmbedContents$/,
    fields: ["requests"],
    answer: ({ requests }) => ({ embeddings: listOf(requests).map(geminiEmbedding) }),
  },
  { name: "embeddings", end: /(?<=embedding[^/]*):predict$/, fields: ["instances"], answer: vertexEmbeddings },
  {
    name: "embeddings",
    end: /\/embedding-model$/,
    fields: ["model", "values"],
    answer: ({ values = [], dimensions }) => ({
      embeddings: listOf(values).map((one) => vectorOf(one, sizeOf(dimensions))),
      usage: { tokens: tokensIn(values) },
    }),
  },
  {
    name: "token count",
    end: /\/(messages\/count_tokens|count-tokens:rawPredict)$/,
    fields: ["model", "messages"],
    answer: (fields) => ({ input_tokens: tokensIn(fields) }),
  },
  {
    name: "token count",
    end: /\/responses\/input_tokens$/,
    fields: ["model"],
    answer: (fields) => ({ object: "response.input_tokens", input_tokens: tokensIn(fields) }),
  },
  { name: "token count", end: /:countTokens$/, fields: [], answer: (fields) => ({ totalTokens: tokensIn(fields) }) },
];

export const OTHER_REPLIES = blindSpot("model", "other replies of the model");

/** Answers the embeddings and token counts of one execution, unless they have a route. */
export function measuresOf(port: Port): Model["ask"] {
  /** The number of each request by its path and body, so that a retry is the same operation. */
  const numbers = new Map<string, number>();
  return (request, route) => {
    if (request.method !== "POST" || port.process.application.asFormat1) return undefined;
    const path = pathOf(request.url);
    const measure = MEASURES.find(({ end }) => end.test(path));
    const given = measure && fieldsIn(request.body, "");
    if (!measure || !given) return undefined;
    const fits = hasVendorSign(request) || measure.fields.every((name) => name in given);
    if (!fits || isGiven(route())) return undefined;
    if (!isAtVendor(request)) port.caveat(takenForModel(String(measure.end.exec(path)?.[0]), request.url.host));
    port.caveat(OTHER_REPLIES);
    const number = memo(numbers, `${path} ${request.body}`, () => numbers.size + 1);
    const respond = (): Response => Response.json(measure.answer(given));
    return { call: `model ${measure.name} ${number}`, isDispatch: true, ways: [], respond };
  };
}
