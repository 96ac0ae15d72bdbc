import { BaseChatModel, type BindToolsInput } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { emptyCheckpoint } from "@langchain/langgraph";
import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { beforeEachRun } from "../resets.ts";
import type { World } from "../world.ts";
import type { Offer } from "./offers.ts";
import { createScript, type ModelOptions, type Reply, type Script } from "./script.ts";
import { type TrackOptions, tracker } from "./tracking.ts";

export type { ModelOptions, Reply, ToolCall } from "./script.ts";
export { type Operation, type TrackCallOptions, type TrackOptions, trackCall } from "./tracking.ts";

/** LangChain reads these on every call. Done again for each model, in case a `.env` file was loaded since. */
function stopTracing(): void {
  for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) {
    delete process.env[name];
  }
}

stopTracing();

// LangGraph numbers the checkpoints of one millisecond, and after 10,000 their IDs fall out of order. Every run starts
// at the same virtual time, so a search would get there. Making a checkpoint at the real time starts the count again.
beforeEachRun(() => void emptyCheckpoint());

/** A message without its own ID, which is random. */
function gistOf(message: BaseMessage): unknown {
  const calls = AIMessage.isInstance(message) ? message.tool_calls : undefined;
  return [message.type, message.content, calls?.map(({ id, name, args }) => [id, name, args])];
}

class ScriptedChatModel extends BaseChatModel {
  readonly #script: Script;
  readonly #offers: readonly Offer[] | undefined;
  readonly #chunks: boolean;

  constructor(script: Script, offers?: readonly Offer[], chunks = false) {
    super({});
    this.#script = script;
    this.#offers = offers;
    this.#chunks = chunks;
    // LangChain's own structured output accepts a reply only in the form of a chunk.
    if (!chunks)
      this.withStructuredOutput = this.withStructuredOutput.bind(new ScriptedChatModel(script, offers, true));
  }

  _llmType(): string {
    return "scripted";
  }

  override bindTools(tools: BindToolsInput[]): ScriptedChatModel {
    // A provider's built-in tool, such as web search, has no function.
    const functions = tools.flatMap((tool) => convertToOpenAITool(tool).function ?? []);
    const offers = functions.map(({ name, parameters }) => ({ name, schema: parameters }));
    return new ScriptedChatModel(this.#script, offers, this.#chunks);
  }

  async _generate(messages: BaseMessage[], { signal }: this["ParsedCallOptions"]): Promise<ChatResult> {
    const conversation = messages.filter(({ type }) => type !== "tool" && type !== "system").map(gistOf);
    const { text, calls } = await this.#script({ conversation, offers: this.#offers, signal });
    const fields = { content: text, tool_calls: calls.map(({ id, tool, input }) => ({ id, name: tool, args: input })) };
    return { generations: [{ text, message: this.#chunks ? new AIMessageChunk(fields) : new AIMessage(fields) }] };
  }
}

/** A LangChain chat model whose replies are steps. */
export function scriptedModel(
  world: World,
  replies: readonly Reply[],
  options: ModelOptions = {},
): BaseChatModel & { bindTools(tools: BindToolsInput[]): BaseChatModel } {
  stopTracing();
  return new ScriptedChatModel(createScript(world, replies, options));
}

/** The method that each kind of LangChain tool implements. It runs once the input has been validated. */
type Body = (input: unknown, runManager: unknown, config?: RunnableConfig) => Promise<unknown>;

/** `tool()` refuses an aborted signal from inside an async function, whose promise follows two microtasks later. */
const LAG = 2;

/**
 * Copies of your tools whose runs are in the ledger: a start is a dispatch, and the result waits for the receipt.
 * Their own code still runs.
 */
export function trackTools<T extends StructuredToolInterface>(
  world: World,
  tools: readonly T[],
  options: TrackOptions = {},
): T[] {
  const track = tracker(world, options);
  if (!Array.isArray(tools) || tools.length === 0 || !tools.every((tool) => typeof tool?._call === "function")) {
    throw new InputError(`trackTools() takes a list of tools from tool() or StructuredTool, not ${brief(tools)}.`);
  }
  return tools.map((tool) => {
    const body: Body = (input, runManager, config) => {
      const start = (): Promise<unknown> => tool._call(input, runManager, config);
      return track({ tool: tool.name, input, signal: config?.signal, start, lag: "func" in tool ? LAG : 0 });
    };
    return Object.create(tool, { _call: { value: body } });
  });
}
