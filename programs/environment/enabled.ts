// What can happen next in an environment.
import { leeway, overtakingTimers, type Timer } from "./clock.ts";
import { isReady, mayBeUnsent, networkFaults } from "./network.ts";
import type { Rules } from "./rules.ts";
import type { Environment, Move } from "./state.ts";

/** In a fair order, a timer or timeout comes ahead of other moves once in this many turns, so that neither starves. */
const TIMER_TURN = 50;

/** Simpler moves come first: always taking the first gives the run in which nothing goes wrong. */
export function enabledMoves(rules: Rules, environment: Environment): readonly Move[] {
  const { choices, clock, left, ledger, due, timeouts } = environment;
  if (choices.length > 0) return choices;
  const { steps, chart, settings } = rules;
  const moves = promptMoves(rules, environment);
  const waiting = moves.length > 0 || timeouts.length > 0;
  const early = (move: Move): Move => (typeof settings.timeouts === "number" ? { ...move, spends: "early" } : move);
  if (moves.length === 0) moves.push(...timedMoves(rules, environment));
  else if (left.early > 0) moves.push(...timedMoves(rules, environment).map(early));
  if (cancellable(environment, hasWorkLeft(environment, moves))) moves.push(...rules.cancels);
  for (const timer of left.early > 0 ? overtakingTimers(clock) : []) {
    const step = steps.get({ actor: "agent", action: "timer", delay: String(timer.delay) });
    moves.push(early({ type: "timer", step, wakes: true, timer }));
  }
  // The provider cannot see the clock, so time need only pass straight after the program has run.
  if (environment.woken && waiting && environment.slowWait === "unused" && leeway(clock) > 0) {
    const step = steps.get({ actor: "agent", action: "wait" }, { weight: 0.5 });
    moves.push({ type: "slow-wait", step, wakes: false });
  }
  for (const operation of environment.operations) {
    for (const move of chart.moves(operation)) {
      if (move.step.fair === undefined && (!move.spends || left[move.spends] > 0)) moves.push(move);
    }
  }
  for (const item of due) {
    if (item.type === "deliver" && isReady(environment, item)) moves.push(...networkFaults(rules, environment, item));
  }
  if (left.crash > 0 && environment.started && !ledger.ended) {
    const crash = (details: { unsent?: "yes" }): Move => {
      const step = steps.get({ actor: "agent", action: "crash", ...details }, { weight: 0.3 });
      return { type: "crash", step, wakes: true, spends: "crash" };
    };
    moves.push(crash({}), ...(due.some((item) => mayBeUnsent(environment, item)) ? [crash({ unsent: "yes" })] : []));
  }
  return moves;
}

/** Whether the run has ended and left work of its own behind, such as a timer or a handler that has yet to run. */
export function hasWorkLeft({ ledger, waits }: Environment, moves: readonly Move[]): boolean {
  return ledger.ended && (waits.length > 0 || moves.some(({ wakes, step }) => wakes && step.fair !== undefined));
}

/** After the end, a cancel matters only to work that holds the signal. */
export function cancellable({ ledger, holdsSignal }: Environment, workLeft: boolean): boolean {
  return !ledger.cancelled && (!ledger.ended || (workLeft && holdsSignal));
}

/** The move to take at this turn of a fair order with no cancel and no faults. */
export function fairMove(rules: Rules, environment: Environment, turn: number): Move | undefined {
  const [prompt] = promptMoves(rules, environment);
  if (prompt && turn % TIMER_TURN !== TIMER_TURN - 1) return prompt;
  const timed = timedMoves(rules, environment);
  return timed[(prompt ? Math.floor(turn / TIMER_TURN) : turn) % timed.length] ?? prompt;
}

/** The fair moves that need no time to pass. */
function promptMoves(rules: Rules, environment: Environment): Move[] {
  const moves: Move[] = [];
  for (const operation of environment.operations) {
    for (const move of rules.chart.moves(operation)) if (move.step.fair !== undefined) moves.push(move);
  }
  for (const due of environment.due) if (isReady(environment, due)) moves.push(due);
  const [immediate] = environment.clock.immediates;
  if (immediate) moves.push(firing(rules, immediate, "immediate"));
  return moves;
}

function timedMoves(rules: Rules, { clock, timeouts }: Environment): readonly Move[] {
  const [timer] = clock.timers;
  return timer ? [firing(rules, timer, "timer"), ...timeouts] : timeouts;
}

function firing({ steps }: Rules, timer: Timer, action: string): Move {
  return { type: "timer", step: steps.get({ actor: "agent", action }, { fair: true }), wakes: true, timer };
}
