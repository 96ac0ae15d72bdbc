import type { Property } from "../../properties/define.ts";
import { NO_TIME, placeOf, type TraceEvent } from "../read/event.ts";
import type { Unknown } from "./evidence.ts";
import { type Exploration, eventsOf } from "./search.ts";
import { cutDown } from "./shrink.ts";
import type { Placed, Timeline } from "./timeline.ts";

const named = (event: TraceEvent): string =>
  `the ${event.deed.type}${event.call === "" ? "" : ` of ${event.call}`} (${placeOf(event)})`;

function gapReason({ gap, call }: Unknown, events: readonly TraceEvent[]): string {
  const has = (type: string): boolean => events.some((event) => event.deed.type === type && event.call === call);
  switch (gap) {
    case "complete":
      return call !== "" && !has("commit")
        ? `No commit of ${call} and no "complete" was recorded, so it may or may not have taken effect.`
        : 'No "complete" was recorded, so the provider\'s log may lack a commit or an undo.';
    case "end":
      return 'No "end" was recorded, so the agent\'s log may lack events.';
    case "authorization":
      return has("undo")
        ? `The authorization to undo ${call} was not recorded: an undo can have "authorized": true or false.`
        : `A trace does not record when an undo of ${call} was authorized.`;
    case "receipt":
      return `The receipt of ${call} was not recorded: a status can have a "receipt".`;
    case "source":
      return 'The source of the cancel was not recorded: a cancel can have a "source".';
  }
}

function whyUnordered(a: Placed, b: Placed, skew: number): string {
  if (a.event.time === NO_TIME || b.event.time === NO_TIME) return "a time is missing";
  if (a.event.zoneless !== b.event.zoneless) return "only one of their times has a zone";
  if (a.event.time === b.event.time) return "their times are equal";
  if (skew === Infinity) return "the clocks differ by more than --skew";
  const gap = Math.abs(a.event.time - b.event.time);
  return a.strand.clock === b.strand.clock || gap > skew
    ? "they are in different spans and less than 1 ms apart"
    : `they are ${Number(gap.toFixed(3))} ms apart, within the skew of ${skew} ms`;
}

/** Names what differs between an order that decides the property and one that does not. */
function orderReason(decisive: Placed[], avoiding: Placed[], property: Property, skew: number): string {
  const matters = new Set(
    cutDown(
      decisive.map(({ event }) => event),
      property,
    ),
  );
  const story = decisive.filter(({ event }) => matters.has(event)).reverse();
  const rank = new Map(avoiding.map((placed, index) => [placed, index]));
  const copy = story.find((placed) => placed.copyOf && !rank.has(placed)) ?? story.find(({ copyOf }) => copyOf);
  if (copy?.copyOf) {
    return (
      `It is not known whether ${named(copy.event)} is a new event or a copy of ${placeOf(copy.copyOf)}, ` +
      'which has the same time: an event can have an "eventId".'
    );
  }
  const decisiveRank = new Map(decisive.map((placed, index) => [placed, index]));
  const swapped = (a: Placed, b: Placed): boolean =>
    rank.has(a) &&
    (decisiveRank.get(a) ?? Infinity) < (decisiveRank.get(b) ?? Infinity) !== (rank.get(a) ?? 0) < (rank.get(b) ?? 0);
  const sameCall = avoiding.filter(({ event }) => event.call === story[0]?.event.call);
  for (const candidates of [story, sameCall, avoiding]) {
    for (const a of story) {
      const b = candidates.find((other) => rank.has(other) && swapped(a, other));
      if (b) return `The order of ${named(a.event)} and ${named(b.event)} is not known: ${whyUnordered(a, b, skew)}.`;
    }
  }
  return "The order of its events is not known, or some may be copies.";
}

/** Says what is missing for a verdict on a run with these recorded events. */
export function reasonFor(
  { decisive, avoiding, unknowns, tooLarge }: Exploration,
  property: Property,
  { skew }: Timeline,
  recorded: readonly TraceEvent[],
): string {
  if (tooLarge) return "It has too many calls, or its events too many possible orders, to try them all.";
  const loss = recorded.find(({ deed }) => deed.type === "loss");
  if (loss) return `Span events were dropped before the export (${placeOf(loss)}).`;
  if (recorded.some(({ deed }) => deed.type === "silence")) {
    return 'Its spans have no "stopcheck.*" event, so a cancel, a commit, a status or a "complete" would not show.';
  }
  const gaps = unknowns.map((unknown) => gapReason(unknown, recorded));
  if (decisive && avoiding)
    gaps.unshift(orderReason(eventsOf(decisive.route), eventsOf(avoiding.route), property, skew));
  return gaps.join(" ");
}
