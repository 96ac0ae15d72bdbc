import type { Finding, Search } from "./finding.ts";
import type { Property } from "./property.ts";
import { count, INTERRUPTED } from "./search/budget.ts";
import type { Proof } from "./search/proof.ts";
import type { Sample } from "./search/random.ts";
import type { Caveats } from "./system.ts";

const ONE_PART = "This is one part of the proof.";

/** All that is known about one property once its searches are over. A search that did not run has no result. */
export interface Evidence {
  readonly requested: Search;
  readonly interrupted: boolean;
  /** Set if the time limit ended, or left out, the search that the verdict would rest on. It is the reason to give. */
  readonly timeUp?: string;
  readonly caveats: Caveats;
  /** See `Session.objection`. */
  readonly objection?: string;
  readonly sampled?: Sample;
  readonly proof?: Proof;
  /** For a `forAll`: how many values this is the sum of. */
  readonly values?: number;
  /** For a part of a proof: the schedules that all the parts together may have. */
  readonly budget?: number;
}

/** What a verdict needs to know of a property. */
export type Claim = Pick<Property<never>, "name" | "kind" | "needs"> & { readonly trigger?: unknown };

/**
 * Adds the evidence on one more value of a `forAll`, without its path. What weakens the verdict on one value weakens
 * the sum, but something is lacking only if every value lacks it.
 */
export function addEvidence(sum: Evidence | undefined, next: Evidence, value: string): Evidence {
  const first = (known: string | undefined, own: string | undefined): string | undefined =>
    known ?? (own && `With the value ${value}: ${own}`);
  const add = (known: Partial<Sample & Proof> = {}, own: Partial<Sample & Proof> = {}): Sample & Proof => ({
    runs: (known.runs ?? 0) + (own.runs ?? 0),
    states: (known.states ?? 0) + (own.states ?? 0),
    schedules: (known.schedules ?? 0) + (own.schedules ?? 0),
    triggered: known.triggered || own.triggered,
    cut: first(known.cut, own.cut),
  });
  const { doubt, guess, cutShort, lacks = {} } = next.caveats;
  const known = sum?.caveats ?? { lacks };
  return {
    requested: next.requested,
    interrupted: next.interrupted,
    timeUp: sum?.timeUp ?? next.timeUp,
    values: (sum?.values ?? 0) + (next.values ?? 1),
    objection: first(sum?.objection, next.objection),
    caveats: {
      doubt: first(known.doubt, doubt),
      guess: known.guess ?? guess,
      cutShort: first(known.cutShort, cutShort),
      lacks: Object.fromEntries(Object.entries(known.lacks ?? {}).filter(([tag]) => lacks[tag] !== undefined)),
    },
    sampled: (sum?.sampled ?? next.sampled) && add(sum?.sampled, next.sampled),
    proof: (sum?.proof ?? next.proof) && add(sum?.proof, next.proof),
  };
}

/** The strongest verdict that the evidence supports. */
export function findingOf({ name, kind, trigger, needs = [] }: Claim, evidence: Evidence): Finding {
  const { requested, interrupted, timeUp, caveats, objection, sampled, proof, values } = evidence;
  const { states = 0, path, cut: ownCut } = proof ?? sampled ?? {};
  const cut = timeUp ?? ownCut ?? caveats.cutShort ?? (proof?.fingerprint && ONE_PART);
  const search: Finding["search"] = proof === undefined && sampled !== undefined ? "random" : "exhaustive";
  const schedules = proof?.schedules && { schedules: proof.schedules };
  const finding = { property: name, search, runs: sampled?.runs ?? 0, states, ...schedules };
  if (objection !== undefined) return { ...finding, verdict: "inconclusive", reason: objection };
  const { guess, bounds, blindSpots = [] } = caveats;
  const guessed = { reason: guess, guessed: true };
  if (path && kind !== "sometimes") return { ...finding, verdict: "violated", path };
  if (path && (values || proof?.fingerprint) && !guess) return { ...finding, path, verdict: "passed" };
  if (path) return { ...finding, path, ...(guess ? { verdict: "passed", ...guessed } : { verdict: "holds" }) };

  const covered = proof?.depth === undefined ? {} : { depth: proof.depth };
  const finished = proof !== undefined && cut === undefined;
  const didAllRequested = requested === "random" ? sampled?.cut === undefined : finished;
  const lack = needs.map((tag) => caveats.lacks?.[tag]).find((reason) => reason !== undefined);
  const lacking = lack && [lack, timeUp].filter(Boolean).join(" ");
  const unsearched = finding.runs === 0 && states === 0 ? timeUp : undefined;
  const doubt = interrupted && (values || !didAllRequested) ? INTERRUPTED : (caveats.doubt ?? unsearched ?? lacking);
  if (doubt !== undefined) return { ...finding, verdict: "inconclusive", reason: doubt, ...covered };

  if (trigger && !sampled?.triggered && !proof?.triggered) {
    const never = `The trigger of "${name}" ${finished && !values ? "is never true" : "was true in no run that was tried"}, so nothing was checked.`;
    return { ...finding, verdict: "inconclusive", reason: [never, cut, guess].filter(Boolean).join(" "), ...covered };
  }

  // That a `sometimes` has no witness needs a proof, just as an invariant does.
  const unproved = kind === "sometimes" ? "inconclusive" : "passed";
  if (values) {
    const tried = `${count(values)} generated value${values === 1 ? " was" : "s were"} ${finished ? "searched in full" : "tried"}`;
    const reason = [`${tried}${kind === "sometimes" ? ", with no witness" : ""}.`, cut, guess]
      .filter(Boolean)
      .join(" ");
    const verdict = finished || sampled || timeUp ? unproved : "inconclusive";
    return { ...finding, verdict, reason, ...(guess && { guessed: true }) };
  }
  if (finished && guess) return { ...finding, verdict: unproved, ...guessed };
  if (finished && kind === "sometimes") return { ...finding, verdict: "violated", bounds };
  if (finished) return { ...finding, verdict: "holds", bounds, ...(blindSpots.length > 0 && { blindSpots }) };
  const trusted = !guess && !caveats.cutShort && !proof?.fingerprint && kind !== "sometimes";
  const reason =
    trusted && proof && cut
      ? [likelyPart(proof), cut].filter(Boolean).join(" ")
      : (cut ?? (kind === "sometimes" ? "Sampling found no witness." : undefined));
  const verdict = sampled || timeUp ? unproved : "inconclusive";
  const likely = trusted && proof?.likelyDepth === Number.POSITIVE_INFINITY && { provedBetweenSteps: true };
  return { ...finding, verdict, ...covered, ...likely, ...(reason && { reason }) };
}

/** What a proof that was cut short has shown of the likely runs, beyond its `depth`. */
function likelyPart({ depth = 0, likelyDepth = 0 }: Proof): string | undefined {
  if (likelyDepth === Number.POSITIVE_INFINITY)
    return "It is proved with the cancel between steps, but not yet with the cancel between microtasks.";
  return likelyDepth > depth
    ? `Runs of up to ${likelyDepth} steps were covered, except those with the cancel between microtasks.`
    : undefined;
}
