import { NO_TIME, type TraceEvent } from "../read/event.ts";

/** Events whose order is certain, in that order. */
export type Chain = readonly TraceEvent[];

export function byTime(events: Chain): Chain {
  for (let index = 1; index < events.length; index++) {
    if ((events[index]?.time ?? 0) < (events[index - 1]?.time ?? 0)) {
      return events.toSorted((a, b) => (a.time < b.time ? -1 : Number(a.time > b.time)));
    }
  }
  return events;
}

/** A span's own events keep their order. Another span's join their chain only a whole grain later. */
function spanChains(events: Chain, grain: number): Chain[] {
  const chains: TraceEvent[][] = [];
  const chainOfSpan = new Map<string | undefined, TraceEvent[]>();
  let oldest = 0;
  for (const event of byTime(events)) {
    const span = event.note?.span;
    const isPast = (chain?: Chain): boolean => event.time - (chain?.at(-1)?.time ?? event.time) >= grain;
    let chain = chainOfSpan.get(span);
    if (chain === undefined || chain.at(-1)?.note?.span !== span) {
      // Chains are tried in turn, so that many spans at one instant do not each search them all.
      chain = isPast(chains[0]) ? chains[0] : isPast(chains[oldest]) ? chains[oldest] : undefined;
      if (chain === undefined) chain = chains[chains.push([]) - 1] ?? [];
      else oldest = (oldest + 1) % chains.length;
    }
    chain.push(event);
    chainOfSpan.set(span, chain);
  }
  return chains;
}

/**
 * Sorts the events of one clock, given in line order. Times decide, and lines break ties. A line with no time keeps
 * its place among the others, unless their times show that the lines are out of order.
 */
export function chainsOf(events: Chain): Chain[] {
  const [first] = events;
  if (first === undefined) return [];
  if (first.log.grain > 0) return spanChains(events, first.log.grain);
  if (events.every((event) => event.time !== NO_TIME && event.zoneless === first.zoneless)) return [byTime(events)];
  const zoned = events.filter((event) => event.time !== NO_TIME && !event.zoneless);
  const zoneless = events.filter((event) => event.zoneless);
  const timed = [zoned, zoneless].filter((chain) => chain.length > 0);
  if (timed.length < 2 && timed.every((chain) => byTime(chain) === chain)) return [events];
  return [...timed.map(byTime), events.filter((event) => event.time === NO_TIME)];
}
