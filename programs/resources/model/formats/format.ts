// What the vendors' APIs have in common. Each of the other files here translates one of them.
import type { z } from "zod";
import { withZod } from "../../../../checker/support/lazy.ts";
import type { HistoryFault } from "../../../../models/program-facts.ts";
import type { ToolCall } from "../../../replies.ts";
import { shownName } from "../../http/ids.ts";
import type { Fields } from "../records.ts";
import type { ToolDefinition } from "../tool-definitions.ts";

/** One part of a conversation. A result has the `id` of the call that it answers. */
export type Entry =
  | {
      readonly type: "system" | "user" | "assistant";
      readonly text: string;
      /** Whether the format lets this text stand between a call and its result. */
      readonly besideTools?: boolean;
      /** Whether it stands for what the vendor stored before the run, which may have calls. */
      readonly unseen?: boolean;
    }
  | { readonly type: "call"; readonly id: string; readonly tool: string; readonly input: unknown }
  | { readonly type: "result"; readonly id: string };

/** A reply as it is delivered. */
export interface Turn {
  readonly id: string;
  /** Beside calls, it is left out if it is empty. */
  readonly text: string;
  /** A format sends this only if the request lets the model think. */
  readonly thinking?: string;
  /**
   * - `cut-off`: the token limit ends it within its last call.
   * - `failed`: its stream has an error in place of the second chunk.
   * - `kept-late`: a conversation gets it only if its stream is read to the last event.
   */
  readonly ending?: "cut-off" | "failed" | "kept-late";
  readonly calls: readonly (Required<ToolCall> & { readonly id: string })[];
}

/** The replies that a request allows. */
export interface Offer {
  /** The tools that a script can call. */
  readonly tools: readonly ToolDefinition[];
  /** The names of the tools that have no JSON Schema, such as a vendor's shell or web search. */
  readonly builtIn: readonly string[];
  /** If set, a reply may call only these. */
  readonly allowed: readonly string[] | undefined;
  /** Whether a reply must call a tool. */
  readonly required: boolean;
  readonly parallel: boolean;
  /** The JSON Schema that a text must fit. With `bare`, the text is a string's content, without quotes. */
  readonly output: { readonly schema: unknown; readonly bare?: boolean } | undefined;
}

/** What a format needs beside a request's body. `stored` has, by ID, what the vendor keeps between the requests of a run. */
export interface Context<Kept = unknown> {
  readonly url: URL;
  readonly headers: Headers;
  readonly stored: Map<string, Kept>;
}

export interface Format<Body = unknown, Kept = unknown> {
  /** As in "OpenAI's responses". */
  readonly name: string;
  /** Whether a result may name its call's tool in place of the call's ID. */
  readonly resultsByName?: boolean;
  /** Whether the results must come straight after the reply that has their calls. */
  readonly resultsNext?: boolean;
  /** The parts of a request's body that matter here. */
  body(): z.ZodType<Body>;
  /** Whether a body that `body` accepts could only be this API's: it has all that the API demands, and no other field. */
  fitsExactly(fields: Fields): boolean;
  /** The request's texts, tool calls and tool results in order, with those that it only refers to. */
  history(body: Body, stored: Map<string, Kept>): Entry[];
  offer(body: Body, stored: Map<string, Kept>): Offer;
  /** What this vendor refuses in a history, beyond calls and results that do not pair up. */
  faults?(body: Body, context: Context<Kept>): HistoryFault[];
  streams(body: Body, context: Context<Kept>): boolean;
  /** Whether the reply is streamed into a conversation that the vendor keeps. */
  streamsToConversation?(body: Body): boolean;
  respond(turn: Turn, body: Body, context: Context<Kept>): Response;
  /** The vendor's own answer to an overload, if its status is none that a gateway gives. */
  overloaded?(): Response;
}

/** The content of a message: a text, or parts. */
export const content = withZod((z) => z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]));

/** A part that is not text, such as an image, stands as its JSON. */
export function textEntries(
  role: string,
  value: z.infer<ReturnType<typeof content>> | null | undefined,
  besideTools = false,
): Entry[] {
  const type = role === "developer" || role === "system" ? "system" : role === "user" ? "user" : "assistant";
  const texts = typeof value === "string" ? [value] : (value ?? []).map((part) => part.text ?? JSON.stringify(part));
  return texts.filter((text) => text !== "").map((text) => ({ type, text, besideTools }));
}

/** Whether the model made this ID of a call or an item. */
export const isOwnId = (id: string): boolean => /^([a-z]+_)?scripted_\w{8}_[\d_]+$/.test(id);

/** Any other ID is a value of the request, which a report must not show. */
export const shownId = (id: string): string => (isOwnId(id) ? id : shownName(id));

/** The values that occur more than once. */
export const repeated = (values: readonly string[]): string[] => [
  ...new Set(values.filter((value, index) => values.indexOf(value) < index)),
];

/** Makes a test of whether a body has only these fields. */
export function onlyFields(names: string): (fields: Fields) => boolean {
  const known = new Set(names.split(/\s+/));
  return (fields) => Object.keys(fields).every((name) => known.has(name));
}
