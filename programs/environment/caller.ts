// The caller's side of an operation: it sends requests, and hears answers and callbacks.
import type { Request } from "../../models/messages.ts";
import { attemptFields, requestClause } from "../../models/provider-words.ts";
import type { Answer, Callback, ProcessRequest } from "../seam.ts";
import { otherCall } from "./facts.ts";
import { post } from "./network.ts";
import { arrive, type ImmediateAnswer, keyText, nameKey, withdraw } from "./provider.ts";
import type { Exchange } from "./state.ts";
import { isWaiting, type Transition } from "./transition.ts";

const WITH_RECEIPT: readonly Answer[] = ["receipt", "found", "too-late"];

export function dispatch(transition: Transition, request: Extract<ProcessRequest, { type: "dispatch" }>): void {
  const { call, wait, key, http, effect = true } = request;
  const { next, rules } = transition;
  const name = nameKey(transition, call, key, effect);
  transition.record({ type: "dispatch", call });
  const ledger = otherCall(next.facts, call) ? next.facts.otherLedger : next.ledger;
  const attempt = rules.settings.decline > 0 ? (ledger.calls.find(({ id }) => id === call)?.dispatches ?? 0) : 0;
  send(transition, {
    call,
    wait,
    key,
    http,
    request: { type: "request", key: name, attempt },
  });
}

/** The model has no state that a run could see, so the request and its answer are one step. */
export function askModel(transition: Transition, call: string, wait: number): void {
  const { next, rules } = transition;
  const exchange: Exchange = { call, wait, http: {}, model: true, request: { type: "request", key: "", attempt: 0 } };
  const step = rules.steps.get({ actor: "model", action: "reply", call }, { fair: true });
  transition.record({ type: "dispatch", call, statusless: true });
  transition.tell(`sends a request for ${call}`, "agent");
  next.waits = [...next.waits, { wait, exchange }];
  next.due = [...next.due, { type: "resume", step, wakes: true, wait, text: `answers ${call}` }];
  allowTimeout(transition, exchange, exchange.request);
}

/** A lookup, a fence, or an undo that begins with its authorization. */
export function ask(
  transition: Transition,
  { type, call, wait, http }: Extract<ProcessRequest, { type: "lookup" | "fence" | "compensate" }>,
): void {
  transition.operation(call);
  if (type !== "compensate") loseTrack(transition, call);
  send(transition, { call, wait, http, request: { type: type === "compensate" ? "authorize" : type } });
}

/** The program's signal has ended a wait. The request stays on its way, unless the provider is local. */
export function abandon(transition: Transition, wait: number): void {
  const exchange = transition.next.waits.find((other) => other.wait === wait)?.exchange;
  transition.endWait(wait);
  if (exchange?.request.type !== "request" || exchange.model) return;
  const { call } = exchange;
  if (transition.rules.chartOf(call).traits.local) withdraw(transition, call);
  // A client's own timeout aborts a signal too, and a retry after that is no fault.
  if (transition.next.ledger.cancelled) loseTrack(transition, call);
}

/** Notes that the program has stopped waiting for a call that it sent and holds no receipt for. */
export function loseTrack(transition: Transition, id: string): void {
  const call = transition.next.ledger.calls.find((other) => other.id === id);
  if (call && call.dispatches > 0 && call.receipt === undefined) transition.record({ type: "lost-track", call: id });
}

function send(transition: Transition, exchange: Exchange): void {
  const { call, request, wait, http } = exchange;
  const { next } = transition;
  next.waits = [...next.waits.filter((other) => other.wait !== wait), { wait, exchange }];
  const subject = "key" in request ? `${call} (${keyText(transition.operation(call), request.key)})` : call;
  const hop = { from: "tool", to: "provider", label: `${request.type} ${subject}` };
  transition.tell(requestClause(request.type, subject), "tool");
  if (http?.lookalike && transition.rules.chartOf(call).traits.keys)
    transition.tell(`its ${http.lookalike} counts as a key only if the route option returns it as "key"`);
  if (transition.rules.chartOf(call).traits.local || request.type === "authorize") {
    transition.hop(hop, "instant");
    hearAll(transition, arrive(transition, exchange, request));
    return;
  }
  allowTimeout(transition, exchange, request);
  const fields = { call, message: request.type, ...attemptFields(request) };
  const payload = { type: "request", exchange, copied: false } as const;
  post(transition, { payload, hop, noun: `the ${request.type} for ${subject}`, fields });
}

function allowTimeout({ next, rules }: Transition, { call, wait }: Exchange, { type }: Request): void {
  if (rules.settings.timeouts === false) return;
  const name = { actor: "tool", action: "timeout", call, ...(type !== "request" && { message: type }) };
  const step = rules.steps.get(name, { fair: true });
  next.timeouts = [...next.timeouts, { type: "failure", failure: "timeout", step, wakes: true, wait }];
}

export function hear(transition: Transition, { call, wait, http }: Exchange, answer: Answer): void {
  const { receipt } = transition.operation(call);
  if (WITH_RECEIPT.includes(answer)) transition.record({ type: "receipt", call, receipt });
  if (answer === "granted") send(transition, { call, wait, http, request: { type: "undo", checked: true } });
  // `world.call` goes on waiting for the callback.
  else if (answer === "accepted" && !http) transition.wakes.push({ type: "answer", wait, answer, receipt });
  else transition.resolve(wait, answer, receipt);
}

export function hearAll(transition: Transition, answers: readonly ImmediateAnswer[]): void {
  for (const { exchange, answer } of answers) hear(transition, exchange, answer);
}

export function hearCallback(transition: Transition, callback: Callback, waits: readonly number[]): void {
  const { call, receipt } = callback;
  if (receipt !== undefined) transition.record({ type: "receipt", call, receipt });
  for (const wait of waits) {
    if (isWaiting(transition.next, wait)) transition.resolve(wait, receipt ? "receipt" : "declined", receipt);
  }
  const known = otherCall(transition.next.facts, call);
  transition.wakes.push({ type: "callback", callback: known ? { ...callback, call: known } : callback });
}
