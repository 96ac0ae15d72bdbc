import { groupBy } from "../../checker/group.ts";
import type { Ledger } from "../../models/ledger.ts";
import { type Placed, precedes, type Timeline } from "./timeline.ts";

/** The orders that a timeline admits, as steps from one position to the next. */
export interface Orders {
  /** A position says how many events of each chain have happened. */
  readonly start: readonly number[];
  /** The events that can happen next, each with the position after it. */
  next(position: readonly number[], ledger: Ledger): { placed: Placed; position: number[] }[];
}

/** The commits that a dispatch of their call can have come before. In every real order, one did. */
function causedCommits({ events, skew }: Timeline): Set<Placed> {
  const caused = new Set<Placed>();
  for (const ofCall of groupBy(events, ({ event }) => event.call).values()) {
    const dispatches = ofCall.filter(({ event }) => event.deed.type === "dispatch");
    const firsts = [...groupBy(dispatches, ({ strand }) => strand).values()].flatMap((chain) => chain[0] ?? []);
    for (const commit of ofCall.filter(({ event }) => event.deed.type === "commit")) {
      if (firsts.some((first) => first.strand !== commit.strand && !precedes(commit, first, skew))) caused.add(commit);
    }
  }
  return caused;
}

export function ordersOf(timeline: Timeline): Orders {
  const chains = [...groupBy(timeline.events, ({ strand }) => strand).values()];
  const caused = causedCommits(timeline);
  return {
    start: chains.map(() => 0),
    next(position, ledger) {
      // Times never fall along a chain, so only the next event of each can hold another back.
      const heads = chains.map((chain, index) => chain[position[index] ?? 0]);
      const timely = heads.flatMap((placed, index) => {
        if (!placed || heads.some((other) => other && other !== placed && precedes(other, placed, timeline.skew)))
          return [];
        return [{ placed, position: position.with(index, (position[index] ?? 0) + 1) }];
      });
      const isSent = (id: string): boolean => ledger.calls.some((call) => call.id === id && call.dispatches > 0);
      const causal = timely.filter(({ placed }) => !caused.has(placed) || isSent(placed.event.call));
      // Logs that contradict causality still have orders.
      return causal.length > 0 ? causal : timely;
    },
  };
}
