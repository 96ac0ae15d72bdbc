import { createHash } from "node:crypto";
import { InputError } from "../../checker/errors.ts";
import { brief, knownKeys } from "../../checker/validate.ts";
import type { World } from "../world/world.ts";
import { type OnAbort, readOnAbort, withOnAbort } from "./abort.ts";
import { failCheck, requireWorld } from "./guards.ts";
import { type ToolDefinition, whyNotCallable } from "./tool-definitions.ts";

/** The model asks for one tool. */
export interface ToolCall {
  readonly tool: string;
  /** Default `{}`. */
  readonly input?: Readonly<Record<string, unknown>>;
}

/** One reply of a scripted model: a text, a tool call, or several calls to run in parallel. */
export type Reply = string | ToolCall | readonly ToolCall[];

/** How a scripted model behaves. */
export interface ModelOptions {
  /** Whether a request rejects when its signal aborts. The default, `both`, has the search try each. */
  readonly onAbort?: OnAbort;
  /** Called whenever the framework asks the model, even with a signal that has already aborted. */
  readonly onRequest?: () => void;
}

/** What a script needs to know of a framework's request. */
export interface ModelRequest {
  /** The messages so far, as JSON data. It leaves out tool results, and random IDs that the script did not make. */
  readonly conversation: unknown;
  /** The tools that the model may call. Undefined if the framework does not say. */
  readonly definitions: readonly ToolDefinition[] | undefined;
  readonly signal: AbortSignal | undefined;
}

/** A reply as it is delivered. It has a text or calls, never both. */
export interface Turn {
  readonly id: string;
  readonly text: string;
  readonly calls: readonly (Required<ToolCall> & { readonly id: string })[];
}

/** Answers one request, in a step. Throws at once if it honours a signal that has already aborted. */
export type Script = (request: ModelRequest) => Promise<Turn>;

/** Matches the IDs that a script makes: `scripted_SCRIPT_REPLY_RANDOM`, followed by `_NUMBER` for a tool call. */
const IDS = /scripted_(\w{8})_(\d+)_[\d_]+/g;

function readReply(reply: Reply): string | Required<ToolCall>[] {
  if (typeof reply === "string") return reply;
  const calls = [reply].flat();
  if (calls.length === 0) throw new InputError("A reply in the script is an empty list of tool calls.");
  return calls.map((call) => {
    knownKeys("tool call field", call, ["tool", "input"]);
    const { tool, input = {} } = call;
    if (typeof tool === "string" && typeof input === "object" && input !== null) return { tool, input };
    throw new InputError(`A scripted tool call looks like { tool: "name", input: { ... } }, not ${brief(call)}.`);
  });
}

function turnOf(id: string, reply: ReturnType<typeof readReply>): Turn {
  if (typeof reply === "string") return { id, text: reply, calls: [] };
  // Inputs are copied, so that a tool which changes its input cannot change the script for later runs.
  const calls = reply.map(({ tool, input }, n) => ({ id: `${id}_${n + 1}`, tool, input: structuredClone(input) }));
  return { id, text: "", calls };
}

/**
 * Picks the reply for a conversation. A new conversation gets the next reply, and a retry gets the same one as before.
 * A resumed conversation may already contain tool calls from this script. It then gets the reply that follows them.
 */
function replyPicker(tag: string): (conversation: unknown) => number {
  const positions = new Map<string, number>();
  let next = 0;
  return (conversation) => {
    const key = JSON.stringify(conversation).replace(IDS, (_, script, position) => {
      if (script === tag) next = Math.max(next, Number(position) + 1);
      return "";
    });
    const position = positions.get(key) ?? next++;
    positions.set(key, position);
    return position;
  };
}

/** A repeated reply has new call IDs, as from a real model. After the last reply, the model says "Done.". */
export function createScript(world: World, replies: readonly Reply[], options: ModelOptions): Script {
  requireWorld("scriptedModel", world);
  if (!Array.isArray(replies)) throw new InputError(`scriptedModel() takes a list of replies, not ${brief(replies)}.`);
  knownKeys("model option", options, ["onAbort", "onRequest"]);
  const onAbort = readOnAbort(options.onAbort);
  const { onRequest = () => {} } = options;
  if (typeof onRequest !== "function") throw new InputError(`onRequest must be a function, not ${brief(onRequest)}.`);
  const script = replies.map(readReply);
  const tag = createHash("sha256").update(JSON.stringify(script)).digest("hex").slice(0, 8);
  const positionOf = replyPicker(tag);

  return ({ conversation, definitions, signal }) => {
    onRequest();
    const position = positionOf(conversation);
    const turn = turnOf(`scripted_${tag}_${position}_${Math.floor(Math.random() * 1e9)}`, script[position] ?? "Done.");
    const problem =
      definitions && turn.calls.map(({ tool, input }) => whyNotCallable(tool, input, definitions)).find(Boolean);
    if (problem) return failCheck(problem);
    const tools = turn.calls.map(({ tool }) => tool).join(", ");
    const text = tools === "" ? "replies with text" : `asks for ${tools}`;
    return withOnAbort(world, { who: "model", onAbort, signal }, async (honoured) => {
      await world.pause(`reply ${position + 1}`, { signal: honoured, lane: "model", text });
      honoured.throwIfAborted();
      return turn;
    });
  };
}
