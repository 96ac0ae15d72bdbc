// A response of OpenAI's responses API in each of its states, and as a stream.
import type { Fields } from "../records.ts";
import { eventStream, halves, namedEvent, SERVER_ERROR, type ServerEvent, STREAM_HEADERS } from "./reply.ts";

export type Output = Fields & { id: string } & (
    | { type: "function_call"; call_id: string; name: string; arguments: string }
    | { type: "message"; role: string; content: [{ type: string; text: string }] }
    | { type: "reasoning" }
  );

export interface ResponseObject extends Fields {
  readonly id: string;
  readonly status: "queued" | "in_progress" | "completed" | "incomplete" | "failed" | "cancelled";
  readonly output: readonly Output[];
}

export function unfinished(whole: ResponseObject, status: ResponseObject["status"]): ResponseObject {
  return { ...whole, status, incomplete_details: null, output: [], usage: null };
}

export function failed(whole: ResponseObject): ResponseObject {
  return { ...unfinished(whole, "failed"), error: { code: "server_error", message: SERVER_ERROR } };
}

function itemEvents(output: Output, output_index: number): ServerEvent[] {
  const at = { item_id: output.id, output_index };
  const around = (empty: object, events: ServerEvent[]): ServerEvent[] => [
    { type: "response.output_item.added", output_index, item: { ...output, status: "in_progress", ...empty } },
    ...events,
    { type: "response.output_item.done", output_index, item: output },
  ];
  if (output.type === "reasoning") return around({}, []);
  if (output.type === "function_call") {
    return around({ arguments: "" }, [
      ...halves(output.arguments).map((delta) => ({ type: "response.function_call_arguments.delta", ...at, delta })),
      { type: "response.function_call_arguments.done", ...at, name: output.name, arguments: output.arguments },
    ]);
  }
  const [part] = output.content;
  const within = { ...at, content_index: 0 };
  return around({ content: [] }, [
    { type: "response.content_part.added", ...within, part: { ...part, text: "" } },
    ...halves(part.text).map((delta) => ({ type: "response.output_text.delta", ...within, delta, logprobs: [] })),
    { type: "response.output_text.done", ...within, text: part.text, logprobs: [] },
    { type: "response.content_part.done", ...within, part },
  ]);
}

/** The last event is a third chunk, which is not made until the client has had the others and reads on. */
function streamOnDemand(events: readonly string[], cut: number, beforeLast: () => void): Response {
  const chunks = [events.slice(0, cut), events.slice(cut, -1), events.slice(-1)];
  const pull = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
    if (chunks.length === 1) beforeLast();
    controller.enqueue(new TextEncoder().encode(chunks.shift()?.join("")));
    if (chunks.length === 0) controller.close();
  };
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers: STREAM_HEADERS });
}

interface StreamOptions {
  readonly fails?: boolean;
  /** The number of events that the client has had before. */
  readonly skip?: number;
  readonly beforeLast?: () => void;
}

export function streamOf(whole: ResponseObject, { fails, skip = 0, beforeLast }: StreamOptions): Response {
  const begun = unfinished(whole, "in_progress");
  const events: ServerEvent[] = [
    { type: "response.created", response: begun },
    { type: "response.in_progress", response: begun },
    ...whole.output.flatMap(itemEvents),
    { type: `response.${whole.status}`, response: whole },
  ];
  const numbered = (event: ServerEvent, sequence_number: number): string => namedEvent({ ...event, sequence_number });
  const texts = events.map(numbered).slice(skip);
  const cut = events.findLastIndex((event) => "delta" in event);
  if (beforeLast) return streamOnDemand(texts, cut, beforeLast);
  const failure = fails ? numbered({ type: "response.failed", response: failed(whole) }, cut) : undefined;
  return eventStream(texts, Math.max(cut - skip, 0), failure);
}
