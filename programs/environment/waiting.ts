// What a process is waiting for, read from its environment.
import type { Origin, ProcessRequest } from "../seam.ts";
import type { Timer } from "./clock.ts";
import type { Environment, OpenWait } from "./state.ts";
import type { Transition } from "./transition.ts";

/** The process numbers these separately. */
export type Source = "wait" | "timer" | "message";

/** Remembers where the wait, timer or message of this request began. */
export function noteOrigin({ next }: Transition, request: ProcessRequest, origin: Origin): void {
  const begins = ["start-timer", "send"].includes(request.type) || "wait" in request;
  const key = keyOf(request as Numbered);
  if (begins && !(key in next.origins)) next.origins = { ...next.origins, [key]: origin };
}

type Numbered = Partial<Record<Source, number>>;

function keyOf({ wait, timer, message }: Numbered): string {
  return wait !== undefined ? `wait ${wait}` : timer !== undefined ? `timer ${timer}` : `message ${message}`;
}

export function originOf({ origins }: Environment, item: Numbered): Origin | undefined {
  return origins[keyOf(item)];
}

function waitText({ exchange, pause, body }: OpenWait): string {
  if (exchange === undefined) return body === undefined ? `the pause "${pause}"` : `the response's body for ${body}`;
  const { call, request } = exchange;
  return `the answer to ${request.type === "request" ? call : `the ${request.type} for ${call}`}`;
}

const timerText = ({ delay }: Timer): string => (delay === undefined ? "a setImmediate" : `a timer of ${delay} ms`);

/** Each open wait, timer and message, in words. */
export function waitsOf(environment: Environment): { text: string; place?: string }[] {
  const { waits, clock, due } = environment;
  const entry = (item: Numbered, text: string): { text: string; place?: string } => ({
    text,
    ...originOf(environment, item),
  });
  return [
    ...waits.map((open) => entry(open, waitText(open))),
    ...[...clock.immediates, ...clock.timers].map((timer) => entry({ timer: timer.id }, timerText(timer))),
    ...due.flatMap((item) =>
      item.type === "deliver" && item.message.payload.type === "message"
        ? entry(item.message.payload, `the message ${item.message.noun}`)
        : [],
    ),
  ];
}
