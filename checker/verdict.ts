import type { Finding, Search } from "./finding.ts";
import type { Property } from "./property.ts";
import { INTERRUPTED } from "./search/budget.ts";
import type { Proof } from "./search/proof.ts";
import type { Sample } from "./search/random.ts";
import type { Caveats } from "./system.ts";

/** All that is known about one property once its searches are over. A search that did not run has no result. */
export interface Evidence {
  readonly requested: Search;
  readonly interrupted: boolean;
  readonly caveats: Caveats;
  /** See `Session.objection`. */
  readonly objection?: string;
  readonly sampled?: Sample;
  readonly proof?: Proof;
}

/** The strongest verdict that the evidence supports. */
export function findingOf<V>({ name, kind, trigger, needs = [] }: Property<V>, evidence: Evidence): Finding {
  const { requested, interrupted, caveats, objection, sampled, proof } = evidence;
  const { states = 0, path, cut = caveats.cutShort } = proof ?? sampled ?? {};
  const search: Finding["search"] = proof === undefined && sampled !== undefined ? "random" : "exhaustive";
  const schedules = proof?.schedules && { schedules: proof.schedules };
  const finding = { property: name, search, runs: sampled?.runs ?? 0, states, ...schedules };
  if (objection !== undefined) return { ...finding, verdict: "inconclusive", reason: objection };
  const { guess, bounds, blindSpots = [] } = caveats;
  const guessed = { reason: guess, guessed: true };
  if (path && kind !== "sometimes") return { ...finding, verdict: "violated", path };
  if (path) return { ...finding, path, ...(guess ? { verdict: "passed", ...guessed } : { verdict: "holds" }) };

  const covered = proof?.depth === undefined ? {} : { depth: proof.depth };
  const finished = proof !== undefined && cut === undefined;
  const didAllRequested = requested === "random" ? sampled?.cut === undefined : finished;
  const lacking = needs.map((tag) => caveats.lacks?.[tag]).find((reason) => reason !== undefined);
  const doubt = interrupted && !didAllRequested ? INTERRUPTED : (caveats.doubt ?? lacking);
  if (doubt !== undefined) return { ...finding, verdict: "inconclusive", reason: doubt, ...covered };

  if (trigger && !sampled?.triggered && !proof?.triggered) {
    const never = `The trigger of "${name}" ${finished ? "is never true" : "was true in no run that was tried"}, so nothing was checked.`;
    return { ...finding, verdict: "inconclusive", reason: [never, cut, guess].filter(Boolean).join(" "), ...covered };
  }

  // That a `sometimes` has no witness needs a proof, just as an invariant does.
  const unproved = kind === "sometimes" ? "inconclusive" : "passed";
  if (finished && guess) return { ...finding, verdict: unproved, ...guessed };
  if (finished && kind === "sometimes") return { ...finding, verdict: "violated", bounds };
  if (finished) return { ...finding, verdict: "holds", bounds, ...(blindSpots.length > 0 && { blindSpots }) };
  const reason = cut ?? (kind === "sometimes" ? "Sampling found no witness." : undefined);
  const verdict = sampled === undefined ? "inconclusive" : unproved;
  return { ...finding, verdict, ...covered, ...(reason && { reason }) };
}
