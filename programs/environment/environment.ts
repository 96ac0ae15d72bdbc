// The two ways in which an environment changes: the process submits a request, or a scheduler takes a move.
// Both are pure: the result depends on the arguments alone, and only `narration` is written to.
import type { LedgerFact, Origin, ProcessRequest, Wake } from "../seam.ts";
import { abandon, deliver, sendBack, sendCall } from "./caller.ts";
import { afterUnknownWait, changeTimer, clearTimer, fireTimer, MONTH, parkTimer, startTimer } from "./clock.ts";
import { keepsAlive } from "./enabled.ts";
import { mayBeUnsent } from "./network.ts";
import { beginWait, takeWay } from "./offers.ts";
import { act } from "./provider.ts";
import type { Rules } from "./rules.ts";
import { type Budget, type Environment, isFault, type Move } from "./state.ts";
import { type Narration, Transition } from "./transition.ts";
import { noteBegun, noteOrigin, openNumbers } from "./waiting.ts";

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
  const told = narration?.clauses.length ?? 0;
  const request = origin ? noteOrigin(transition, made, origin) : made;
  switch (request.type) {
    case "dispatch":
    case "lookup":
    case "fence":
    case "compensate":
      sendCall(transition, request);
      break;
    case "offer":
      beginWait(transition, request);
      if (origin?.story?.hop) transition.hop(origin.story.hop, "sent");
      break;
    case "withdraw":
      abandon(transition, request.wait);
      break;
    case "record":
      recordFact(transition, request.fact);
      break;
    case "show":
    case "append": {
      const { name } = request;
      const value = origin?.story?.value ?? request.value;
      const whole = request.type === "show" ? value : [...(next.shown[name] as unknown[]), value];
      next.shown = { ...next.shown, [name]: whole };
      break;
    }
    case "choose": {
      const { label, others } = request;
      const traits = { kind: `choose ${label}`, thread: "choose", fair: true };
      const spends = others?.free ? undefined : (others?.fault as Budget | undefined);
      const isAllowed = !others || (next.faults < rules.settings.faults && (!spends || next.left[spends] > 0));
      next.choices = request.values.slice(0, isAllowed ? undefined : 1).map((value, index) => {
        const step = rules.steps.get({ actor: "agent", action: "choose", label, value }, traits);
        return { type: "choice", step, wakes: true, index, ...(others && index > 0 && { isFault: true, spends }) };
      });
      break;
    }
    case "start-timer":
      next.clock = startTimer(next.clock, request.timer, request.delay, request.repeats);
      break;
    case "clear-timer":
      next.clock = clearTimer(next.clock, request.timer);
      break;
    case "change-timer":
      next.clock = changeTimer(next.clock, request.timer, request.changes);
      break;
    case "park-timer":
      next.clock = parkTimer(next.clock, request.timer);
      break;
    case "defer-cancel":
      next.ledger = { ...next.ledger, cancelled: !request.deferred };
      next.cancelIsHeld = true;
      break;
    case "allow-late-crash":
      next.mayCrashLate = next.left.crash > 0;
      break;
    case "hold-cancel":
      next.cancelIsHeld = request.held;
      break;
    case "read-clock":
      next.ownClock ||= request.own;
      if (next.slowWait === "unneeded" && (request.own || rules.settings.timeouts !== 0)) next.slowWait = "unused";
      break;
    case "listen":
      next[request.to === "cancel" ? "signalHasListener" : "listening"] = request.listening;
      break;
    case "ask-faulted":
      if (next.faults > 0) transition.wakes.push({ type: "faulted" });
  }
  narration?.clauses.push(...narration.clauses.splice(told).map((clause) => ({ ...clause, place: origin?.place })));
  return transition;
}

function recordFact(transition: Transition, fact: LedgerFact): void {
  if (fact.type === "status") transition.report(fact.call, fact.status);
  else if (fact.type === "receipt") transition.hear(fact.call, "receipt");
  else transition.record(fact);
}

/** For a story: a process with no open wait is blocked on a promise of its own, most likely the one made at `place`. */
export function blockedAt(rules: Rules, before: Environment, place: string | undefined): Environment {
  const transition = new Transition(rules, before, undefined);
  noteBegun(transition, {}, place === undefined ? {} : { place });
  return transition.next;
}

/** `move` must be one of `enabledMoves(rules, before)`. */
export function take(rules: Rules, before: Environment, move: Move, narration?: Narration): Change {
  const transition = new Transition(rules, before, narration);
  const { next, wakes } = transition;
  const withinStep = move.type === "choice" || (move.type === "cancel" && move.withinStep);
  if (move.wakes && !withinStep) next.clock = afterUnknownWait(next.clock);
  if (move.spends) next.left = { ...next.left, [move.spends]: next.left[move.spends] - 1 };
  next.woken = move.wakes;
  next.mayCrashLate = false;
  if (isFault(move)) next.faults += 1;
  transition.partial = move.partial === true;
  switch (move.type) {
    case "start":
      next.due = [];
      next.started = true;
      // Only code that reads a clock can tell this start from the other, and it may do so first after a long wait.
      if (move.variantOf) [next.slowWait, next.ownClock] = ["unused", true];
      wakes.push({ type: "start", beforeMidnight: move.variantOf !== undefined });
      break;
    case "offered":
      takeWay(transition, move);
      break;
    case "receive":
      next.due = next.due.filter((due) => due !== (move.variantOf ?? move));
      deliver(transition, move.message, "delivered");
      break;
    case "receive-copy":
      next.due = next.due.with(next.due.indexOf(move.delivery), { ...move.delivery, copied: true });
      deliver(transition, move.delivery.message, "copied");
      break;
    case "drop":
      next.due = next.due.filter((due) => due !== move.delivery);
      narration?.hops.push(transition.hopOf(move.delivery.message, "lost"));
      break;
    case "provider":
      sendBack(transition, act(transition, move.call, move.event));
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
      // Each one multiplies the states, so there is only one unless the suite sets a limit on faults.
      if (!move.isFault || !Number.isFinite(rules.settings.faults)) next.slowWait = "used";
      next.clock = { ...next.clock, now: next.clock.now + move.milliseconds };
      break;
    case "cancel":
      transition.record({ type: "cancel", source: move.source });
      transition.note({ atCancel: openNumbers(before) });
      wakes.push({ type: "cancel", source: move.source });
      break;
    case "crash":
      if (move.step.name.unsent) next.due = next.due.filter((due) => !mayBeUnsent(next, due));
      for (const { wait, lasting } of next.waits) if (!lasting) transition.endWait(wait);
      next.clock = { ...next.clock, timers: [], immediates: [], parked: undefined };
      next.listening = false;
      if (next.ledger.ended) next.ledger = { ...next.ledger, ended: false };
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
  const { faults, clock } = environment;
  return { ...environment, faults: faults + 1, clock: { ...clock, now: clock.now + MONTH } };
}
