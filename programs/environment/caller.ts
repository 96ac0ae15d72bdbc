// The program's side of an operation: it sends questions, and hears answers and callbacks.
import { isOffNetwork, isQuestion } from "../../models/network/message.ts";
import { givenKey } from "../../models/network/state.ts";
import { type Call, type Callback, IMPLIED_KEY } from "../seam.ts";
import { otherCall } from "./facts.ts";
import { post } from "./network.ts";
import { beginWait } from "./offers.ts";
import { arrive, declineRemoved, noteEffect } from "./provider.ts";
import type { AnswerMessage, CallbackMessage, Delivery, Exchange, FromProvider } from "./state.ts";
import { isWaiting, type Transition } from "./transition.ts";

/** A dispatch, a lookup, a fence, or an undo that begins with its authorization. */
export function sendCall(transition: Transition, made: Call & { readonly wait: number }): void {
  const { type, call, wait, key, connection, effect = true } = made;
  transition.operation(call);
  const numbered = transition.rules.settings.decline > 0;
  const question = type === "dispatch" ? transition.dispatch(call, key, numbered) : transition.inquire(call, type);
  if (question.type === "request" && effect) noteEffect(transition, call, question.key);
  send(transition, made, Object.assign(question, { wait, connection }));
}

/** The program's signal has ended a wait. */
export function abandon(transition: Transition, wait: number): void {
  const exchange = transition.next.waits.find((other) => other.wait === wait)?.exchange;
  transition.endWait(wait);
  if (exchange?.type !== "request") return;
  transition.abandon(exchange.call);
  sendBack(transition, declineRemoved(transition, exchange.call));
}

function send(transition: Transition, { ways, partial }: Pick<Call, "ways" | "partial">, exchange: Exchange): void {
  const { call, type, wait } = exchange;
  const instant = transition.arrivesAtOnce(exchange);
  const text = `the answer to ${type === "request" ? call : `the ${type} for ${call}`}`;
  const local = transition.isLocal(call);
  const awaited = { kind: "request", text, call } as const;
  beginWait(
    transition,
    { wait, exchange, awaited, ways: local ? [] : ways, partial: local ? undefined : partial },
    !instant,
  );
  if (instant) {
    transition.tellSent(exchange, "instant");
    sendBack(transition, arrive(transition, exchange));
  } else post(transition, exchange);
}

/** Sends the provider's messages to the program. An answer whose wait has ended is not sent. */
export function sendBack(transition: Transition, messages: readonly FromProvider[]): void {
  for (const message of messages) {
    if ("wait" in message && !isWaiting(transition.next, message.wait)) continue;
    if (isOffNetwork(message.type)) deliver(transition, message, "instant");
    else post(transition, message);
  }
}

export function deliver(
  transition: Transition,
  message: Delivery["message"],
  fate: "delivered" | "copied" | "instant",
): void {
  if (transition.narrated) transition.hop(transition.hopOf(message, fate), fate);
  if (isQuestion(message)) sendBack(transition, arrive(transition, message, fate === "copied"));
  else if ("waits" in message) hearCallback(transition, message);
  else hearAnswer(transition, message);
}

function hearAnswer(transition: Transition, { call, type, wait }: AnswerMessage): void {
  const open = transition.next.waits.find((other) => other.wait === wait);
  const connection = open?.exchange?.connection;
  transition.hear(call, type);
  if (open && type === "granted") send(transition, open, { call, type: "undo", checked: true, wait, connection });
  else {
    // After "accepted", `world.call` goes on waiting for the callback.
    if (type !== "accepted" || connection) transition.endWait(wait);
    transition.answer(wait, type, transition.operation(call).receipt);
  }
}

function hearCallback(transition: Transition, { call, type, key, waits }: CallbackMessage): void {
  const receipt = transition.hear(call, type);
  for (const wait of waits.filter((each) => isWaiting(transition.next, each))) {
    transition.endWait(wait);
    transition.answer(wait, receipt ? "receipt" : "declined", receipt);
  }
  const given = givenKey(transition.operation(call), key);
  const about = { call: otherCall(transition.next.facts, call) ?? call, key: given === IMPLIED_KEY ? call : given };
  const callback: Callback = receipt ? { ...about, outcome: "committed", receipt } : { ...about, outcome: "failed" };
  transition.wakes.push({ type: "callback", callback });
}
