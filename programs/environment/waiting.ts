// What a process is waiting for and has left behind, read from its environment.
import type { Leak, Wait } from "../../models/program-facts.ts";
import type { Numbers, Origin, ProcessRequest } from "../seam.ts";
import { keyOf } from "../seam.ts";
import type { Timer } from "./clock.ts";
import { idInRun, otherCall } from "./facts.ts";
import type { Environment, Move } from "./state.ts";
import type { Transition } from "./transition.ts";

/** A timer of up to this many milliseconds only yields to the event loop. */
const YIELD = 1;
export const isYield = ({ delay = 0 }: Timer): boolean => delay <= YIELD;

/**
 * Remembers where the wait or timer of this request began. Returns the request, with an operation of another run renamed,
 * so that it is never taken for one of the run's own.
 */
export function noteOrigin(transition: Transition, request: ProcessRequest, origin: Origin): ProcessRequest {
  if (request.type === "start-timer" || "ways" in request) noteBegun(transition, request, origin);
  const { run } = origin;
  if (run === undefined) return request;
  const renamed = <T extends object>(named: T): T => {
    if (!("call" in named)) return named;
    const [known, { facts }] = [String(named.call), transition.next];
    const id = idInRun(run, known);
    if (!otherCall(facts, id)) transition.note({ otherCalls: [...facts.otherCalls, { id, known }] });
    return { ...named, call: id };
  };
  if (request.type === "record") return { ...request, fact: renamed(request.fact) };
  if (request.type !== "offer") return renamed(request);
  return { ...request, ways: request.ways.map((way) => ({ ...way, step: renamed(way.step) })) };
}

export function noteBegun(transition: Transition, item: Partial<Numbers>, origin: Origin): void {
  const { facts, waits, clock } = transition.next;
  const open = [...waits.map(keyOf), ...[...clock.timers, ...clock.immediates].map(({ id }) => keyOf({ timer: id }))];
  const kept = Object.entries(facts.origins).filter(([key]) => open.includes(key));
  transition.note({ origins: { ...Object.fromEntries(kept), [keyOf(item)]: origin } });
}

export function originOf({ facts }: Environment, item: Partial<Numbers>): Origin | undefined {
  return facts.origins[keyOf(item)];
}

/** The highest numbers that are open now. Whatever begins later has a higher one. */
export function openNumbers({ waits, clock }: Environment): Numbers {
  return {
    wait: Math.max(-1, ...waits.map(({ wait }) => wait)),
    timer: Math.max(-1, ...clock.timers.map(({ id }) => id)),
  };
}

const timerText = ({ delay }: Timer): string => `a timer of ${delay} ms`;

/** Each open wait and timer. */
export function openWaits(environment: Environment): Wait[] {
  const { waits, clock, facts } = environment;
  const entry = (source: keyof Numbers, id: number, what: Pick<Wait, "kind" | "text" | "call">): Wait => {
    const { story, ...origin } = originOf(environment, { [source]: id }) ?? {};
    return { ...what, afterCancel: facts.atCancel !== undefined && id > facts.atCancel[source], ...origin };
  };
  return [
    ...waits.flatMap(({ wait, awaited }) => (awaited ? entry("wait", wait, awaited) : [])),
    ...clock.timers.map((timer) => ({
      ...entry("timer", timer.id, { kind: "timer", text: timerText(timer) }),
      ...(timer.background && { afterCancel: false }),
    })),
  ];
}

/** The steps of `world.idle`, if no timer or timeout stands in their way. Any other step that is due comes first. */
export function idleMoves({ due, timeouts, clock }: Environment): Move[] {
  const moves = due.filter((move) => move.type === "offered" && move.turn === "last");
  const isWork = ({ ref, repeats, background }: Timer): boolean => ref && !repeats && !background;
  return moves.length === 0 || timeouts.length > 0 || clock.timers.some(isWork) ? [] : moves;
}

/** What a process that is between two steps is left waiting for. A process that has only yielded waits for nothing. */
export function waitsAtRest(environment: Environment): Wait[] {
  const { started, clock, ledger } = environment;
  if (!started || clock.immediates.length > 0 || clock.timers.some(isYield)) return [];
  if (environment.waits.some(({ brief }) => brief)) return [];
  if (!environment.waits.some(({ awaited }) => awaited) && idleMoves(environment).length > 0) return [];
  const waits = openWaits(environment);
  if (waits.length > 0 || ledger.ended) return waits;
  const text = "a promise that the world does not know of";
  return [{ kind: "promise", text, afterCancel: false, ...originOf(environment, {}) }];
}

/**
 * Whether a cancelled process has yielded to a short timer while an older wait is open. The timer would really fire at
 * once, but to come ahead of that wait counts as a fault. So a limit on faults can hide what the process does next.
 */
export function hasYieldedPastWait({ ledger, clock, waits, facts }: Environment): boolean {
  if (ledger.ended || facts.atCancel === undefined) return false;
  const { wait: newest } = facts.atCancel;
  return waits.some(({ wait }) => wait <= newest) && clock.timers.some(isYield);
}

/** What a run that has ended has left behind, between two steps. The timers of other runs are not its leaks. */
export function leaksAtRest(environment: Environment): Leak[] {
  const { ledger, clock, shown } = environment;
  if (!ledger.ended) return [];
  const timers = clock.timers.flatMap((timer): Leak[] => {
    const origin = originOf(environment, { timer: timer.id });
    return timer.ref && !timer.background && origin?.run === undefined
      ? [{ kind: "timer", text: timerText(timer), ...origin }]
      : [];
  });
  return [...(shown.leaks as Leak[]), ...timers];
}
