// The ways in which a wait can end that the process has offered: a resource's steps, and the failures of a call.
import type { Way } from "../seam.ts";
import { mayBeUnsent, questionIn } from "./network.ts";
import type { Rules } from "./rules.ts";
import type { Due, Environment, Move, Offered, OpenWait } from "./state.ts";
import type { Transition } from "./transition.ts";
import { originOf } from "./waiting.ts";

const isTimeout = ({ fault, onDemand }: Way): boolean => fault === "timeout" && !onDemand;

/** Whether the environment keeps its move in `due` or `timeouts`. */
const isListed = (way: Way): boolean => way.fair === true || isTimeout(way);

function moveOf(rules: Rules, { wait, exchange }: OpenWait, way: Way, index: number): Offered {
  const { fault, kind, onDemand, beyondBounds, turn } = way;
  const name: Record<string, string> & Way["step"] = exchange
    ? { actor: way.step.actor, action: way.step.action, call: exchange.call }
    : way.step;
  if (exchange && exchange.type !== "request") name.message = exchange.type;
  const fair = fault ? isTimeout(way) : way.fair;
  const weight = onDemand || beyondBounds || fault === "error" || fault === "decline" ? 0.5 : 1;
  const step = rules.steps.get(name, { kind, fair, onDemand, beyondBounds, weight });
  // A timeout is a fault only where it comes early, which `enabledMoves` decides.
  const isFault = way.free === true;
  const spends = fault === "timeout" || isFault ? undefined : fault;
  return {
    type: "offered",
    step,
    wakes: fault !== "drop" || way.heard === true,
    wait,
    way: index,
    spends,
    isFault,
    turn,
  };
}

/** Begins a wait, or replaces the one with its number. Its fair ways are then due, and its timeout is set. */
export function beginWait({ next, rules }: Transition, open: OpenWait, canTimeOut = true): void {
  next.waits = next.waits.filter(({ wait }) => wait !== open.wait).concat(open);
  open.ways.forEach((way, index) => {
    if (way.fair) next.due = [...next.due, moveOf(rules, open, way, index)];
    else if (isTimeout(way) && canTimeOut && rules.settings.timeouts !== false)
      next.timeouts = [...next.timeouts, moveOf(rules, open, way, index)];
  });
}

const carries = (due: Due, wait: number): boolean => questionIn(due)?.wait === wait;

/** The ways that are neither fair nor a plain timeout, and the variants of `moves` that only an `inspect` can tell apart. */
export function optionalWays(rules: Rules, environment: Environment, moves: readonly Move[]): Move[] {
  const added: Move[] = [];
  for (const open of environment.waits) {
    const { wait, exchange, ways, partial } = open;
    if (!partial && ways.every(isListed)) continue;
    const own = moves.filter((move) => move.wait === wait);
    const timeout = own.find((move) => move.type === "offered" && ways[move.way]?.fault === "timeout");
    const answers = own.filter((move) => move !== timeout);
    const isUnsent = (): boolean => environment.due.some((due) => carries(due, wait) && mayBeUnsent(environment, due));
    for (const [index, way] of ways.entries()) {
      const { fault } = way;
      const isSpent = fault && fault !== "timeout" && environment.left[fault] === 0 && !way.free;
      if (way.fair || isSpent || (fault === "timeout" && !(way.onDemand && timeout))) continue;
      if (way.unsent && exchange && !isUnsent()) continue;
      const move = moveOf(rules, open, way, index);
      added.push(
        way.onDemand ? { ...move, spends: timeout?.spends, isFault: timeout?.isFault, variantOf: timeout } : move,
      );
      if (!way.onDemand && !way.beyondBounds && !way.whole) answers.push(move);
    }
    for (const move of partial ? answers : []) {
      const traits = { kind: "partial answer", onDemand: true, weight: 0.5 };
      const step = rules.steps.get({ ...move.step.name, ...partial }, traits);
      added.push({ ...move, step, variantOf: move, partial: true });
    }
  }
  return added;
}

export function takeWay(transition: Transition, { wait, way }: Offered): void {
  const { next } = transition;
  const { ways } = next.waits.find((open) => open.wait === wait) as OpenWait;
  const { step, fault, unsent, heard } = ways[way] as Way;
  const hop = transition.narrated && originOf(next, { wait })?.story?.hop;
  if (hop) transition.hop(hop, fault === "drop" ? "lost" : fault === "duplicate" ? "copied" : "delivered");
  if (unsent) next.due = next.due.filter((due) => !carries(due, wait));
  if (fault === "duplicate") transition.answer(wait, (ways[0] as Way).step.action);
  else {
    transition.endWait(wait);
    if (fault !== "drop" || heard) transition.answer(wait, step.action, "", fault);
  }
}
