import { InputError } from "../../checker/errors.ts";
import { byProvider, castsDoubt, type Log, NO_TIME, placeOf, type TraceEvent } from "../read/event.ts";
import { byTime, type Chain, chainsOf } from "./chains.ts";
import { findRepeats, type Repeats } from "./copies.ts";

const HOUR = 3_600_000;
/** How far a time with no zone can be from UTC. */
const ZONE_RANGE = 14 * HOUR;
/** Epoch seconds read as milliseconds fall in 1970, over fifty years from the rest of their run. */
const LONGEST_RUN = 20 * 365 * 24 * HOUR;

/** What the events of one chain share. */
export interface Strand {
  /** Equal for events that one clock stamped. */
  readonly clock: object;
  readonly grain: number;
  readonly zoneless: boolean;
}

/** An event, with what is known of when it happened. */
export interface Placed {
  readonly event: TraceEvent;
  readonly strand: Strand;
  /** Its time, or for a line with none, the times of the lines around it. */
  readonly earliest: number;
  readonly latest: number;
  /** The earlier event that this one may be a copy of. */
  readonly copyOf: TraceEvent | undefined;
}

/** A run's events and their partial order. */
export interface Timeline {
  /** One chain after another. */
  readonly events: readonly Placed[];
  readonly skew: number;
}

/** Whether `a` certainly came before `b`, which is in another chain. */
export function precedes(a: Placed, b: Placed, skew: number): boolean {
  const gap = b.earliest - a.latest;
  const clockError = a.strand.clock === b.strand.clock ? 0 : skew;
  const zoneError = a.strand.zoneless === b.strand.zoneless ? 0 : ZONE_RANGE;
  return gap > clockError + zoneError && gap >= a.strand.grain && gap >= b.strand.grain;
}

/** Each log has its own clock. With a skew, so have the agent and the provider within one log. */
function byClock(events: Chain, skew: number): TraceEvent[][] {
  const clocks: { log: Log; provider: boolean; events: TraceEvent[] }[] = [];
  for (const event of events) {
    const provider = skew > 0 && byProvider(event.deed);
    const clock = clocks.findLast((other) => other.log === event.log && other.provider === provider);
    if (clock) clock.events.push(event);
    else clocks.push({ log: event.log, provider, events: [event] });
  }
  return clocks.map((clock) => clock.events);
}

/** Appends a chain. A second cancel or end in one chain changes nothing, and is left out. */
function place(chain: Chain, clock: object, repeats: Repeats, placed: Placed[]): void {
  const strand = { clock, grain: chain[0]?.log.grain ?? 0, zoneless: chain.some((event) => event.zoneless) };
  let earliest = Number.NEGATIVE_INFINITY;
  let nextTimed = 0;
  let cancelled = false;
  let ended = false;
  for (let index = 0; index < chain.length; index++) {
    const event = chain[index];
    if (event === undefined) continue;
    if (event.time !== NO_TIME) earliest = event.time;
    for (nextTimed = Math.max(nextTimed, index); chain[nextTimed]?.time === NO_TIME; ) nextTimed++;
    const { type } = event.deed;
    if ((type === "cancel" && cancelled) || (type === "end" && ended)) continue;
    cancelled ||= type === "cancel";
    ended ||= type === "end";
    const latest = chain[nextTimed]?.time ?? Number.POSITIVE_INFINITY;
    const copyOf = repeats.size === 0 || event.call === "" ? undefined : repeats.get(event)?.of;
    placed.push({ event, strand, earliest, latest, copyOf });
  }
}

function checkSpread(sorted: Chain): void {
  const first = sorted.find((event) => event.time !== NO_TIME);
  const last = sorted.at(-1);
  if (first === undefined || last === undefined || last.time - first.time <= LONGEST_RUN) return;
  throw new InputError(
    `${placeOf(first)} and ${placeOf(last)} are in one run, but their times are decades apart. ` +
      "Is one in seconds? A time that is a number must be epoch milliseconds.",
  );
}

/** Works out what the times and lines of one run's events say about their order. */
export function arrange(recorded: Chain, skew: number): Timeline {
  const events = recorded.filter(({ deed }) => deed.type !== "complete" && !castsDoubt(deed));
  const sorted = byTime(events);
  checkSpread(sorted);
  const repeats = findRepeats(sorted);
  const distinct = repeats.size === 0 ? events : events.filter((event) => !repeats.get(event)?.certain);
  const placed: Placed[] = [];
  for (const clock of byClock(distinct, skew)) {
    for (const chain of chainsOf(clock)) place(chain, clock, repeats, placed);
  }
  return { events: placed, skew };
}

/** A commit that another clock stamps before every dispatch of its call. It proves that `skew` is too small. */
export function commitBeforeDispatch({ events, skew }: Timeline): TraceEvent | undefined {
  if (events[0]?.strand.clock === events.at(-1)?.strand.clock) return undefined;
  const firstDispatch = new Map<string, Placed>();
  for (const placed of events) {
    const { deed, call } = placed.event;
    if (deed.type !== "dispatch") continue;
    if (placed.earliest < (firstDispatch.get(call)?.earliest ?? Infinity)) firstDispatch.set(call, placed);
  }
  return events.find((placed) => {
    const dispatch = placed.event.deed.type === "commit" && firstDispatch.get(placed.event.call);
    return dispatch && dispatch.strand.clock !== placed.strand.clock && precedes(placed, dispatch, skew);
  })?.event;
}
