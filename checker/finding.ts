import type { Deadline } from "./search/deadline.ts";
import type { Level, Remainder } from "./search/levels.ts";
import type { Path } from "./step.ts";

export const searches = ["auto", "random", "exhaustive"] as const;

/** `auto` samples with fast-check, then tries to prove whatever survived. */
export type Search = (typeof searches)[number];

/** The largest budget of a proof. */
export const MAX_STATES = 2_000_000_000;

/** `holds`: a finished exhaustive search, or a witness. `passed`: the search found nothing, but proves nothing. */
export type Verdict = "holds" | "passed" | "violated" | "inconclusive";

/** Something that a proof left out, and the line that would put it in if there is one. */
export interface Assumption {
  readonly id: string;
  readonly text: string;
  readonly paste?: string;
}

/** What a search concluded about one property. */
export interface Finding {
  readonly property: string;
  readonly verdict: Verdict;
  /** The search that the verdict rests on. */
  readonly search: "random" | "exhaustive";
  /** Random runs made, up to and including one that decided the property. */
  readonly runs: number;
  /** Exhaustive: distinct states, or points of the schedule tree for a system with no `space`. Random: points visited. */
  readonly states: number;
  /** Schedules executed by an exhaustive search of a system with no `space`. */
  readonly schedules?: number;
  /** For a proof that goes by levels: it covered every run with up to this many faults. */
  readonly faults?: Level;
  /** What such a proof has left of the next level. */
  readonly left?: Remainder;
  /** For a proof that was cut short: every run of up to this many steps was covered. */
  readonly depth?: number;
  /** With `passed` or `inconclusive`: whether the search stopped before its end. */
  readonly unfinished?: boolean;
  /** Why the search was cut short or cannot be trusted, as a sentence. */
  readonly reason?: string;
  /** The limits under which a `holds` is true. */
  readonly bounds?: string;
  /** What this `holds` can still miss, as short phrases. */
  readonly blindSpots?: readonly string[];
  /** The first three of those that the suite could lift. */
  readonly assumed?: readonly Assumption[];
  /** The IDs of the caveats that withheld a stronger verdict or, for a `holds`, of its blind spots. */
  readonly caveats?: readonly string[];
  /** Set if the verdict is weaker only because the search rested on a guess, which `reason` names. */
  readonly guessed?: boolean;
  /** See `Proof.coveredLikely`. */
  readonly coveredLikely?: boolean;
  /** Set if the time limit ended the search, so that more time could give another verdict. */
  readonly outOfTime?: boolean;
  /** The counterexample, or the witness of a `sometimes`. */
  readonly path?: Path;
}

export interface Progress {
  readonly search: "random" | "exhaustive";
  readonly property?: string;
  /** Runs, states or schedules so far. */
  readonly count: number;
  /** What is known to be left, in the same unit: the rest of a sample, or the frontier of a proof, which may grow. */
  readonly left?: number;
  readonly unit: "runs" | "states" | "schedules";
}

/** One of the parts that a proof is split into. */
export interface Part {
  /** From 1. */
  readonly index: number;
  readonly count: number;
  /** Called before the split if the proof looks large enough to share, so that other workers can get ready. */
  readonly prepare?: () => void;
  /** Called when a proof has turned out to be large. Returns the piece of this part that the search is to keep. */
  readonly narrow?: () => Part;
  /** Whether other parts have found a path for every property, and all of them before any rank that starts like this. */
  readonly isSpare?: (rank: readonly number[]) => boolean;
}

export interface VerifyOptions {
  readonly search: Search;
  /** With `suite` and a property's name, this text decides that property's random runs. */
  readonly seed: string;
  readonly suite: string;
  readonly runs?: number;
  /** The budget of an exhaustive search: states, or schedules for a system with no `space`. */
  readonly maxStates?: number;
  /** Does only this part of a proof that can be split. */
  readonly part?: Part;
  /** Leaves the sampling of `auto` to another part. */
  readonly proofOnly?: boolean;
  /** The names of properties that need no finding. They are given because every part must search for the same ones. */
  readonly settled?: readonly string[];
  /** Ends the search soon; what is undecided is `inconclusive`. Searches pause now and then to notice it. */
  readonly signal?: AbortSignal;
  /** Ends the search in time; what is undecided has `passed`. It lifts the default budget of a proof. */
  readonly deadline?: Deadline;
  readonly onProgress?: (progress: Progress) => void;
  /** Called once for each property, as soon as it is decided. The search waits for it, so it may use the session. */
  readonly onFinding?: (finding: Finding) => unknown;
}
