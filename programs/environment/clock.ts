// Virtual time, as a value.
//
// It departs from Node on purpose: the clock moves only when a timer fires or in a slow wait, and every other step
// takes an unknown time. So the moment at which a timer was set is known only within limits, and a timer with a later
// deadline can fire first.
import type { TimerTraits } from "../seam.ts";

export interface Timer extends TimerTraits {
  readonly id: number;
  /** In milliseconds. An immediate has none. */
  readonly delay: number | undefined;
  /** When it is due, if the steps before it took no time. */
  readonly deadline: number;
  /** When it is due, if they took as long as they could without another timer firing. */
  readonly latest: number;
  /** Timers of one era are a known time apart, because only timers came between them. Later eras are larger. */
  readonly era: number;
  /** The ID of the first timer that was started in the same step. */
  readonly batch: number;
  /** Its place in a chain of unref'd timers that start one another after the run's end. See `UNREF_ROUNDS`. */
  readonly round: number;
}

export interface Clock {
  /** Milliseconds since the run began. */
  readonly now: number;
  /** The latest that the time could really be, for the code that is running. */
  readonly latest: number;
  /** The `era`, `batch` and `round` of the timers that the running code starts. */
  readonly era: number;
  readonly batch: number | undefined;
  readonly round: number;
  /** By deadline, then by age. */
  readonly timers: readonly Timer[];
  readonly immediates: readonly Timer[];
  /** Those of idle pools. They are no waits, and hold back no other timer. */
  readonly parked?: readonly Timer[] | undefined;
}

/** How long a slow wait takes when no timer limits it: longer than any usual lease, token or cache entry lasts. */
export const MONTH = 31 * 24 * 3_600_000;

/** Up to this delay, in milliseconds, a timer can come before a `setImmediate` of the same step, if that step is slow. */
const SHORT = 50;
/** How late, in milliseconds, a real timer is taken to fire at most. */
const LATENESS = 25;

export const startingClock: Clock = {
  now: 0,
  latest: 0,
  era: 0,
  batch: undefined,
  round: 0,
  timers: [],
  immediates: [],
};

export function startTimer(clock: Clock, id: number, delay: number | undefined, repeats?: true): Clock {
  const { now, latest, era, batch = id, round, timers, immediates } = clock;
  const timer: Timer = {
    id,
    delay,
    deadline: now + (delay ?? 0),
    latest: latest + (delay ?? 0),
    era,
    batch,
    ref: true,
    repeats,
    round,
  };
  if (delay === undefined) return { ...clock, batch, immediates: [...immediates, timer] };
  const place = timers.findLastIndex((other) => other.deadline <= timer.deadline) + 1;
  return { ...clock, batch, timers: timers.toSpliced(place, 0, timer) };
}

export function clearTimer(clock: Clock, id: number): Clock {
  const others = (timers: readonly Timer[]): Timer[] => timers.filter((timer) => timer.id !== id);
  const parked = clock.parked && others(clock.parked);
  return { ...clock, timers: others(clock.timers), immediates: others(clock.immediates), parked };
}

export function parkTimer(clock: Clock, id: number): Clock {
  const parked = [...(clock.parked ?? []), ...clock.timers.filter((timer) => timer.id === id)];
  return { ...clearTimer(clock, id), parked };
}

export function changeTimer(clock: Clock, id: number, changes: Partial<TimerTraits>): Clock {
  const change = (timer: Timer): Timer => (timer.id === id ? { ...timer, ...changes } : timer);
  return { ...clock, timers: clock.timers.map(change), immediates: clock.immediates.map(change) };
}

/** Whether a `setImmediate` from the timer's own step, or an earlier one, has to run first. */
export function isHeldBack({ immediates: [first] }: Clock, { batch, delay = 0 }: Timer): boolean {
  return first !== undefined && first.batch <= batch && delay > SHORT;
}

export function fireTimer(before: Clock, timer: Timer, round: number): Clock {
  const clock = clearTimer(before, timer.id);
  const now = Math.max(clock.now, timer.deadline);
  return { ...clock, now, round, era: timer.era, latest: Math.max(now, Math.min(timer.latest, latestPossible(clock))) };
}

/** The clock for a step that no timer causes. Such a step comes after an unknown wait, and so begins an era. */
export function afterUnknownWait(clock: Clock): Clock {
  const { now, timers, immediates } = clock;
  if (clock === startingClock) return clock;
  const era = Math.max(-1, ...timers.map(eraOf), ...immediates.map(eraOf)) + 1;
  return {
    ...clock,
    era,
    batch: undefined,
    round: 0,
    latest: timers.length === 0 ? now : Math.max(now, latestPossible(clock)),
  };
}

const eraOf = (timer: Timer): number => timer.era;

/** The time cannot be later than a timer that has yet to fire. */
function latestPossible({ timers }: Clock): number {
  return Math.min(...timers.map((timer) => timer.latest));
}

/** The timers that can fire out of turn, ahead of all those with an earlier deadline. */
export function overtakingTimers(timers: readonly Timer[]): Timer[] {
  if (timers.length < 2) return [];
  const passing = (passes: (timer: Timer, ahead: Timer) => boolean): Timer[] =>
    timers.filter((timer, index) => index > 0 && timers.slice(0, index).every((ahead) => passes(timer, ahead)));
  // Saved steps number the timers of one delay in this order, so those that pass by `setBeforeSlowStep` must come first.
  return [
    ...new Set([...passing(setBeforeSlowStep), ...passing((a, b) => setBeforeSlowStep(a, b) || nearlyLevel(a, b))]),
  ];
}

/** Whether `ahead` was set after a step that may have taken long enough for `timer` to be due first. */
function setBeforeSlowStep(timer: Timer, ahead: Timer): boolean {
  return timer.era < ahead.era && timer.deadline < ahead.latest;
}

/** Timers that different steps set are not known to the millisecond, since a real timer fires a little late. */
function nearlyLevel(timer: Timer, ahead: Timer): boolean {
  const surelyLater = timer.batch >= ahead.batch && (timer.delay ?? 0) >= (ahead.delay ?? 0);
  return !surelyLater && timer.deadline <= ahead.deadline + LATENESS;
}

/** How far the clock can move with no timer firing. */
export function leeway({ now, timers: [next] }: Clock): number {
  return next ? Math.max(0, next.deadline - now - 1) : MONTH;
}
