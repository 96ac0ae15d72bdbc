// Signs that a run's events were not understood, which show only when the events are seen together.

import { type Doubt, NO_TIME, placeOf, type TraceEvent } from "../read/event.ts";
import type { RecordedRun } from "../read/event-store.ts";
import { lookalikes } from "./lookalikes.ts";

function lookalikeDoubt(noun: string, ...names: string[]): Doubt {
  const both = names.map((name) => JSON.stringify(name)).join(" and ");
  return { about: "calls", reason: `${both} may be one ${noun}, written in two ways. Write each ID in one way.` };
}

/** Finds an event about a call that was never dispatched. */
function unmatched(events: readonly TraceEvent[], dispatched: ReadonlySet<string>): TraceEvent | undefined {
  const isStray = ({ call }: TraceEvent): boolean => call !== "" && !dispatched.has(call);
  if (!events.some(isStray)) return undefined;
  // A tool may report that it gave up before it sent anything. That is no sign of a wrong ID, as long as each call
  // that was sent has a status of its own.
  const reported = new Set(events.flatMap(({ payload, call }) => (payload.status ? call : [])));
  const allReported = [...dispatched].every((call) => reported.has(call));
  return events
    .filter(isStray)
    .find(({ payload: { status } }) => !allReported || (status !== "failed" && status !== "cancelled-before-commit"));
}

/** An event that gives two times for itself, with another event between them. */
function twoTimes(events: readonly TraceEvent[]): Doubt[] {
  const timed = events.filter(({ time, payload }) => time !== NO_TIME && payload.type !== "complete");
  const sorted = timed.toSorted((a, b) => a.time - b.time);
  for (const [index, event] of sorted.entries()) {
    for (const { key, time } of event.ids?.clues?.times ?? []) {
      const later = time > event.time;
      const neighbour = sorted[later ? index + 1 : index - 1];
      if (neighbour === undefined || (later ? time < neighbour.time : time > neighbour.time)) continue;
      const reason =
        `${placeOf(event)}: ${JSON.stringify(key.slice(0, 100))} and "time" put the ${event.payload.type} on different ` +
        `sides of the ${neighbour.payload.type} (${placeOf(neighbour)}). Give the time at which it happened as "time".`;
      return [{ about: "order", reason }];
    }
  }
  return [];
}

/** A dispatch that calls itself a retry, of a call that has no first attempt. */
function retryUnderNewId(events: readonly TraceEvent[]): Doubt[] {
  const dispatches = events.filter(({ payload }) => payload.type === "dispatch");
  const begun = new Set(dispatches.flatMap(({ call, ids }) => (ids?.clues?.retry === undefined ? call : [])));
  const retry = dispatches.find(({ call }) => !begun.has(call));
  if (retry === undefined) return [];
  const reason =
    `${placeOf(retry)}: ${JSON.stringify(retry.ids?.clues?.retry?.slice(0, 100))} marks a retry, but ` +
    `${JSON.stringify(retry.call)} has no first attempt. Give all the attempts of a call one ID.`;
  return [{ about: "calls", reason }];
}

/** The doubts from reading a run, and those that its events raise together. `lookalike` is another run's name. */
export function doubtsOf({ name, events, doubts }: RecordedRun, lookalike: string | undefined): Doubt[] {
  const has = (type: string): boolean => events.some(({ payload }) => payload.type === type);
  // What one file or trace lacked, another may have.
  const all = doubts.filter(({ about }) => (about !== "cancel" && about !== "status") || !has(about));
  const dispatched = new Set<string>();
  for (const { payload, call } of events) if (payload.type === "dispatch") dispatched.add(call);
  if (events.some(({ ids }) => ids?.clues)) all.push(...twoTimes(events), ...retryUnderNewId(events));
  if (lookalike !== undefined) all.push(lookalikeDoubt("run", name, lookalike));
  const [pair] = lookalikes([...dispatched]);
  if (pair) all.push(lookalikeDoubt("call", ...pair));
  const stray = unmatched(events, dispatched);
  if (stray) {
    const known = [...dispatched].slice(0, 3).map((call) => JSON.stringify(call));
    const reason =
      `The ${stray.payload.type} of ${JSON.stringify(stray.call)} (${placeOf(stray)}) matches no dispatch` +
      `${known.length > 0 ? `, such as ${known.join(", ")}` : ""}. Record each dispatch, and give all the events of a call one ID.`;
    all.push({ about: "calls", reason });
  }
  const sign = has("cancel") ? undefined : events.find(({ payload }) => payload.status?.startsWith("cancelled"));
  if (sign === undefined) return all;
  const reason = `${sign.call} is "${sign.payload.status}" (${placeOf(sign)}), but no "cancel" was recorded.`;
  return [...all, { about: "cancel", reason }];
}
