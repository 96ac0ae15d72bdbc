import { type Caveat, standing, union } from "./caveat.ts";
import type { Finding, Search } from "./finding.ts";
import type { Property } from "./property.ts";
import { count, INTERRUPTED } from "./search/budget.ts";
import { levelText, lowestOf, remainderText } from "./search/levels.ts";
import type { Proof } from "./search/proof.ts";
import type { Sample } from "./search/random.ts";
import { groupBy } from "./support/group.ts";

const BOUNDS_OF_ONE_ID = 3;
const ASSUMPTIONS = 3;
/** A search that was cut short has passed only after a level of a proof, this many random runs, or this many states of a space. */
export const MIN_RUNS = 100;
const MIN_STATES = 1000;
const ONE_PART = "This is one part of the proof.";

const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" ");

/** All that is known about one property once its searches are over. A search that did not run has no result. */
export interface Evidence {
  readonly requested: Search;
  readonly interrupted: boolean;
  /** Set if the time limit ended, or left out, the search that the verdict would rest on. It is the reason to give. */
  readonly timeUp?: string;
  readonly caveats: readonly Caveat[];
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
 * the sum, but another value may lift a caveat that is about a topic.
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
  const general = standing(next.caveats).map(({ id, subject, spares, kind, text, rank }): Caveat => {
    const prefix = kind === "doubt" || kind === "cut" ? `With the value ${value}: ` : "";
    return { id, subject, spares, kind, rank, text: prefix + text };
  });
  const liftable = next.caveats.filter(({ kind, about }) => kind === "seen" || about !== undefined);
  return {
    requested: next.requested,
    interrupted: next.interrupted,
    timeUp: sum?.timeUp ?? next.timeUp,
    values: (sum?.values ?? 0) + (next.values ?? 1),
    objection: first(sum?.objection, next.objection),
    caveats: union(sum?.caveats ?? [], general, liftable),
    sampled: (sum?.sampled ?? next.sampled) && add(sum?.sampled, next.sampled),
    proof: (sum?.proof ?? next.proof) && {
      ...add(sum?.proof, next.proof),
      faults: lowestOf([...(sum ? [sum.proof?.faults] : []), next.proof?.faults]),
    },
  };
}

/** The strongest verdict that the evidence supports. */
export function findingOf({ name, kind, trigger, needs = [] }: Claim, evidence: Evidence): Finding {
  const { requested, interrupted, timeUp, objection, sampled, proof, values } = evidence;
  const caveats = standing(evidence.caveats, needs);
  const ofKind = (wanted: Caveat["kind"]): Caveat[] => caveats.filter(({ kind }) => kind === wanted);
  const [guesses, cuts, doubts] = [ofKind("guess"), ofKind("cut"), ofKind("doubt")];
  const guess = guesses[0]?.text;
  const { states = 0, path, cut: ownCut } = proof ?? sampled ?? {};
  const cut = timeUp ?? ownCut ?? cuts[0]?.text ?? (proof?.fingerprint && ONE_PART);
  const search: Finding["search"] = proof === undefined && sampled !== undefined ? "random" : "exhaustive";
  const schedules = proof?.schedules && { schedules: proof.schedules };
  const basics = { property: name, search, runs: sampled?.runs ?? 0, states };
  const finding = { ...basics, ...schedules };
  if (objection !== undefined) return { ...finding, verdict: "inconclusive", reason: objection };
  const guessed = { reason: guess, guessed: true, ...idsOf(guesses) };
  // How many schedules came before a counterexample depends on how the proof was split.
  if (path && kind !== "sometimes") return { ...basics, verdict: "violated", path };
  if (path && (values || proof?.fingerprint) && !guess) return { ...finding, path, verdict: "passed" };
  if (path) return { ...finding, path, ...(guess ? { verdict: "passed", ...guessed } : { verdict: "holds" }) };

  const { depth, faults, left } = proof ?? {};
  const covered = depth === undefined ? {} : { depth };
  const level = { ...(faults !== undefined && { faults }), ...(left && { left }) };
  const finished = proof !== undefined && cut === undefined;
  const didAllRequested = requested === "random" ? sampled?.cut === undefined : finished;
  const lack = needs.map((topic) => doubts.find(({ about }) => about === topic)).find(Boolean);
  const lacking = lack && sentences(lack.text, timeUp);
  const general = doubts.find(({ about }) => about === undefined)?.text;
  const doubt = interrupted && (values || !didAllRequested) ? INTERRUPTED : (general ?? tooLittle(evidence) ?? lacking);
  const unsettled = { ...finding, unfinished: cut !== undefined || doubt === INTERRUPTED };
  if (doubt !== undefined)
    return { ...unsettled, verdict: "inconclusive", reason: doubt, ...idsOf(doubts), ...covered };

  if (trigger && !sampled?.triggered && !proof?.triggered) {
    const never = `The trigger of "${name}" ${finished && !values ? "is never true" : "was true in no run that was tried"}, so nothing was checked.`;
    return { ...unsettled, verdict: "inconclusive", reason: sentences(never, cut, guess), ...covered };
  }

  // That a `sometimes` has no witness needs a proof, just as an invariant does.
  const unproved = kind === "sometimes" ? "inconclusive" : "passed";
  if (values) {
    const tried = `${count(values)} generated value${values === 1 ? " was" : "s were"} ${finished ? "searched in full" : "tried"}`;
    const reason = sentences(`${tried}${kind === "sometimes" ? ", with no witness" : ""}.`, cut, guess);
    const verdict = finished || sampled || timeUp ? unproved : "inconclusive";
    return { ...unsettled, verdict, reason, ...(guess && { guessed: true }), ...idsOf([...cuts, ...guesses]) };
  }
  if (finished && guess) return { ...finding, verdict: unproved, ...level, ...guessed };
  const bounds = boundsOf(ofKind("bound"));
  if (finished && kind === "sometimes") return { ...finding, verdict: "violated", ...level, bounds };
  // One order, however the proof was split.
  const spots = ofKind("blind-spot").toSorted((a, b) => a.id.localeCompare(b.id, "en"));
  const blindSpots = spots.length > 0 && { blindSpots: [...new Set(spots.map(({ text }) => text))] };
  if (finished)
    return { ...finding, verdict: "holds", ...level, bounds, ...blindSpots, ...assumptionsIn(spots), ...idsOf(spots) };
  const trusted = !guess && cuts.length === 0 && !proof?.fingerprint && kind !== "sometimes";
  const isWhole = proof?.fingerprint === undefined;
  const reason = sentences(
    cut ?? (kind === "sometimes" && "Sampling found no witness."),
    isWhole && faults !== undefined && `Every run with ${levelText(faults)} was covered.`,
    isWhole && left && remainderText(left),
  );
  const verdict = sampled || timeUp || faults !== undefined ? unproved : "inconclusive";
  const likely = trusted && proof?.coveredLikely && { coveredLikely: true };
  return { ...unsettled, verdict, ...covered, ...level, ...likely, ...(reason && { reason }), ...idsOf(cuts) };
}

/** Why the searches were too short to say anything, if they were. A user who asks for a few runs gets a verdict on those. */
function tooLittle({ sampled, proof, timeUp }: Evidence): string | undefined {
  const { runs = 0, cut = sampled ? undefined : timeUp } = sampled ?? {};
  if (cut === undefined || runs >= MIN_RUNS || proof?.faults !== undefined) return undefined;
  const isOfRuns = Boolean(proof?.schedules);
  if (timeUp === undefined && !(isOfRuns && proof?.cut)) return undefined;
  if (proof && !isOfRuns && proof.states >= MIN_STATES) return undefined;
  const made = `It made ${runs} random run${runs === 1 ? "" : "s"}, and a verdict needs ${MIN_RUNS}.`;
  return runs === 0 ? (timeUp ?? cut) : `${timeUp ?? cut} ${made}`;
}

function assumptionsIn(spots: readonly Caveat[]): Pick<Finding, "assumed"> {
  const ranked = spots.toSorted((a, b) => (b.rank ?? 0) - (a.rank ?? 0));
  const told = ranked.flatMap(({ id, text, paste, rank }) =>
    paste || rank ? { id, text, ...(paste && { paste }) } : [],
  );
  const assumed = [...groupBy(told, ({ id }) => id).values()].flatMap((same) => same.slice(0, 1));
  return assumed.length === 0 ? {} : { assumed: assumed.slice(0, ASSUMPTIONS) };
}

function idsOf(caveats: readonly Caveat[]): Pick<Finding, "caveats"> {
  return caveats.length === 0 ? {} : { caveats: [...new Set(caveats.map(({ id }) => id))] };
}

function boundsOf(bounds: readonly Caveat[]): string | undefined {
  const shown = [...groupBy(bounds, ({ id }) => id).values()].flatMap((same) => same.slice(0, BOUNDS_OF_ONE_ID));
  return shown.map(({ text }) => text).join("; ") || undefined;
}
