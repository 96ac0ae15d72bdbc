// What the replies of all formats are made of.
import type { Turn } from "./format.ts";

/** The time of every reply, in seconds: when the virtual clock starts. */
export const CREATED = Date.UTC(2026, 0, 1) / 1000;

/** The first and the second half of a text. */
export function halves(text: string): [string, string] {
  const characters = [...text];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(""), characters.slice(middle).join("")];
}

export const hasText = ({ text, calls }: Turn): boolean => text !== "" || calls.length === 0;

export const isCutOff = ({ ending, calls }: Turn, index: number): boolean =>
  ending === "cut-off" && index === calls.length - 1;

/** The JSON text of the input of the call at `index`, as far as the model got. */
export function argumentsOf(turn: Turn, index: number): string {
  const whole = JSON.stringify(turn.calls[index]?.input);
  return isCutOff(turn, index) ? halves(whole)[0] : whole;
}

export type ServerEvent = { readonly type: string; readonly [field: string]: unknown };

/** A server-sent event with no name. */
export const dataEvent = (data: unknown): string => `data: ${JSON.stringify(data)}\n\n`;

/** A server-sent event that is named after its type. */
export const namedEvent = (data: ServerEvent): string => `event: ${data.type}\n${dataEvent(data)}`;

export const STREAM_HEADERS = { "content-type": "text/event-stream; charset=utf-8" };
export const SERVER_ERROR = "The server had an error while it made the reply.";

/**
 * Sends the events in two chunks, the second from index `cut` on. Each chunk can be a step, so more would enlarge the
 * search. A `failure` takes the place of the second.
 */
export function eventStream(events: readonly string[], cut: number, failure?: string): Response {
  const chunks = [events.slice(0, cut), failure ? [failure] : events.slice(cut)].filter((chunk) => chunk.length > 0);
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      for (const chunk of chunks) controller.enqueue(new TextEncoder().encode(chunk.join("")));
      controller.close();
    },
  });
  return new Response(body, { headers: STREAM_HEADERS });
}
