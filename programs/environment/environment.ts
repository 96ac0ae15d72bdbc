// The two ways in which an environment changes: the process submits a request, or a scheduler takes a move.
// Both are pure: the result depends on the arguments alone, and only `narration` is written to.
import { ON_DISK, type Origin, type ProcessRequest, type Wake } from "../seam.ts";
import { abandon, ask, askModel, dispatch, hear, hearAll, hearCallback, loseTrack } from "./caller.ts";
import { afterUnknownWait, clearTimer, fireTimer, MONTH, refTimer, startTimer } from "./clock.ts";
import { keepsAlive } from "./enabled.ts";
import { isRunning, keyOf } from "./facts.ts";
import { awaitBody, turnAway } from "./http.ts";
import { mayBeUnsent, noteCopy, post } from "./network.ts";
import { act, arrive, nameKey } from "./provider.ts";
import type { Rules } from "./rules.ts";
import type { Environment, Message, Move } from "./state.ts";
import { type Narration, Transition } from "./transition.ts";
import { noteOrigin, openNumbers } from "./waiting.ts";

export interface Change {
  readonly next: Environment;
  /** What the process is to hear now, in order. */
  readonly wakes: readonly Wake[];
}

export function submit(
  rules: Rules,
  before: Environment,
  made: ProcessRequest,
  narration?: Narration,
  origin?: Origin,
): Change {
  const transition = new Transition(rules, before, narration);
  const { next } = transition;
  const told = narration?.clauses.length;
  const request = origin ? noteOrigin(transition, made, origin) : made;
  switch (request.type) {
    case "dispatch":
      dispatch(transition, request);
      break;
    case "lookup":
    case "fence":
    case "compensate":
      ask(transition, request);
      break;
    case "ask-model":
      askModel(transition, request.call, request.wait);
      break;
    case "read-body":
      awaitBody(transition, request.call, request.wait);
      break;
    case "pause": {
      const { wait, label, lane, text, disk } = request;
      const kind = disk ? ON_DISK : `resume ${label}`;
      const step = rules.steps.get({ actor: lane, action: "resume", label }, { kind, fair: true });
      next.waits = [...next.waits, { wait, pause: label, ...(disk && { disk }) }];
      next.due = [...next.due, { type: "resume", step, wakes: true, wait, text }];
      break;
    }
    case "abandon":
      abandon(transition, request.wait);
      break;
    case "report": {
      const { call, status } = request;
      if (status === "unresolved" || status === "cancelled-outcome-unknown") loseTrack(transition, call);
      transition.record({ type: "status", call, status });
      transition.tell(`${call} is now "${status}"`);
      break;
    }
    case "announce":
      next.announced = [...next.announced, request.call];
      transition.record({ type: "dispatch", call: request.call });
      transition.tell(`${request.call} is dispatched`);
      break;
    case "effect": {
      const { call } = request;
      if (!next.announced.includes(call)) transition.record({ type: "dispatch", call });
      transition.record({ type: "commit", call, effect: true });
      transition.record({ type: "receipt", call, receipt: transition.operation(call).receipt });
      transition.tell(`${call} takes effect`);
      break;
    }
    case "unsent":
      transition.tell(`${request.subject} is not sent, because its signal has aborted`);
      break;
    case "mark":
      next.marks = [...next.marks, request.name];
      transition.tell(`marks "${request.name}"`, "agent");
      break;
    case "send": {
      const { label, message } = request;
      const hop = { from: "agent", to: "peer", label };
      transition.tell(`"${label}" is sent`);
      post(transition, { payload: { type: "message", message }, hop, noun: `"${label}"`, fields: { message: label } });
      break;
    }
    case "choose": {
      const { label } = request;
      const traits = { kind: `choose ${label}`, thread: "choose", fair: true };
      next.choices = request.values.map((value, index) => {
        const step = rules.steps.get({ actor: "agent", action: "choose", label, value }, traits);
        return { type: "choice", step, wakes: true, index };
      });
      break;
    }
    case "start-timer":
      next.clock = startTimer(next.clock, request.timer, request.delay);
      break;
    case "clear-timer":
      next.clock = clearTimer(next.clock, request.timer);
      break;
    case "ref-timer":
      next.clock = refTimer(next.clock, request.timer, request.ref);
      break;
    case "signal-listeners":
      next.signalHasListener = request.any;
      break;
    case "left-open":
      transition.note({ leftOpen: request.leaks });
      break;
    case "history": {
      const faults = request.faults.map((fault) => ({ ...fault, ...placeOf(origin) }));
      if (faults.length > 0) transition.note({ historyFaults: [...next.facts.historyFaults, ...faults] });
      break;
    }
    case "other-run":
      noteOtherRun(transition, request, origin);
      break;
    case "blocked":
      transition.note({ origins: { ...next.facts.origins, [keyOf({})]: placeOf(request) } });
      break;
    case "unwatched-body":
    case "worded-error":
    case "tool-asked":
      break;
    case "read-clock":
      next.ownClock ||= request.own;
      if (next.slowWait === "unneeded" && (request.own || rules.settings.timeouts !== 0)) next.slowWait = "unused";
      break;
    case "listen":
      next.listening = true;
      break;
    case "end":
      transition.record({ type: "end" });
      transition.tell("the run ends");
  }
  if (origin?.place && narration?.clauses.length !== told) narration?.places.push(origin.place);
  return transition;
}

/** `move` must be one of `enabledMoves(rules, before)`. */
export function take(rules: Rules, before: Environment, move: Move, narration?: Narration): Change {
  const transition = new Transition(rules, before, narration);
  const { next, wakes } = transition;
  const withinStep = move.type === "choice" || (move.type === "cancel" && move.withinStep);
  if (move.wakes && !withinStep) next.clock = afterUnknownWait(next.clock);
  if (move.spends) next.left = { ...next.left, [move.spends]: next.left[move.spends] - 1 };
  next.woken = move.wakes;
  transition.lateBody = move.step.name.body !== undefined;
  switch (move.type) {
    case "start":
      next.due = [];
      next.started = true;
      // Only code that reads a clock can tell this start from the other, and it may do so first after a long wait.
      if (move.variantOf) [next.slowWait, next.ownClock] = ["unused", true];
      wakes.push({ type: "start", beforeMidnight: move.variantOf !== undefined });
      break;
    case "resume":
      transition.resolve(move.wait, "resume");
      break;
    case "failure":
      if (move.failure === "rate-limit" || move.failure === "fail-to-connect") turnAway(transition, move.wait);
      transition.resolve(move.wait, move.failure);
      break;
    case "deliver":
      next.due = next.due.filter((due) => due !== (move.variantOf ?? move));
      receive(transition, move.message, "delivered");
      break;
    case "copy":
      noteCopy(transition, move.delivery);
      receive(transition, move.delivery.message, "copied");
      break;
    case "drop":
      next.due = next.due.filter((due) => due !== move.delivery);
      transition.hop(move.delivery.message.hop, "lost");
      break;
    case "provider":
      hearAll(transition, act(transition, move.call, move.event));
      break;
    case "timer":
      next.clock = fireTimer(
        next.clock,
        move.timer,
        next.ledger.ended && !keepsAlive(before) ? move.timer.round + 1 : 0,
      );
      wakes.push({ type: "timer", timer: move.timer.id });
      break;
    case "slow-wait":
      next.slowWait = "used";
      next.clock = { ...next.clock, now: next.clock.now + move.milliseconds };
      break;
    case "cancel":
      transition.record({ type: "cancel", source: move.source });
      transition.note({ atCancel: openNumbers(before) });
      wakes.push({ type: "cancel", source: move.source });
      break;
    case "crash":
      if (move.step.name.unsent) next.due = next.due.filter((due) => !mayBeUnsent(next, due));
      for (const { wait } of next.waits) transition.endWait(wait);
      next.clock = { ...next.clock, timers: [], immediates: [] };
      next.listening = false;
      transition.note({ otherRuns: next.facts.otherRuns.filter((run) => !isRunning(run)) });
      wakes.push({ type: "crash" }, { type: "start" });
      break;
    case "choice":
      next.choices = [];
      wakes.push({ type: "choice", index: move.index });
  }
  return transition;
}

/** Lets a month pass, as if the process had been suspended. Timers that fall due meanwhile fire late. */
export function aMonthLater(environment: Environment): Environment {
  return { ...environment, clock: { ...environment.clock, now: environment.clock.now + MONTH } };
}

const placeOf = (origin: { readonly place?: string | undefined } | undefined): { place?: string } =>
  origin?.place === undefined ? {} : { place: origin.place };

const OTHER_RUN_VERBS = { running: "starts", resolved: "ends", rejected: "fails", aborted: "is aborted" };

function noteOtherRun(
  transition: Transition,
  { label, state }: Extract<ProcessRequest, { type: "other-run" }>,
  origin: Origin | undefined,
): void {
  const { otherRuns } = transition.next.facts;
  const ended = otherRuns.map((run) => (run.label === label && isRunning(run) ? { ...run, state } : run));
  transition.note({ otherRuns: state === "running" ? [...otherRuns, { label, state, ...placeOf(origin) }] : ended });
  transition.tell(`the other run "${label}" ${OTHER_RUN_VERBS[state]}`);
}

function receive(transition: Transition, { payload, hop }: Message, fate: "delivered" | "copied"): void {
  transition.hop(hop, fate);
  if (payload.type === "message") transition.wakes.push(payload);
  else if (payload.type === "callback") hearCallback(transition, payload.callback, payload.waits);
  else if (payload.type === "answer") hear(transition, payload.exchange, payload.answer);
  else {
    const { exchange } = payload;
    let { request } = exchange;
    // With no key, nothing tells the provider that a copy is one.
    if (fate === "copied" && request.type === "request" && exchange.key === undefined) {
      const effect = transition.operation(exchange.call).effective.includes(request.key);
      request = { ...request, key: nameKey(transition, exchange.call, undefined, effect) };
    }
    arrive(transition, exchange, request);
  }
}
