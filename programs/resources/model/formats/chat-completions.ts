import type { z } from "zod";
import { withZod } from "../../../../checker/support/lazy.ts";
import type { HistoryFault } from "../../../../models/program-facts.ts";
import { content, type Entry, type Format, type Offer, onlyFields, type Turn, textEntries } from "./format.ts";
import { argumentsOf, CREATED, dataEvent, eventStream, halves, hasText, SERVER_ERROR } from "./reply.ts";

const schemas = withZod((z) => {
  const named = z.object({ name: z.string() });
  const tool = z.object({
    type: z.string().optional(),
    function: named.extend({ parameters: z.unknown().optional() }).optional(),
    custom: named.optional(),
  });
  const call = tool.extend({
    id: z.string(),
    function: named.extend({ arguments: z.unknown().optional() }).optional(),
  });
  const choice = tool.extend({ allowed_tools: z.object({ mode: z.string(), tools: z.array(tool) }).optional() });

  const body = z.object({
    model: z.string().optional(),
    messages: z.array(
      z.object({
        role: z.string(),
        content: content().nullish(),
        tool_calls: z.array(call).nullish(),
        tool_call_id: z.string().nullish(),
        refusal: z.unknown().optional(),
        audio: z.unknown().optional(),
        function_call: z.unknown().optional(),
      }),
    ),
    tools: z.array(tool).nullish(),
    tool_choice: z.union([z.string(), choice]).nullish(),
    parallel_tool_calls: z.boolean().nullish(),
    response_format: z
      .object({ type: z.string(), json_schema: z.object({ schema: z.unknown().optional() }).optional() })
      .nullish(),
    stream: z.boolean().nullish(),
    stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
    n: z.literal(1, "only one choice is simulated").nullish(),
    functions: z.null("this older form of tools is not simulated").optional(),
  });
  return { body, tool };
});
type Schemas = ReturnType<typeof schemas>;
type Body = z.infer<Schemas["body"]>;

const hasKnownFields = onlyFields(`model messages audio frequency_penalty function_call functions logit_bias logprobs
  max_completion_tokens max_tokens metadata modalities moderation n parallel_tool_calls prediction presence_penalty
  prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier seed
  service_tier stop store stream stream_options temperature tool_choice tools top_logprobs top_p user verbosity
  web_search_options`);
const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
const nameOf = (item: z.infer<Schemas["tool"]>): string => (item.function ?? item.custom)?.name ?? String(item.type);

function history({ messages }: Body): Entry[] {
  return messages.flatMap((message): Entry[] => {
    if (message.role === "tool") return [{ type: "result", id: message.tool_call_id ?? "" }];
    const calls = (message.tool_calls ?? []).map(
      (item): Entry => ({ type: "call", id: item.id, tool: nameOf(item), input: item.function?.arguments }),
    );
    return [...textEntries(message.role, message.content), ...calls];
  });
}

function faults({ messages }: Body): HistoryFault[] {
  return messages.flatMap(({ role, content: said, tool_calls, refusal, audio, function_call }, index) => {
    const id = `messages[${index}]`;
    if (tool_calls?.length === 0) return [{ id, text: `an empty list of tool calls in ${id}` }];
    const isEmpty = role === "assistant" && (said ?? tool_calls ?? refusal ?? audio ?? function_call ?? null) === null;
    return isEmpty ? [{ id, text: `neither content nor tool calls in ${id}` }] : [];
  });
}

function choiceOf(given: Body["tool_choice"]): Pick<Offer, "allowed" | "required"> {
  if (typeof given === "string" || !given)
    return { allowed: given === "none" ? [] : undefined, required: given === "required" || given === "any" };
  const { tools = [given], mode = "required" } = given.allowed_tools ?? {};
  return { allowed: tools.map(nameOf), required: mode === "required" };
}

function offer({ tools, tool_choice, parallel_tool_calls, response_format: format }: Body): Offer {
  return {
    tools: (tools ?? []).flatMap(({ function: own }) => (own ? [{ name: own.name, schema: own.parameters }] : [])),
    builtIn: (tools ?? []).filter((item) => !item.function).map(nameOf),
    ...choiceOf(tool_choice),
    parallel: parallel_tool_calls !== false,
    output: format?.type.startsWith("json") ? { schema: format.json_schema?.schema ?? { type: "object" } } : undefined,
  };
}

function respond(turn: Turn, { model = "model", stream, stream_options }: Body): Response {
  const { id, text, calls, ending } = turn;
  const head = { id: `chatcmpl-${id}`, created: CREATED, model };
  const finish_reason = ending === "cut-off" ? "length" : calls.length > 0 ? "tool_calls" : "stop";
  const message = { role: "assistant", content: hasText(turn) ? text : null, refusal: null };
  const tool_calls = calls.map((item, index) => ({
    id: item.id,
    type: "function",
    function: { name: item.tool, arguments: argumentsOf(turn, index) },
  }));
  if (!stream) {
    const whole = { ...message, annotations: [], ...(calls.length > 0 && { tool_calls }) };
    const choices = [{ index: 0, message: whole, logprobs: null, finish_reason }];
    return Response.json({ ...head, object: "chat.completion", choices, usage });
  }
  const chunk = (fields: object): string => dataEvent({ ...head, object: "chat.completion.chunk", ...fields });
  const delta = (change: object, reason: string | null = null): string =>
    chunk({ choices: [{ index: 0, delta: change, logprobs: null, finish_reason: reason }] });
  const pieces = tool_calls.flatMap((item, index) => [
    { tool_calls: [{ index, ...item, function: { name: item.function.name, arguments: "" } }] },
    ...halves(item.function.arguments).map((half) => ({ tool_calls: [{ index, function: { arguments: half } }] })),
  ]);
  const changes = [
    { ...message, content: message.content && "" },
    ...(hasText(turn) ? halves(text).map((half) => ({ content: half })) : []),
    ...pieces,
  ];
  const events = [
    ...changes.map((change) => delta(change)),
    delta({}, finish_reason),
    ...(stream_options?.include_usage ? [chunk({ choices: [], usage })] : []),
    "data: [DONE]\n\n",
  ];
  const error = { message: SERVER_ERROR, type: "server_error", param: null, code: null };
  return eventStream(events, changes.length - 1, ending === "failed" ? dataEvent({ error }) : undefined);
}

export const chatCompletions: Format<Body> = {
  name: "OpenAI's chat completions",
  resultsNext: true,
  body: () => schemas().body,
  fitsExactly: hasKnownFields,
  history,
  faults,
  offer,
  streams: ({ stream }) => stream === true,
  respond,
};
