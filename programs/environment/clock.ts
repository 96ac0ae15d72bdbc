// Virtual time, as a value.
//
// It departs from Node on purpose: the clock moves only when a timer fires or in a slow wait, and every other step
// takes an unknown time. So it is known only within limits when a timer was set, and a later deadline can come first.

export interface Timer {
  readonly id: number;
  /** In milliseconds. An immediate has none. */
  readonly delay: number | undefined;
  /** When it is due, if the steps before it took no time. */
  readonly deadline: number;
  /** When it is due, if they took as long as they could without another timer firing. */
  readonly latest: number;
  /** Timers of one era are a known time apart, because only timers came between them. Later eras are larger. */
  readonly era: number;
}

export interface Clock {
  /** Milliseconds since the run began. */
  readonly now: number;
  /** The latest that the time could really be, for the code that is running. */
  readonly latest: number;
  readonly era: number;
  /** By deadline, then by age. */
  readonly timers: readonly Timer[];
  readonly immediates: readonly Timer[];
}

/** How long a slow wait takes when no timer limits it: longer than any usual lease, token or cache entry lasts. */
export const MONTH = 31 * 24 * 3_600_000;

export const startingClock: Clock = { now: 0, latest: 0, era: 0, timers: [], immediates: [] };

export function startTimer(clock: Clock, id: number, delay: number | undefined): Clock {
  const { now, latest, era, timers, immediates } = clock;
  const timer: Timer = { id, delay, deadline: now + (delay ?? 0), latest: latest + (delay ?? 0), era };
  if (delay === undefined) return { ...clock, immediates: [...immediates, timer] };
  const place = timers.findLastIndex((other) => other.deadline <= timer.deadline) + 1;
  return { ...clock, timers: timers.toSpliced(place, 0, timer) };
}

export function clearTimer(clock: Clock, id: number): Clock {
  const others = (timers: readonly Timer[]): Timer[] => timers.filter((timer) => timer.id !== id);
  return { ...clock, timers: others(clock.timers), immediates: others(clock.immediates) };
}

export function fireTimer(before: Clock, timer: Timer): Clock {
  const clock = clearTimer(before, timer.id);
  const now = Math.max(clock.now, timer.deadline);
  return { ...clock, now, era: timer.era, latest: Math.max(now, Math.min(timer.latest, latestPossible(clock))) };
}

/** For a step that no timer causes. It comes after an unknown wait, and so begins an era. */
export function afterUnknownWait(clock: Clock): Clock {
  const { now, timers, immediates } = clock;
  if (timers.length + immediates.length === 0 && clock.era === 0 && clock.latest === now) return clock;
  const era = Math.max(-1, ...timers.map(eraOf), ...immediates.map(eraOf)) + 1;
  return { ...clock, era, latest: timers.length === 0 ? now : Math.max(now, latestPossible(clock)) };
}

const eraOf = (timer: Timer): number => timer.era;

/** The time cannot be later than a timer that has yet to fire. */
function latestPossible({ timers }: Clock): number {
  return Math.min(...timers.map((timer) => timer.latest));
}

/** The timers that can fire out of turn, because each timer ahead of them was set after a step that may have been slow. */
export function overtakingTimers({ timers }: Clock): Timer[] {
  const found: Timer[] = [];
  let [era, latest] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
  for (const timer of timers) {
    if (timer !== timers[0] && timer.era < era && timer.deadline < latest) found.push(timer);
    era = Math.min(era, timer.era);
    latest = Math.min(latest, timer.latest);
  }
  return found;
}

/** How far the clock can move with no timer firing. */
export function leeway({ now, timers: [next] }: Clock): number {
  return next ? Math.max(0, next.deadline - now - 1) : MONTH;
}
