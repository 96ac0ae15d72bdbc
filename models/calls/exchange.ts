// Questions on their way to a provider, and what it answers. The provider statechart decides; this file only carries.
import type { Hop } from "../../checker/scene.ts";
import type { Fact } from "../ledger.ts";
import type { Request } from "../messages.ts";
import type { ProviderMove } from "../provider-setup.ts";
import { requestClause } from "../provider-words.ts";
import { type Answer, inserted, type Question, settles } from "./state.ts";
import type { Transition } from "./transition.ts";

export const PROVIDER = "provider";

const withKey = (call: string, key: string | undefined): string => (key === undefined ? call : `${call} (${key})`);

export const subjectOf = ({ call, request }: Question): string =>
  withKey(call, "key" in request ? request.key : undefined);

export function answerNoun({ answer, asEvent }: Answer): string {
  if (asEvent && answer === "declined") return "the failure callback";
  return answer === "receipt" || answer === "callback" ? `the ${answer}` : `the answer "${answer}"`;
}

export function hopOf(transition: Transition, message: Question | Answer, fate: Hop["fate"]): Hop {
  const { actor } = transition.operation(message.call);
  return "request" in message
    ? { from: actor, to: PROVIDER, label: `${message.request.type} ${subjectOf(message)}`, fate }
    : { from: PROVIDER, to: actor, label: `${message.answer} ${withKey(message.call, message.key)}`, fate };
}

/** Sends a question. One to a local provider arrives at once, and so does asking for an authorization. */
export function ask(transition: Transition, actor: string, question: Question): void {
  const { call, request } = question;
  const instant = transition.table(call).traits.local || request.type === "authorize";
  const hop = hopOf(transition, question, instant ? "instant" : "sent");
  transition.tell(actor, requestClause(request.type, subjectOf(question)), hop);
  if (instant) act(transition, call, request);
  else
    transition.set({ questions: inserted(transition.next.questions, question, { merge: request.type !== "request" }) });
}

/** The provider hears a question, or makes a move of its own. */
export function act(transition: Transition, call: string, event: Request | ProviderMove): void {
  const operation = transition.operation(call);
  const table = transition.table(call);
  const source = transition.source(operation.source);
  const { state, answers, facts } = table.react(operation.state, event);
  transition.update(call, { state });
  for (const type of facts) transition.record({ type, call, effect: source?.effect } as Fact);
  const byEvent = table.traits.callbacks && source?.callback !== undefined;
  const key = "key" in event ? event.key : undefined;
  for (const answer of answers) {
    if (answer === "granted" || answer === "denied") authorize(transition, call, answer);
    else if (answer === "aborted") transition.tell(operation.actor, `the request for ${call} is withdrawn`);
    else if (answer === "callback" && byEvent) post(transition, { call, answer, asEvent: true });
    else if (answer === "declined" && "attempt" in event) {
      post(transition, { call, answer, key, attempt: event.attempt });
      if (byEvent && typeof source.callback === "function") post(transition, { call, answer, asEvent: true });
    } else if (answer !== "abort-missed" && (answer !== "accepted" || byEvent)) post(transition, { call, answer, key });
  }
  if (table.traits.local && answers.every((answer) => answer !== "receipt")) refuseRemoved(transition, call);
}

export function sendUndo(transition: Transition, call: string): void {
  const wait = transition.next.waits.find((other) => other.call === call && other.kind === "compensate");
  const checked = transition.source(wait?.source)?.checked ?? true;
  if (wait) ask(transition, wait.actor, { call, request: { type: "undo", checked } });
}

function authorize(transition: Transition, call: string, answer: "granted" | "denied"): void {
  if (answer === "denied") post(transition, { call, answer });
  else {
    transition.update(call, { granted: true });
    sendUndo(transition, call);
  }
}

/** An answer that nobody waits for is not sent. */
function post(transition: Transition, answer: Answer): void {
  const { waits, answers } = transition.next;
  if (!answer.asEvent && !waits.some((wait) => settles(answer, wait))) return;
  const noun = answerNoun(answer);
  const text = noun.endsWith('"') ? `answers "${answer.answer}"` : `sends ${noun}`;
  transition.tell(PROVIDER, text, hopOf(transition, answer, "sent"));
  transition.set({ answers: inserted(answers, answer, { merge: true }) });
}

/** With no timeouts, a local request that was removed or refused would otherwise be awaited for ever. */
function refuseRemoved(transition: Transition, call: string): void {
  const { state } = transition.operation(call);
  for (const wait of transition.next.waits) {
    if (wait.call !== call || wait.sent === undefined || transition.table(call).inProgress(state, wait.sent.key))
      continue;
    if (!transition.next.answers.some((answer) => settles(answer, wait)))
      post(transition, { call, answer: "declined", ...wait.sent });
  }
}
