import type { z } from "zod";
import { withZod } from "../../../../checker/support/lazy.ts";
import { type Fields, isRecord } from "../records.ts";
import { type Context, type Entry, type Format, type Offer, onlyFields, type Turn, textEntries } from "./format.ts";
import { argumentsOf, CREATED, hasText, isCutOff } from "./reply.ts";
import { failed, type Output, type ResponseObject, streamOf, unfinished } from "./response-events.ts";
import { entriesOf, faultsOfItems, item, type Kept, keep, type Stored, threadOf } from "./response-items.ts";

const schemas = withZod((z) => {
  const plainTool = z.looseObject({
    type: z.string(),
    name: z.string().optional(),
    parameters: z.unknown().optional(),
  });
  /** A namespace holds tools, and so does a choice among allowed tools. */
  const tool = plainTool.extend({ tools: z.array(plainTool).optional(), mode: z.string().optional() });

  const body = z.object({
    model: z.string().optional(),
    input: z.union([z.string(), z.array(item())]).optional(),
    instructions: z.string().nullish(),
    prompt: z.object({ id: z.string() }).nullish(),
    previous_response_id: z.string().nullish(),
    conversation: z.union([z.string(), z.object({ id: z.string() }).transform(({ id }) => id)]).nullish(),
    tools: z.array(tool).nullish(),
    tool_choice: z.union([z.string(), tool]).nullish(),
    parallel_tool_calls: z.boolean().nullish(),
    text: z.looseObject({ format: z.looseObject({ type: z.string() }).nullish() }).nullish(),
    reasoning: z.object({ effort: z.string().nullish() }).nullish(),
    background: z.boolean().nullish(),
    store: z.boolean().nullish(),
    stream: z.boolean().nullish(),
  });
  return { body, plainTool };
});
type Schemas = ReturnType<typeof schemas>;
type Body = z.infer<Schemas["body"]>;
type Tool = z.infer<Schemas["plainTool"]> & { readonly namespace?: string };

const hasKnownFields = onlyFields(`model input background context_management conversation include instructions
  max_output_tokens max_tool_calls metadata moderation parallel_tool_calls previous_response_id prompt prompt_cache_key
  prompt_cache_options prompt_cache_retention reasoning safety_identifier service_tier store stream stream_options
  temperature text tool_choice tools top_logprobs top_p truncation user`);
const usage = {
  input_tokens: 1,
  input_tokens_details: { cached_tokens: 0 },
  output_tokens: 1,
  output_tokens_details: { reasoning_tokens: 0 },
  total_tokens: 2,
};
const nameOf = ({ name, type }: Tool): string => name ?? type;

/** A model's name and a text could be any service's form, so an exact fit also has messages, tools or a field that only this API has. */
function fitsExactly(fields: Fields): boolean {
  const isMessage = (one: unknown): boolean => isRecord(one) && ("role" in one || "call_id" in one);
  const hasOwnField = fields.background === true || typeof fields.previous_response_id === "string";
  return (
    hasKnownFields(fields) && (hasOwnField || Array.isArray(fields.tools) || [fields.input].flat().some(isMessage))
  );
}

function history(request: Body, stored: Stored): Entry[] {
  return [...textEntries("system", request.instructions), ...threadOf(request, stored).flatMap(entriesOf)];
}

function toolsOf({ tools }: Body): Tool[] {
  return (tools ?? []).flatMap(
    (one): Tool[] => one.tools?.map((inner) => ({ ...inner, namespace: one.name })) ?? [one],
  );
}

function choiceOf(given: Body["tool_choice"]): Pick<Offer, "allowed" | "required"> {
  if (typeof given === "string" || !given)
    return { allowed: given === "none" ? [] : undefined, required: given === "required" };
  return { allowed: (given.tools ?? [given]).map(nameOf), required: given.mode !== "auto" };
}

function offer(request: Body): Offer {
  const tools = toolsOf(request);
  const format = request.text?.format;
  return {
    tools: tools
      .filter(({ type }) => type === "function")
      .map((one) => ({ name: nameOf(one), schema: one.parameters })),
    builtIn: [
      ...tools.filter(({ type }) => type !== "function").map(nameOf),
      ...(request.prompt ? ["the tools of a stored prompt"] : []),
    ],
    ...choiceOf(request.tool_choice),
    parallel: request.parallel_tool_calls !== false,
    output: format?.type.startsWith("json") ? { schema: format.schema ?? { type: "object" } } : undefined,
  };
}

const mayReason = ({ model = "", reasoning }: Body): boolean =>
  reasoning ? reasoning.effort !== "none" : /(^|\/)(o\d|gpt-[5-9])/.test(model);

function outputOf(turn: Turn, request: Body): Output[] {
  const { id, text, calls, thinking } = turn;
  const part = { type: "output_text", text, annotations: [], logprobs: [] };
  const reasoning: Output = { type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: "cmVhc29uaW5n" };
  const message: Output = { type: "message", id: `msg_${id}`, role: "assistant", content: [part], status: "completed" };
  const called = calls.map(
    (call, index): Output => ({
      type: "function_call",
      id: `fc_${call.id}`,
      call_id: call.id,
      name: call.tool,
      namespace: toolsOf(request).find(({ name }) => name === call.tool)?.namespace,
      arguments: argumentsOf(turn, index),
      status: isCutOff(turn, index) ? "incomplete" : "completed",
    }),
  );
  return [...(thinking && mayReason(request) ? [reasoning] : []), ...(hasText(turn) ? [message] : []), ...called];
}

function responseOf(turn: Turn, request: Body): ResponseObject {
  const isCut = turn.ending === "cut-off";
  return {
    id: `resp_${turn.id}`,
    object: "response",
    created_at: CREATED,
    status: isCut ? "incomplete" : "completed",
    ...(request.background && { background: true }),
    error: null,
    incomplete_details: isCut ? { reason: "max_output_tokens" } : null,
    instructions: request.instructions ?? null,
    metadata: {},
    model: request.model ?? "model",
    output: outputOf(turn, request),
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    previous_response_id: request.previous_response_id ?? null,
    temperature: 1,
    text: request.text ?? { format: { type: "text" } },
    tool_choice: request.tool_choice ?? "auto",
    tools: request.tools ?? [],
    top_p: 1,
    usage,
  };
}

function respond(turn: Turn, request: Body, { stored }: Context<Kept>): Response {
  const whole = responseOf(turn, request);
  const job = keep(unfinished(whole, "queued"), whole, request, stored);
  if (request.background && !request.stream) return Response.json(job.response);
  if (turn.ending === "kept-late") return streamOf(whole, { beforeLast: job.finish });
  const fails = turn.ending === "failed";
  if (fails) job.response = failed(whole);
  else job.finish();
  return request.stream ? streamOf(whole, { fails }) : Response.json(whole);
}

export const responses: Format<Body, Kept> = {
  name: "OpenAI's responses",
  body: () => schemas().body,
  fitsExactly,
  history,
  faults: (request, { stored }) => faultsOfItems(request, stored),
  offer,
  streams: ({ stream }) => stream === true,
  streamsToConversation: ({ stream, conversation, background }) => Boolean(stream && conversation && !background),
  respond,
};
