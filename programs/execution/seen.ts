// The caveats of a program, as a function of what its runs have shown. Many say that no run did something, or compare
// what different runs did. So the parts of a split proof add up what they have seen, and not their caveats.
import type { Caveats } from "../../checker/system.ts";
import { unmatchedId } from "../../models/provider-choice.ts";
import type { ProcessRequest } from "../seam.ts";
import { programBlindSpots } from "./blind-spots.ts";
import { lacksOf } from "./lacks.ts";

/** What the runs of one session or more have shown, as plain data. */
export interface Seen {
  /** What the caveats need to know of the options. */
  readonly settings: {
    readonly bounds: readonly string[];
    readonly cancel: string | false;
    readonly microtasks: number;
    /** The operations that the provider option names. */
    readonly listed: readonly string[];
    /** A digest of the options `env` and `files`. */
    readonly given?: string;
  };
  readonly requestTypes: readonly string[];
  readonly dispatched: readonly string[];
  readonly dispatchedByOthers: readonly string[];
  readonly reported: readonly string[];
  /** Clauses for the bounds. */
  readonly notes: readonly string[];
  readonly blindSpots: readonly string[];
  readonly cancelled: boolean;
  readonly effectful: boolean;
  readonly returned: boolean;
  readonly heldBackYield: boolean;
  /** The most microtasks that a step ran before any cancel. */
  readonly microtasks: number;
  readonly cutShort?: string;
  /** What the program did outside our control. */
  readonly uncontrolled?: string;
  /** What it did in one execution and not in its repeat. */
  readonly runsOnce?: string;
  /** Each of these is raised by a single run, though others may lift it. So one part's counts for all. */
  readonly doubt?: string;
  readonly guess?: string;
  readonly lacks: Readonly<Record<string, string>>;
}

/** What only a comparison of two runs can show to be lacking, and `Seen` has no record for. Its proof must stay whole. */
export const UNSPLIT_NEEDS: readonly string[] = ["finished other runs"];

export interface ProgramCaveats extends Caveats {
  readonly seen: Seen;
}

/** What one session would have seen if it had made the runs of both. */
export function addSeen(a: Seen, b: Seen): Seen {
  const union = (one: readonly string[], other: readonly string[]): string[] => [...new Set([...one, ...other])];
  const requestTypes = union(a.requestTypes, b.requestTypes);
  const spots = union(a.blindSpots, b.blindSpots);
  const lifted = requestTypes.includes("report") ? programBlindSpots.reports : undefined;
  return {
    settings: a.settings,
    requestTypes,
    dispatched: union(a.dispatched, b.dispatched),
    dispatchedByOthers: union(a.dispatchedByOthers, b.dispatchedByOthers),
    reported: union(a.reported, b.reported),
    notes: union(a.notes, b.notes),
    blindSpots: Object.values(programBlindSpots).filter((spot) => spots.includes(spot) && spot !== lifted),
    cancelled: a.cancelled || b.cancelled,
    effectful: a.effectful || b.effectful,
    returned: a.returned || b.returned,
    heldBackYield: a.heldBackYield || b.heldBackYield,
    microtasks: Math.max(a.microtasks, b.microtasks),
    cutShort: a.cutShort ?? b.cutShort,
    uncontrolled: a.uncontrolled ?? b.uncontrolled,
    runsOnce: a.runsOnce ?? b.runsOnce,
    doubt: a.doubt ?? b.doubt,
    guess: a.guess ?? b.guess,
    lacks: { ...b.lacks, ...a.lacks },
  };
}

export function caveatsOf(seen: Seen): ProgramCaveats {
  const { runsOnce, effectful, cancelled, heldBackYield, cutShort, blindSpots } = seen;
  const once = `The program ${runsOnce} only the first time, so code that runs once, such as a lazy connection or a cached token, was not explored. Make that state inside the program's function, or load its module with world.import.`;
  const unmatched = unmatchedOf(seen);
  const requestTypes = new Set(seen.requestTypes as readonly ProcessRequest["type"][]);
  return {
    bounds: boundsOf(seen),
    doubt: doubtOf(seen) ?? seen.doubt,
    guess: runsOnce === undefined ? (seen.guess ?? unmatched) : once,
    lacks: {
      ...(unmatched && { dispatch: unmatched }),
      ...lacksOf(requestTypes, { dispatched: seen.dispatched.length > 0, effectful, cancelled, heldBackYield }),
      ...seen.lacks,
    },
    cutShort,
    blindSpots,
    seen,
  };
}

function doubtOf(seen: Seen): string | undefined {
  const { uncontrolled, dispatched, reported } = seen;
  if (uncontrolled !== undefined) {
    return `The program ${uncontrolled}, so some orders were not explored. Use the world in its place, or wrap it in world.io().`;
  }
  const [unsent] = unsentOf(seen);
  const unreported = dispatched.find((id) => !reported.includes(id));
  if (unsent === undefined || unreported === undefined) return undefined;
  return `The program reports on ${JSON.stringify(unsent)}, which no run dispatches, and never on ${JSON.stringify(unreported)}, which it does. A report needs its operation's ID; for world.fetch, the route option sets that.`;
}

function boundsOf(seen: Seen): string {
  return [
    ...seen.settings.bounds,
    cancelBounds(seen),
    ...seen.notes.toSorted(),
    ...(seen.dispatched.length === 0 ? ["no run dispatched anything"] : []),
    ...(seen.reported.length === 0 ? ["no status was ever reported"] : []),
    ...unsentOf(seen)
      .slice(0, 3)
      .map((id) => `${JSON.stringify(id)} is reported on but never dispatched`),
    ...(seen.returned ? [] : ["the program never returned"]),
  ].join(", ");
}

/** An ID in the provider option that matches nothing leaves the operation that was meant with another provider. */
function unmatchedOf({ settings, dispatched, dispatchedByOthers }: Seen): string | undefined {
  const id = settings.listed.find((listed) => !dispatched.includes(listed) && !dispatchedByOthers.includes(listed));
  return id === undefined ? undefined : unmatchedId("provider option", id, dispatched.toSorted());
}

function unsentOf({ reported, dispatched }: Seen): string[] {
  return reported.filter((id) => !dispatched.includes(id)).sort();
}

function cancelBounds({ settings: { cancel, microtasks }, microtasks: most }: Seen): string {
  if (cancel === false) return "no cancel";
  const between = `a cancel (${cancel === "any" ? "any source" : cancel}) between steps`;
  if (microtasks === 0) return `${between} only`;
  return most > microtasks
    ? `${between} or before each of a step's first ${microtasks} microtasks (of up to ${most})`
    : `${between} or before any microtask (up to ${most} in a step)`;
}
