// Vercel's AI Gateway, which takes the AI SDK's own call options and answers with its own results.
import type { z } from "zod";
import { withZod } from "../../../../checker/support/lazy.ts";
import { type Context, content, type Entry, type Format, type Offer, type Turn, textEntries } from "./format.ts";
import { argumentsOf, dataEvent, eventStream, halves, hasText, SERVER_ERROR, type ServerEvent } from "./reply.ts";

const bodySchema = withZod((z) =>
  z.object({
    prompt: z.array(z.object({ role: z.string(), content: content() })),
    tools: z.array(z.object({ type: z.string(), name: z.string(), inputSchema: z.unknown().optional() })).nullish(),
    toolChoice: z.object({ type: z.string(), toolName: z.string().optional() }).nullish(),
    responseFormat: z.object({ type: z.string(), schema: z.unknown().optional() }).nullish(),
  }),
);
type Body = z.infer<ReturnType<typeof bodySchema>>;

/** The usage in version 2 of the AI SDK's model interface, and in the later ones. */
export const v2Usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
export const v3Usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

function history({ prompt }: Body): Entry[] {
  return prompt.flatMap(({ role, content: parts }) => {
    if (typeof parts === "string") return textEntries(role, parts);
    return parts.flatMap((part): Entry[] => {
      const id = String(part.toolCallId);
      if (part.type === "tool-result" && role === "tool") return [{ type: "result", id }];
      // A call that the vendor ran itself needs no result from the client.
      if (part.type !== "tool-call" || part.providerExecuted) return textEntries(role, [part]);
      return [{ type: "call", id, tool: String(part.toolName), input: part.input }];
    });
  });
}

function offer({ tools, toolChoice: choice, responseFormat: format }: Body): Offer {
  const all = tools ?? [];
  return {
    tools: all
      .filter(({ type }) => type === "function")
      .map(({ name, inputSchema }) => ({ name, schema: inputSchema })),
    builtIn: all.filter(({ type }) => type !== "function").map(({ name }) => name),
    allowed: choice?.type === "none" ? [] : choice?.toolName === undefined ? undefined : [choice.toolName],
    required: choice?.type === "required" || choice?.type === "tool",
    parallel: true,
    output: format?.type === "json" ? { schema: format.schema ?? { type: "object" } } : undefined,
  };
}

const streams = (_: Body, { headers }: Context): boolean => headers.get("ai-language-model-streaming") === "true";

function inPieces(kind: string, id: string, text: string, start: object = {}): ServerEvent[] {
  return [
    { type: `${kind}-start`, id, ...start },
    ...halves(text).map((delta) => ({ type: `${kind}-delta`, id, delta })),
    { type: `${kind}-end`, id },
  ];
}

function respond(turn: Turn, body: Body, context: Context): Response {
  const { id, text, thinking, calls, ending } = turn;
  const reason = ending === "cut-off" ? "length" : calls.length > 0 ? "tool-calls" : "stop";
  const end =
    context.headers.get("ai-language-model-specification-version") === "2"
      ? { finishReason: reason, usage: v2Usage }
      : { finishReason: { unified: reason, raw: reason }, usage: v3Usage };
  const said = [
    ...(thinking ? [{ type: "reasoning", text: thinking }] : []),
    ...(hasText(turn) ? [{ type: "text", text }] : []),
  ];
  const called = calls.map((call, index) => ({
    type: "tool-call",
    toolCallId: call.id,
    toolName: call.tool,
    input: argumentsOf(turn, index),
  }));
  if (!streams(body, context)) return Response.json({ content: [...said, ...called], ...end, warnings: [] });
  const events: ServerEvent[] = [
    { type: "stream-start", warnings: [] },
    ...said.flatMap((part) => inPieces(part.type, `${part.type}_${id}`, part.text)),
    ...called.flatMap((call) => [
      ...inPieces("tool-input", call.toolCallId, call.input, { toolName: call.toolName }),
      call,
    ]),
    { type: "finish", ...end },
  ];
  const error = { type: "internal_server_error", message: SERVER_ERROR };
  return eventStream(
    events.map(dataEvent),
    events.findLastIndex((event) => "delta" in event),
    ending === "failed" ? dataEvent({ type: "error", error }) : undefined,
  );
}

export const gateway: Format<Body> = {
  name: "Vercel's AI Gateway",
  body: bodySchema,
  // Only a request with the gateway's own header is read in this format.
  fitsExactly: () => true,
  history,
  offer,
  streams,
  respond,
};
