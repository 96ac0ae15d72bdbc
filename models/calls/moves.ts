// The steps that happen outside the machines: deliveries, the providers' moves, timeouts, faults and the cancel.

import { Numbering, type StepName } from "../../checker/step.ts";
import { calling, InputError } from "../../checker/support/errors.ts";
import { brief } from "../../checker/support/validate.ts";
import { describe } from "../../statecharts/actors/plain.ts";
import { RESTART } from "../../statecharts/actors/promise-link.ts";
import type { ServiceMove } from "../../statecharts/compose/service.ts";
import {
  canBeLost,
  type DeliveryAction,
  deliveries,
  deliveryName,
  PROVIDER,
  providerStep,
  type Question,
} from "../network/message.ts";
import { givenKey, subjectOf } from "../network/state.ts";
import { deliveryClause, deliveryGist, providerClause, providerGist, stopGist } from "../network/words.ts";
import { send } from "./caller.ts";
import { act } from "./exchange.ts";
import { type Answer, type Outside, settles, type Wait } from "./state.ts";
import { type Rules, Transition } from "./transition.ts";

type Traits = Omit<ServiceMove<Outside>, "name" | "next" | "sends">;

/** Adds one move, unless it spends a budget that is 0. The first clause that `take` tells opens the story. */
type Offer = (name: StepName, traits: Traits, take: (transition: Transition) => void) => void;

export function movesOf(rules: Rules, state: Outside): ServiceMove<Outside>[] {
  const moves: ServiceMove<Outside>[] = [];
  const numbering = new Numbering();
  const offer: Offer = (name, traits, take) => {
    if (traits.budget !== undefined && Reflect.get(rules.settings, traits.budget) === 0) return;
    const transition = new Transition(rules, state);
    take(transition);
    moves.push({ ...traits, name: numbering.unique(name), next: transition.next, sends: transition.sends });
  };
  const now = new Transition(rules, state);
  for (const question of new Map(state.questions.map((each) => [JSON.stringify(each), each])).values())
    offerQuestion(offer, now, question);
  for (const { id: call, state: at } of state.operations) {
    for (const move of now.chartOf(call).offers(at)) {
      const { name, event, fair, budget } = providerStep(call, move);
      offer(name, { fair, budget }, (transition) => {
        transition.tell(
          providerClause(event.type, subjectOf(state, { call, ...event })),
          PROVIDER,
          undefined,
          providerGist(event.type, call),
        );
        act(transition, call, event);
      });
    }
  }
  for (const answer of state.answers) (answer.asEvent ? offerCallback : offerAnswer)(offer, now, answer);
  for (const wait of state.waits) if (canTimeOut(now, wait)) offerTimeout(offer, wait);
  if (!state.ledger.ended) offerInterruptions(offer, now);
  return moves;
}

function tellDelivery(transition: Transition, action: DeliveryAction, message: Question | Answer): void {
  const hop = transition.hopOf(message, deliveries[action].fate);
  transition.tell(
    deliveryClause(action, message.type, subjectOf(transition.next, message)),
    hop.to,
    hop,
    deliveryGist(action, message.type, message.call),
  );
}

function offerQuestion(offer: Offer, now: Transition, question: Question): void {
  for (const action of ["receive", "receive-copy", "drop"] as const) {
    const { budget } = deliveries[action];
    offer(deliveryName(action, question, ""), { fair: action === "receive", budget }, (transition) => {
      const { next } = transition;
      tellDelivery(transition, action, question);
      if (action !== "receive-copy") next.questions = next.questions.toSpliced(next.questions.indexOf(question), 1);
      if (action !== "drop") act(transition, question.call, question);
    });
  }
  const { call } = question;
  if (question.type !== "request" || !now.chartOf(call).traits.keys) return;
  if (givenKey(now.operation(call), question.key) !== undefined) return;
  // With no key, nothing tells the provider that a copy is one. Saved files have the plain step, so this is a second one.
  offer({ ...deliveryName("receive-copy", question, ""), as: "new" }, { budget: "duplicate" }, (transition) => {
    tellDelivery(transition, "receive-copy", question);
    act(transition, call, { ...question, key: transition.nameKey(call, undefined) });
  });
}

/** An answer stays in flight until each promise that waits for it has received it. */
function offerAnswer(offer: Offer, now: Transition, answer: Answer): void {
  const { call, type } = answer;
  const waits = now.next.waits.filter((wait) => settles(answer, wait));
  const others = now.next.answers.filter((other) => other !== answer);
  const clause = deliveryClause("receive", type, subjectOf(now.next, answer));
  const hop = now.hopOf(answer, waits.length > 1 ? "copied" : "delivered");
  for (const wait of waits) {
    const { outputs = [] } = now.source(wait.source) ?? {};
    const several = outputs.length > 1 && type !== "error" && type !== "declined";
    for (const choice of several ? outputs.keys() : [0]) {
      const output = describe(outputs[choice]);
      const name = { ...deliveryName("receive", answer, wait.actor), ...(several && { output }) };
      offer(name, { fair: `${wait.promise} ${JSON.stringify(answer)}` }, (transition) => {
        const [which, gist] = [several ? `, with ${output}` : "", deliveryGist("receive", type, call)];
        transition.tell(clause + which, wait.actor, hop, { ...gist, brief: gist.brief + which });
        if (waits.length === 1) transition.next.answers = others;
        transition.settle(wait, type, choice);
      });
    }
  }
  if (!canBeLost(type, now.isLocal(call))) return;
  offer(deliveryName("drop", answer, ""), { budget: "drop" }, (transition) => {
    tellDelivery(transition, "drop", answer);
    transition.next.answers = others;
  });
}

/** A callback is never lost, and can come again at any time. */
function offerCallback(offer: Offer, now: Transition, answer: Answer): void {
  const { id: call, caller: actor, source, receipt: issued } = now.operation(answer.call);
  const { callback } = now.source(source) ?? {};
  const [outcome, receipt] = answer.type === "callback" ? (["committed", issued] as const) : (["failed"] as const);
  const where = `The callback of the call "${source}"`;
  const event =
    typeof callback === "function" ? calling(where, () => callback({ id: call, outcome, receipt })) : callback;
  if (event === undefined) return;
  if (typeof event?.type !== "string") throw new InputError(`${where} must give an event, not ${brief(event)}.`);
  offer(deliveryName("receive", answer, actor), { fair: true }, (transition) => {
    transition.tell(deliveryClause("receive", answer.type, call), actor, transition.hopOf(answer, "copied"));
    transition.hear(call, answer.type);
    transition.send(actor, event);
  });
}

/** Waiting for an authorization crosses no network. */
function canTimeOut(now: Transition, { call, kind }: Wait): boolean {
  const authorizing = kind === "compensate" && !now.operation(call).granted;
  return now.rules.settings.timeouts && !now.isLocal(call) && !authorizing;
}

function offerTimeout(offer: Offer, wait: Wait): void {
  const { actor, call, kind, fair } = wait;
  const message = kind === "compensate" ? "undo" : kind;
  offer({ actor, action: "timeout", call, ...(kind !== "dispatch" && { message }) }, { fair }, (transition) => {
    transition.tell(`times out on ${kind === "dispatch" ? call : `the ${message} for ${call}`}`, actor);
    transition.settle(wait, "timeout");
  });
}

function offerInterruptions(offer: Offer, { rules, next: state }: Transition): void {
  const { cancel, actors, journal } = rules.settings;
  if (cancel && !state.ledger.cancelled) {
    const { actor, event, source } = cancel;
    rules.seen.cancellable = true;
    offer({ actor, action: "cancel" }, { thread: "cancel", weight: 0.3 }, (transition) => {
      transition.tell(`is told to stop (${source})`, actor, undefined, stopGist(source));
      transition.record({ type: "cancel", source });
      transition.send(actor, event);
    });
  }
  for (const actor of actors) {
    offer({ actor, action: "crash" }, { budget: "crash" }, (transition) => {
      const waits = state.waits.filter((wait) => wait.actor === actor);
      transition.tell(`crashes and ${journal === "none" ? "restarts" : "resumes from its snapshot"}`, actor);
      for (const wait of waits) transition.endWait(wait);
      if (journal === "write-ahead") {
        for (const wait of waits)
          send(transition, wait, wait.sent && givenKey(transition.operation(wait.call), wait.sent.key));
      } else {
        transition.send(actor, { type: RESTART });
        if (state.ledger.cancelled && actor === cancel?.actor) transition.send(actor, cancel.event);
      }
    });
  }
}
