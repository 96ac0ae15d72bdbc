// The caveats that every system with a provider shares.
import { applicable, blindSpot, type Caveat, doubt, guess, seen } from "../checker/caveat.ts";
import { nearestName } from "../checker/support/errors.ts";
import { copiedMessages, lostMessages, moreFaults } from "../statecharts/network-caveats.ts";
import { type Budgets, faults } from "./agent/options.ts";

type FaultSettings = Budgets & { readonly timeouts: boolean | number };

export const otherProvider = blindSpot("provider", "a provider that differs from its model");
export const noEffects = blindSpot("no-effects", "effects, since no call has one");
export const unreportedStatuses = blindSpot("unreported-status", "statuses that are never reported");

/** What the budgets leave out. With no `remote` provider there is no network, and only the agent's own crash is left. */
export function faultBlindSpots(settings: FaultSettings, remote: boolean): Caveat[] {
  return applicable([
    remote && settings.timeouts === false && blindSpot("no-timeouts", "timeouts"),
    remote && settings.drop === 0 && lostMessages,
    remote && settings.duplicate === 0 && copiedMessages,
    remote && settings.error === 0 && blindSpot("no-error", "provider errors"),
    remote && settings.decline === 0 && blindSpot("no-decline", "declined requests"),
    settings.crash === 0 && blindSpot("no-crash", "crashes"),
    faults.some((fault) => settings[fault] > 0) && moreFaults,
  ]);
}

export const dispatchOf = (id: string): Caveat => seen(`dispatch of ${id}`);

/** For an option that names an operation which no run dispatches. If the ID is misspelt, the real one lacks its setting. */
export function unmatchedId(option: string, id: string, known: readonly string[]): Caveat[] {
  const nearest = nearestName(id, known);
  const hint = nearest === undefined ? "" : ` Did you mean ${JSON.stringify(nearest)}?`;
  const text = `The ${option} names the operation ${JSON.stringify(id)}, which no run dispatches.${hint}`;
  const details = { subject: id, unless: [dispatchOf(id).id], rank: nearest === undefined ? -1 : 0 };
  return [guess("unmatched-id", text, details), doubt("unmatched-call", text, { ...details, about: "dispatch" })];
}

/** The topic of the properties that do not depend on which requests belong to one operation. */
export const ANY_GROUPING = "any grouping";
/** The topic of those that do not depend on which requests take effect. */
export const ANY_EFFECTS = "any effects";
