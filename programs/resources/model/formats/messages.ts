import type { z } from "zod";
import { withZod } from "../../../../checker/support/lazy.ts";
import type { HistoryFault } from "../../../../models/program-facts.ts";
import type { ToolDefinition } from "../tool-definitions.ts";
import {
  type Context,
  content,
  type Entry,
  type Format,
  type Offer,
  onlyFields,
  repeated,
  shownId,
  type Turn,
  textEntries,
} from "./format.ts";
import { argumentsOf, eventStream, halves, hasText, isCutOff, namedEvent, type ServerEvent } from "./reply.ts";

const schemas = withZod((z) => {
  const tool = z.object({
    type: z.string().nullish(),
    name: z.string().optional(),
    input_schema: z.unknown().optional(),
  });
  const toolChange = tool.extend({ definition: tool.optional() });
  const outputFormat = z.object({ schema: z.unknown() }).nullish();
  const body = z.object({
    model: z.string().optional(),
    system: content().nullish(),
    messages: z.array(z.object({ role: z.string(), content: content() })),
    tools: z.array(tool).nullish(),
    tool_choice: z
      .object({ type: z.string(), name: z.string().optional(), disable_parallel_tool_use: z.boolean().nullish() })
      .nullish(),
    output_config: z.object({ format: outputFormat }).nullish(),
    output_format: outputFormat,
    thread: z.object({ previous_message_id: z.string().optional() }).nullish(),
    thinking: z.object({ type: z.string() }).nullish(),
    stream: z.boolean().nullish(),
  });
  return { body, tool, toolChange };
});
type Schemas = ReturnType<typeof schemas>;
type Body = z.infer<Schemas["body"]>;
/** A message's ID has its thread. A call's ID has the thinking that came with the call. */
type Kept = Body | string;
type Stored = Map<string, Kept>;
type Block = Exclude<Body["messages"][number]["content"], string>[number];

const hasKnownFields = onlyFields(`model messages max_tokens anthropic_beta anthropic_version cache_control container
  context_management inference_geo mcp_servers metadata output_config output_format service_tier speed stop_sequences
  stream system temperature thinking thread tool_choice tools top_k top_p`);
const usage = { input_tokens: 1, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 1 };
const signature = "c2lnbmF0dXJl";
const overload = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };

const mayThink = ({ thinking }: Body): boolean => (thinking?.type ?? "disabled") !== "disabled";
const blocksOf = ({ content: blocks }: Body["messages"][number]): Block[] => (typeof blocks === "string" ? [] : blocks);
const callIds = (blocks: readonly Block[]): string[] =>
  blocks.flatMap(({ type, id }) => (type === "tool_use" ? String(id) : []));

/** A request that continues a thread leaves out the instructions, the tools and the earlier messages. */
function withThread(request: Body, stored: Stored): Body {
  const earlier = stored.get(request.thread?.previous_message_id ?? "");
  if (typeof earlier !== "object") return request;
  const { system, tools, messages } = earlier;
  return { system, tools, ...request, messages: [...messages, ...request.messages] };
}

function history(request: Body, stored: Stored): Entry[] {
  const { system, messages } = withThread(request, stored);
  const entries = messages.flatMap(({ role, content: blocks }) => {
    // Messages of one role in a row count as one. A reply may go on after a call, but results come before other content.
    const besideTools = role === "assistant";
    if (typeof blocks === "string") return textEntries(role, blocks, besideTools);
    return blocks.flatMap((block): Entry[] => {
      if (block.type === "tool_result") return [{ type: "result", id: String(block.tool_use_id) }];
      if (block.type !== "tool_use") return textEntries(role, [block], besideTools);
      return [{ type: "call", id: String(block.id), tool: String(block.name), input: block.input }];
    });
  });
  return [...textEntries("system", system), ...entries];
}

/** The calls of the last reply whose thinking has not come back as it was sent. */
function withoutThinking({ messages }: Body, stored: Stored): string[] {
  const end = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const start = messages.slice(0, end).findLastIndex(({ role }) => role !== "assistant") + 1;
  const blocks = messages.slice(start, end).flatMap(blocksOf);
  const isBack = (id: string): boolean =>
    blocks.some((block) => block.thinking === stored.get(id) && block.signature === signature);
  return callIds(blocks).filter((id) => stored.has(id) && !isBack(id));
}

function faults(request: Body, { stored }: Context<Kept>): HistoryFault[] {
  const whole = withThread(request, stored);
  const empty = request.messages.flatMap((message, index, all) => {
    const id = `messages[${index}]`;
    // The model continues a last message of its own, which may be empty.
    if (message.role === "system" || (message.role === "assistant" && index === all.length - 1)) return [];
    if (message.content.length === 0) return [{ id, text: `no content in ${id}` }];
    return blocksOf(message).some(({ text }) => text === "") ? [{ id, text: `an empty text block in ${id}` }] : [];
  });
  const twice = repeated(callIds(whole.messages.flatMap(blocksOf)));
  const dropped = mayThink(request) ? withoutThinking(whole, stored).slice(0, 1) : [];
  return [
    ...empty,
    ...twice.map((id) => ({ id, text: `the tool call ${shownId(id)} twice` })),
    ...dropped.map((id) => ({ id, text: `the tool call ${shownId(id)} without its signed thinking block` })),
  ];
}

/** A block within the messages can add a tool or withdraw it. */
function toolsOf({ tools, messages }: Body): ToolDefinition[] {
  const define = ({ type, name, input_schema }: z.infer<Schemas["tool"]>): ToolDefinition => ({
    name: name ?? String(type),
    schema: input_schema,
  });
  const known = new Map((tools ?? []).map(define).map((one) => [one.name, one]));
  const withdrawn = new Set<string>();
  for (const block of messages.flatMap(blocksOf)) {
    const change =
      block.type === "tool_addition" || block.type === "tool_removal"
        ? schemas().toolChange.safeParse(block.tool).data
        : undefined;
    if (change === undefined) continue;
    const changed = define(change.definition ?? change);
    if (change.definition) known.set(changed.name, changed);
    if (block.type === "tool_removal") withdrawn.add(changed.name);
    else withdrawn.delete(changed.name);
  }
  return [...known.values()].filter(({ name }) => !withdrawn.has(name));
}

function offer(request: Body, stored: Stored): Offer {
  const { tool_choice: choice, output_config, output_format } = request;
  const all = toolsOf(withThread(request, stored));
  return {
    // Anthropic's own tools, such as `bash`, are called like any other, so a script can call them.
    tools: all,
    builtIn: all.filter(({ schema }) => schema === undefined).map(({ name }) => name),
    allowed: choice?.type === "none" ? [] : choice?.name === undefined ? undefined : [choice.name],
    required: choice?.type === "any" || choice?.type === "tool",
    parallel: choice?.disable_parallel_tool_use !== true,
    output: output_config?.format ?? output_format ?? undefined,
  };
}

/** One block of a reply, and how a stream builds it. */
interface Streamed {
  readonly block: Block;
  readonly empty: object;
  readonly deltas: readonly object[];
}

function contentOf(turn: Turn, thinking: string | undefined): Streamed[] {
  const { text, calls } = turn;
  const thought = {
    block: { type: "thinking", thinking, signature },
    empty: { thinking: "", signature: "" },
    deltas: [
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature },
    ],
  };
  const said = {
    block: { type: "text", text, citations: null },
    empty: { text: "" },
    deltas: halves(text).map((half) => ({ type: "text_delta", text: half })),
  };
  const uses = calls.map(({ id, tool, input }, index) => ({
    block: { type: "tool_use", id, name: tool, input: isCutOff(turn, index) ? {} : input, caller: { type: "direct" } },
    empty: { input: {} },
    deltas: ["", ...halves(argumentsOf(turn, index))].map((partial_json) => ({
      type: "input_json_delta",
      partial_json,
    })),
  }));
  return [...(thinking ? [thought] : []), ...(hasText(turn) ? [said] : []), ...uses];
}

function blockEvents({ block, empty, deltas }: Streamed, index: number): ServerEvent[] {
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

function respond(turn: Turn, request: Body, { stored }: Context<Kept>): Response {
  const { id, calls, ending } = turn;
  const { model = "model", stream } = request;
  const thinking = mayThink(request) ? turn.thinking : undefined;
  if (thinking) for (const call of calls) stored.set(call.id, thinking);
  const blocks = contentOf(turn, thinking);
  const stop_reason = ending === "cut-off" ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
  const stop = { stop_reason, stop_sequence: null, stop_details: null };
  const head = { id: `msg_${id}`, type: "message", role: "assistant", model, container: null, usage };
  const reply = { role: "assistant", content: blocks.map(({ block }) => block) };
  if (request.thread && ending !== "failed")
    stored.set(head.id, withThread({ ...request, messages: [...request.messages, reply] }, stored));
  if (!stream) return Response.json({ ...head, ...reply, ...stop });
  const events: ServerEvent[] = [
    { type: "message_start", message: { ...head, content: [], ...stop, stop_reason: null } },
    { type: "ping" },
    ...blocks.flatMap(blockEvents),
    { type: "message_delta", delta: stop, usage },
    { type: "message_stop" },
  ];
  return eventStream(
    events.map(namedEvent),
    events.findLastIndex(({ type }) => type === "content_block_delta"),
    ending === "failed" ? namedEvent(overload) : undefined,
  );
}

export const messages: Format<Body, Kept> = {
  name: "Anthropic's messages",
  resultsNext: true,
  body: () => schemas().body,
  fitsExactly: (fields) => "max_tokens" in fields && hasKnownFields(fields),
  history,
  faults,
  offer,
  streams: ({ stream }) => stream === true,
  respond,
  overloaded: () => Response.json(overload, { status: 529 }),
};
