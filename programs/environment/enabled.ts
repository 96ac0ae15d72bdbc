// What can happen next in an environment.
import { isHeldBack, leeway, overtakingTimers, type Timer } from "./clock.ts";
import { isRunning, otherRunsOf } from "./facts.ts";
import { isReady, mayBeUnsent, networkFaults } from "./network.ts";
import { optionalWays } from "./offers.ts";
import { answersOverHttp } from "./provider.ts";
import type { Rules } from "./rules.ts";
import { type Environment, isFault, type Move, type OpenWait } from "./state.ts";
import { idleMoves } from "./waiting.ts";

/** In a fair order, a timer or timeout comes ahead of other moves once in this many turns, so that neither starves. */
const TIMER_TURN = 50;
/** Slow waits, in seconds. The longest one alone would outlast all of a program's time limits, and never just some. */
const SHORTER_WAITS = [2, 90, 420, 7200];
/** After the run's end, a chain of unref'd timers fires this many times at most, since the chain may be endless. */
export const UNREF_ROUNDS = 3;

const TIMER = { actor: "agent", action: "timer" };

/** Simpler moves come first: always taking the first gives the run in which nothing goes wrong. */
export function enabledMoves(rules: Rules, environment: Environment): readonly Move[] {
  const { choices, clock, left, ledger, due, timeouts } = environment;
  if (choices.length > 0) return choices;
  const { steps, settings } = rules;
  const moves = promptMoves(rules, environment);
  const first = moves.find((move) => move.type === "offered" && move.turn === "first");
  if (first) return [first, ...(cancellable(environment, true) ? rules.cancels : [])];
  const waiting = moves.length > 0 || timeouts.length > 0;
  const early = (move: Move): Move =>
    typeof settings.timeouts === "number" ? { ...move, spends: "early" } : asFault(move);
  if (moves.length === 0) moves.push(...timedMoves(rules, environment));
  else if (left.early > 0) moves.push(...timedMoves(rules, environment).map(early));
  if (left.early > 0 && isPassedOver(environment, clock.timers[0])) {
    const timer = liveTimers(environment)[0];
    if (timer === clock.timers[0] && timer && !isHeldBack(clock, timer))
      moves.push(early({ type: "timer", step: steps.unforced(steps.get(TIMER, { fair: true })), wakes: true, timer }));
  }
  if (cancellable(environment, hasWorkLeft(environment, moves))) moves.push(...rules.cancels);
  for (const timer of left.early > 0 ? overtakingTimers(liveTimers(environment)) : []) {
    if (isHeldBack(clock, timer)) continue;
    const step = steps.get({ actor: "agent", action: "timer", delay: String(timer.delay) });
    moves.push(early({ type: "timer", step, wakes: true, timer }));
  }
  // The provider cannot see the clock, so time need only pass straight after the program has run.
  if (environment.woken && waiting && environment.slowWait === "unused") moves.push(...slowWaits(rules, environment));
  // A second start, just before midnight, lets a new minute, day and year begin in the run's first moments.
  for (const start of environment.started || settings.timeouts === 0 ? [] : due) {
    const step = steps.get(
      { ...start.step.name, time: "before midnight" },
      { kind: "start before midnight", onDemand: true, weight: 0.2 },
    );
    moves.push({ ...start, step, variantOf: start });
  }
  for (const operation of environment.operations) {
    for (const move of rules.providerMoves(operation)) {
      if (move.step.fair !== undefined) continue;
      if (!move.spends || left[move.spends] > 0) moves.push(move);
      else if (move.spends === "error" && settings.overHttp.error && answersOverHttp(operation, move))
        moves.push({ ...move, spends: undefined, isFault: true });
    }
  }
  for (const item of due) {
    if (item.type === "receive" && isReady(environment, item)) moves.push(...networkFaults(rules, environment, item));
  }
  moves.push(...optionalWays(rules, environment, moves));
  if (left.crash > 0 && environment.started && (!ledger.ended || environment.mayCrashLate)) {
    const crash = (details: { unsent?: "yes" }): Move => {
      const step = steps.get({ actor: "agent", action: "crash", ...details }, { weight: 0.3 });
      return { type: "crash", step, wakes: true, spends: "crash" };
    };
    moves.push(crash({}), ...(due.some((item) => mayBeUnsent(environment, item)) ? [crash({ unsent: "yes" })] : []));
  }
  return environment.faults < settings.faults ? moves : moves.filter((move) => !isFault(move));
}

const asFault = (move: Move): Move => (move.isFault ? move : { ...move, isFault: true });

function slowWaits({ steps, settings }: Rules, { clock, ownClock }: Environment): Move[] {
  const longest = leeway(clock);
  const step = steps.get({ actor: "agent", action: "wait" }, { weight: 0.5 });
  // With `timeouts: 0` nothing is slow, but two readings of the clock can still differ.
  const lengths = settings.timeouts === 0 ? [0.001] : ownClock ? SHORTER_WAITS : [];
  const shorter = lengths
    .filter((seconds) => seconds * 1000 < longest)
    .map((seconds): Move => {
      const name = { ...step.name, seconds: String(seconds) };
      return {
        type: "slow-wait",
        step: steps.get(name, { thread: step.thread, weight: 0.15 }),
        wakes: false,
        isFault: settings.timeouts !== 0,
        milliseconds: seconds * 1000,
      };
    });
  return longest > 0 && settings.timeouts !== 0
    ? [{ type: "slow-wait", step, wakes: false, isFault: true, milliseconds: longest }, ...shorter]
    : shorter;
}

const isAwaited = ({ awaited }: OpenWait): boolean => awaited !== undefined;

export const isFair = ({ step }: Move): boolean => step.fair !== undefined;

/** Whether the run has ended, and so has every other run. */
export function isOver(environment: Environment): boolean {
  return environment.ledger.ended && !otherRunsOf(environment).some(isRunning);
}

/** Whether a run is left waiting with nothing due. */
export function isStuck(environment: Environment, moves: readonly Move[]): boolean {
  return !moves.some(isFair) && !isOver(environment);
}

/** Whether the run has ended and left work of its own behind, such as a wait, a timer or a handler that has yet to run. */
export function hasWorkLeft({ ledger, waits }: Environment, moves: readonly Move[]): boolean {
  return (
    ledger.ended &&
    (waits.some(isAwaited) ||
      moves.some(({ type, wakes, step }) => type === "timer" || (wakes && step.fair !== undefined)))
  );
}

/** After the run's end, a cancel matters only to a listener on the signal, or to work that is left. */
export function cancellable({ ledger, signalHasListener, cancelIsHeld }: Environment, workLeft: boolean): boolean {
  return !ledger.cancelled && !cancelIsHeld && (!ledger.ended || signalHasListener || workLeft);
}

/** The move to take at this turn of a fair order with no cancel and no faults. */
export function fairMove(rules: Rules, environment: Environment, turn: number): Move | undefined {
  const [prompt] = promptMoves(rules, environment);
  if (prompt && turn % TIMER_TURN !== TIMER_TURN - 1) return prompt;
  const timed = timedMoves(rules, environment);
  const move = timed[(prompt ? Math.floor(turn / TIMER_TURN) : turn) % timed.length];
  return move && prompt ? asFault(move) : (move ?? prompt);
}

/** The fair moves that need no time to pass. */
function promptMoves(rules: Rules, environment: Environment): Move[] {
  const moves: Move[] = [];
  for (const operation of environment.operations) {
    for (const move of rules.providerMoves(operation)) if (move.step.fair !== undefined) moves.push(move);
  }
  for (const due of environment.due) if (isReady(environment, due)) moves.push(due);
  const [immediate] = environment.clock.immediates;
  if (immediate) moves.push(firing(rules, environment, immediate));
  if (immediate?.quick || environment.waits.some(isQuick)) return quickFirst(environment, moves);
  return moves.length === 0 ? [...idleMoves(environment), ...parkedMoves(rules, environment)] : moves;
}

const isBackgroundInterval = ({ background, repeats }: Timer): boolean => background === true && repeats === true;

/** An interval in the background fires only as an early timer, unless the run has nothing else to wait for. */
function isPassedOver(environment: Environment, timer: Timer | undefined): boolean {
  if (timer === undefined || !isBackgroundInterval(timer)) return false;
  return environment.ledger.ended || !environment.clock.timers.every(isBackgroundInterval);
}

const isQuick = ({ ways }: OpenWait): boolean => ways[0]?.quick === true;

function quickFirst({ waits }: Environment, moves: readonly Move[]): Move[] {
  const quick = moves.filter((move) =>
    move.type === "timer" ? move.timer.quick : waits.some((open) => open.wait === move.wait && isQuick(open)),
  );
  return [...quick, ...moves.flatMap((move) => (quick.includes(move) ? [] : move.wakes ? asFault(move) : move))];
}

function timedMoves(rules: Rules, environment: Environment): readonly Move[] {
  const { clock, timeouts, due } = environment;
  const hurried = clock.timers.find(({ quick }) => quick);
  const isIdling = hurried && due.some((move) => move.type === "offered" && move.turn === "last");
  const next = isIdling ? clock.timers.find(({ repeats }) => !repeats) : undefined;
  const timer = next ?? liveTimers(environment).find((each) => !isPassedOver(environment, each));
  return timer && !isHeldBack(clock, timer) ? [firing(rules, environment, timer), ...timeouts] : timeouts;
}

/** A program may be waiting for its pool to close, as one does that ends when nothing keeps it alive. */
function parkedMoves({ steps }: Rules, { clock, ledger, waits }: Environment): Move[] {
  const [timer] = clock.parked ?? [];
  if (timer === undefined || ledger.ended || clock.timers.some(({ ref }) => ref) || waits.length > 0) return [];
  return [{ type: "timer", step: steps.get({ ...TIMER, of: "an idle pool" }, { fair: true }), wakes: true, timer }];
}

function liveTimers(environment: Environment): readonly Timer[] {
  const { timers } = environment.clock;
  return timers.length === 0 || keepsAlive(environment) ? timers : timers.filter(({ round }) => round < UNREF_ROUNDS);
}

/**
 * Whether the program has anything that keeps Node alive. If not, a script would exit, while a server would go on.
 * So the timers that remain may fire, but need not.
 */
export function keepsAlive({ waits, clock, listening, ledger }: Environment): boolean {
  const ref = (timer: Timer): boolean => timer.ref && !(timer.background && ledger.ended);
  return waits.some(isAwaited) || clock.timers.some(ref) || clock.immediates.some(ref) || (listening && !ledger.ended);
}

function firing({ steps }: Rules, environment: Environment, timer: Timer): Move {
  const passes = isPassedOver(environment, environment.clock.timers[0]) && { past: "an interval" };
  const name = timer.delay === undefined ? { actor: "agent", action: "immediate" } : { ...TIMER, ...passes };
  const step = steps.get(name, { fair: true });
  return { type: "timer", step: keepsAlive(environment) ? step : steps.unforced(step), wakes: true, timer };
}
