import { NO_TIME, type TraceEvent } from "../read/event.ts";

/** For each event that repeats an earlier one, that earlier one. Only an equal `eventId` makes it certain. */
export type Repeats = ReadonlyMap<TraceEvent, { readonly of: TraceEvent; readonly certain: boolean }>;

const none: Repeats = new Map();

/** Whether two events might be equal. The events are sorted by time. */
function hasTies(events: readonly TraceEvent[]): boolean {
  let previous: TraceEvent | undefined;
  for (const event of events) {
    if (previous?.time === event.time && (event.time !== NO_TIME || event.note?.eventId !== undefined)) return true;
    previous = event;
  }
  return false;
}

/** Those events that have the time of a neighbour. */
function tied(events: readonly TraceEvent[]): TraceEvent[] {
  return events.filter(({ time }, index) => time === events[index - 1]?.time || time === events[index + 1]?.time);
}

/**
 * Finds the events that a log shipper may have delivered twice: those that say the same at the same time. Without
 * times or IDs, equal lines are separate events. The events are sorted by time.
 */
export function findRepeats(events: readonly TraceEvent[]): Repeats {
  if (!hasTies(events)) return none;
  const repeats = new Map<TraceEvent, { of: TraceEvent; certain: boolean }>();
  const seen = new Map<string, Map<string | undefined, TraceEvent>>();
  for (const event of tied(events)) {
    const key = `${event.time} ${event.deed.code} ${event.call}`;
    const byId = seen.get(key) ?? new Map<string | undefined, TraceEvent>();
    const id = event.note?.eventId;
    const same = byId.get(id);
    const alike = id === undefined ? byId.values().next().value : byId.get(undefined);
    if (same && id !== undefined) repeats.set(event, { of: same, certain: true });
    else if (alike && event.time !== NO_TIME) repeats.set(event, { of: alike, certain: false });
    seen.set(key, same ? byId : byId.set(id, event));
  }
  return repeats;
}
