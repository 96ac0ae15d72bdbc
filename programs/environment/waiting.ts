// What a process is waiting for and has left behind, read from its environment.
import type { Leak, Wait } from "../../models/program-facts.ts";
import type { Origin, ProcessRequest } from "../seam.ts";
import type { Timer } from "./clock.ts";
import { idInRun, keyOf, type Numbers, otherCall } from "./facts.ts";
import type { Environment, OpenWait } from "./state.ts";
import type { Transition } from "./transition.ts";

/** A timer of up to this many milliseconds only yields to the event loop. */
const YIELD = 1;
const isYield = ({ delay = 0 }: Timer): boolean => delay <= YIELD;

/**
 * Remembers where the wait, timer or message of this request began. Returns the request, with an operation of another
 * run renamed, so that it is never taken for one of the run's own.
 */
export function noteOrigin(transition: Transition, request: ProcessRequest, origin: Origin): ProcessRequest {
  const { facts } = transition.next;
  const { type } = request;
  if (type === "start-timer" || type === "send" || ("wait" in request && type !== "abandon" && type !== "inspect"))
    transition.note({ origins: { ...facts.origins, [keyOf(request)]: origin } });
  if (origin.run === undefined || !("call" in request)) return request;
  const id = idInRun(origin.run, request.call);
  if (!otherCall(facts, id)) transition.note({ otherCalls: [...facts.otherCalls, { id, known: request.call }] });
  return { ...request, call: id };
}

export function originOf({ facts }: Environment, item: Partial<Numbers>): Origin | undefined {
  return facts.origins[keyOf(item)];
}

/** The highest numbers that are open now. Whatever begins later has a higher one. */
export function openNumbers({ waits, clock, due }: Environment): Numbers {
  const numbers = { wait: -1, timer: -1, message: -1 };
  for (const { wait } of waits) numbers.wait = Math.max(numbers.wait, wait);
  for (const { id } of clock.timers) numbers.timer = Math.max(numbers.timer, id);
  for (const item of due) {
    if (item.type === "deliver" && item.message.payload.type === "message")
      numbers.message = Math.max(numbers.message, item.message.payload.message);
  }
  return numbers;
}

function describe({ exchange, pause, body, disk }: OpenWait): Pick<Wait, "kind" | "text"> {
  if (disk) return { kind: "disk", text: `the disk's ${pause}` };
  if (body !== undefined) return { kind: "body", text: `the response's body for ${body}` };
  if (exchange === undefined) return { kind: "pause", text: `the pause "${pause}"` };
  const { call, request } = exchange;
  const subject = request.type === "request" ? call : `the ${request.type} for ${call}`;
  return { kind: "request", text: `the answer to ${subject}` };
}

const timerText = ({ delay }: Timer): string => `a timer of ${delay} ms`;

/** Each open wait, timer and message. */
export function openWaits(environment: Environment): Wait[] {
  const { waits, clock, due, facts } = environment;
  const entry = (source: keyof Numbers, id: number, what: Pick<Wait, "kind" | "text">): Wait => ({
    ...what,
    afterCancel: facts.atCancel !== undefined && id > facts.atCancel[source],
    ...originOf(environment, { [source]: id }),
  });
  return [
    ...waits.map((open) => entry("wait", open.wait, describe(open))),
    ...clock.timers.map((timer) => entry("timer", timer.id, { kind: "timer", text: timerText(timer) })),
    ...due.flatMap((item) =>
      item.type === "deliver" && item.message.payload.type === "message"
        ? entry("message", item.message.payload.message, { kind: "message", text: `the message ${item.message.noun}` })
        : [],
    ),
  ];
}

/** What a process that is between two steps is left waiting for. That is nothing if it has only yielded. */
export function waitsAtRest(environment: Environment): Wait[] {
  const { started, clock, ledger } = environment;
  if (!started || clock.immediates.length > 0 || clock.timers.some(isYield)) return [];
  const waits = openWaits(environment);
  if (waits.length > 0 || ledger.ended) return waits;
  const text = "a promise that the world does not know of";
  return [{ kind: "promise", text, afterCancel: false, ...originOf(environment, {}) }];
}

/**
 * Whether the `timeouts` option hides what a cancelled process does after it has yielded to a short timer: the timer has
 * to come after the older waits, although it would really fire at once.
 */
export function yieldIsHeldBack(environment: Environment): boolean {
  const { left, ledger, clock, waits, facts } = environment;
  if (left.early > 0 || ledger.ended || facts.atCancel === undefined) return false;
  const { wait: newest } = facts.atCancel;
  return waits.some(({ wait }) => wait <= newest) && clock.timers.some(isYield);
}

/** What a run that has ended has left behind, between two steps. What other runs hold is theirs. */
export function leaksAtRest(environment: Environment): Leak[] {
  const { ledger, clock, facts } = environment;
  if (!ledger.ended) return [];
  const timers = clock.timers.flatMap((timer): Leak[] => {
    const origin = originOf(environment, { timer: timer.id });
    return timer.ref && origin?.run === undefined ? [{ kind: "timer", text: timerText(timer), ...origin }] : [];
  });
  return [...facts.leftOpen, ...timers];
}
