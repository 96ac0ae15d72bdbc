import type { z } from "zod";
import { withZod } from "../../../../checker/support/lazy.ts";
import type { HistoryFault } from "../../../../models/program-facts.ts";
import type { Fields } from "../records.ts";
import { type Context, type Entry, type Format, type Offer, onlyFields, type Turn, textEntries } from "./format.ts";
import { camelCased, toJsonSchema } from "./gemini-schema.ts";
import { dataEvent, eventStream, halves, hasText, isCutOff, SERVER_ERROR } from "./reply.ts";

const bodySchema = withZod((z) => {
  // Google's APIs take a field's name in snake case too, and a single item in place of a list.
  const message = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape, z.core.$loose>>> =>
    z.preprocess(camelCased, z.looseObject(shape));
  const list = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
    z.preprocess((value) => (Array.isArray(value) || value === undefined ? value : [value]), z.array(item));

  const anything = z.unknown().optional();
  const exchange = z.object({ id: z.string().nullish(), name: z.string(), args: anything }).optional();
  const parts = list(message({ text: z.string().optional(), functionCall: exchange, functionResponse: exchange }));
  const declaration = message({ name: z.string(), parameters: anything, parametersJsonSchema: anything });
  const calling = message({ mode: z.string().optional(), allowedFunctionNames: z.array(z.string()).optional() });

  return message({
    contents: list(message({ role: z.string().optional(), parts: parts.optional() })),
    systemInstruction: message({ parts }).nullish(),
    cachedContent: z.string().nullish(),
    tools: list(message({ functionDeclarations: list(declaration).optional() })).optional(),
    toolConfig: message({ functionCallingConfig: calling.optional() }).nullish(),
    generationConfig: message({
      responseMimeType: z.string().optional(),
      responseSchema: anything,
      thinkingConfig: message({ includeThoughts: z.boolean().nullish() }).nullish(),
      responseJsonSchema: anything,
      candidateCount: z.literal(1, "only one candidate is simulated").optional(),
    }).nullish(),
  });
});
type Body = z.infer<ReturnType<typeof bodySchema>>;

const hasKnownFields = onlyFields(`contents systemInstruction cachedContent tools toolConfig generationConfig
  safetySettings labels model modelArmorConfig serviceTier store`);
const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };
/** Gemini signs the first call of a reply, and clients send the signature back. */
const thoughtSignature = "c2lnbmF0dXJl";

/** IDs are optional here. A call or a result that has none goes by its tool's name. */
function history({ systemInstruction, contents }: Body): Entry[] {
  const entries = contents.flatMap(({ role = "user", parts: given = [] }) =>
    given.flatMap((part): Entry[] => {
      const { functionCall: call, functionResponse: result } = part;
      if (call) return [{ type: "call", id: call.id ?? call.name, tool: call.name, input: call.args }];
      if (result) return [{ type: "result", id: result.id ?? result.name }];
      const besideTools = given.some((other) => other.functionCall ?? other.functionResponse);
      return textEntries(role, [part], besideTools || role === "model");
    }),
  );
  return [...textEntries("system", systemInstruction?.parts), ...entries];
}

const modelOf = (url: URL): string => /([^/]+):\w+$/.exec(url.pathname)?.[1] ?? "model";

/** From Gemini 3 on, the first call of each reply since the user's last message needs its signature. Image models do not check. */
function unsigned({ contents }: Body, model: string): HistoryFault[] {
  if (!(Number(/^gemini-(\d+)/.exec(model)?.[1]) >= 3) || model.includes("image")) return [];
  let found: HistoryFault[] = [];
  let isFirst = true;
  for (const [index, { role, parts = [] }] of contents.entries()) {
    const call = parts.find((part) => part.functionCall);
    if (role !== "model") {
      isFirst = true;
      if (!parts.some((part) => part.functionResponse)) found = [];
    } else if (call && isFirst) {
      isFirst = false;
      const id = `contents[${index}]`;
      if (!call.thoughtSignature) found.push({ id, text: `a tool call without its thoughtSignature in ${id}` });
    }
  }
  return found;
}

function faults(body: Body, { url }: Context): HistoryFault[] {
  const hasResults = body.contents.map(({ parts = [] }) => parts.some((part) => part.functionResponse));
  const misshapen = body.contents.flatMap(({ parts = [] }, index) => {
    const id = `contents[${index}]`;
    if (parts.length === 0) return [{ id, text: `no parts in ${id}` }];
    const isSplit = hasResults[index] && hasResults[index - 1];
    return isSplit ? [{ id, text: `results of parallel calls in ${id}, apart from the others` }] : [];
  });
  return [...misshapen, ...unsigned(body, modelOf(url))];
}

function outputOf(config: Body["generationConfig"]): Offer["output"] {
  const schema = config?.responseJsonSchema ?? toJsonSchema(config?.responseSchema);
  if (schema !== undefined) return { schema, bare: config?.responseMimeType === "text/x.enum" };
  return config?.responseMimeType === "application/json" ? { schema: { type: "object" } } : undefined;
}

function offer({ tools = [], toolConfig, generationConfig, cachedContent }: Body): Offer {
  const { mode = "AUTO", allowedFunctionNames: names } = toolConfig?.functionCallingConfig ?? {};
  return {
    tools: tools
      .flatMap(({ functionDeclarations = [] }) => functionDeclarations)
      .map((one) => ({ name: one.name, schema: one.parametersJsonSchema ?? toJsonSchema(one.parameters) })),
    builtIn: [
      ...tools.flatMap((one) => Object.keys(one)).filter((kind) => kind !== "functionDeclarations"),
      ...(cachedContent ? ["the tools of cached content"] : []),
    ],
    allowed: mode.toUpperCase() === "NONE" ? [] : names?.length ? names : undefined,
    required: mode.toUpperCase() === "ANY",
    parallel: true,
    output: outputOf(generationConfig),
  };
}

const streams = (_: Body, { url }: Context): boolean => url.pathname.includes("streamGenerateContent");

function respond(turn: Turn, body: Body, context: Context): Response {
  const { id, text, calls, thinking, ending } = turn;
  const { url } = context;
  const finishReason = ending === "cut-off" ? "MAX_TOKENS" : "STOP";
  const reply = (given: readonly object[], last: boolean): object => ({
    candidates: [{ content: { role: "model", parts: given }, index: 0, ...(last && { finishReason }) }],
    usageMetadata,
    modelVersion: modelOf(url),
    responseId: id,
  });
  // Gemini sends a call whole or not at all, so the second chunk begins with the last call.
  const called = calls
    .filter((_, index) => !isCutOff(turn, index))
    .map((call, index) => ({
      functionCall: { id: call.id, name: call.tool, args: call.input },
      ...(index === 0 && { thoughtSignature }),
    }));
  const showsThoughts = thinking && body.generationConfig?.thinkingConfig?.includeThoughts;
  const partsWith = (texts: readonly string[]): object[] => [
    ...(showsThoughts ? [{ text: thinking, thought: true }] : []),
    ...(hasText(turn) || called.length === 0 ? texts.map((piece) => ({ text: piece })) : []),
    ...called,
  ];
  if (!streams(body, context)) return Response.json(reply(partsWith([text]), true));
  const replies = partsWith(halves(text)).map((part, index, all) => reply([part], index === all.length - 1));
  if (ending === "failed")
    replies.splice(-1, 1, { error: { code: 503, message: SERVER_ERROR, status: "UNAVAILABLE" } });
  return url.searchParams.get("alt") === "sse"
    ? eventStream(replies.map(dataEvent), replies.length - 1)
    : Response.json(replies);
}

export const gemini: Format<Body> = {
  name: "Gemini's generateContent",
  resultsByName: true,
  resultsNext: true,
  body: bodySchema,
  fitsExactly: (fields) => hasKnownFields(camelCased(fields) as Fields),
  history,
  faults,
  offer,
  streams,
  respond,
};
