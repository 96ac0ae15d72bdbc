// Results that are parts of one proof, and the result that they give together.

import { union } from "../../checker/caveat.ts";
import { addParts, firstFind, wholeOf } from "../../checker/parts.ts";
import { INTERRUPTED } from "../../checker/search/budget.ts";
import { findingOf } from "../../checker/verdict.ts";
import type { ProofPart, Result, Share } from "../../report/results.ts";
import { describeLikelyRuns } from "../likely-runs.ts";

/** Only for a result that has a `part`. */
export const shareOf = ({ part }: Result): Share => part?.evidence as Share;

/** Why the parts at hand are not the whole proof. With `benign`, the proof counts as cut short, and can have `passed`. */
export interface Gap {
  readonly reason: string;
  readonly benign?: boolean;
}

/** The parts as one larger part, with the example that comes first. The first part gives the seed. */
export function addResults(parts: readonly Result[], gap?: Gap): Result {
  const [first] = parts as [Result];
  const shares = parts.map(shareOf);
  const sum = addParts(shares.map(({ found }) => found));
  // Every part that has a counterexample looks for further causes in the same runs.
  const { counterexample, witness, otherCauses } = firstFind(parts, (part) => shareOf(part).found) ?? {};
  const proof = sum.proof && {
    ...sum.proof,
    cut: gap?.reason,
    faults: undefined,
    left: undefined,
    coveredLikely: false,
  };
  const weakened = gap && !counterexample && (gap.benign ? { proof } : { proof, objection: gap.reason });
  const evidence: Share = {
    ...shareOf(first),
    code: Object.assign({}, ...shares.map(({ code }) => code)),
    caveats: union(...shares.map(({ caveats }) => caveats)),
    found: { ...sum, ...weakened },
  };
  const unmatched = first.unmatched?.filter((pattern) => parts.every((part) => part.unmatched?.includes(pattern)));
  return {
    ...first,
    counterexample,
    witness,
    otherCauses,
    unmatched,
    part: { ...(first.part as ProofPart), evidence },
  };
}

/** The result of the whole proof, from the sum of all its parts. */
export function wholeResult(sum: Result): Result {
  const { suite, property, kind, expected, seed, counterexample, witness, otherCauses, unmatched, reproduce, source } =
    sum;
  const { claim, caveats, found } = shareOf(sum);
  const example = counterexample ?? witness;
  const lost = found.proof?.rank && !example && { objection: "A part has found a run, but its result lacks it." };
  const proof = found.proof && { ...found.proof, path: example };
  const evidence = wholeOf({ ...found, ...lost, proof }, caveats);
  const finding = findingOf({ name: property, kind, ...claim }, evidence);
  const { verdict, search, path, ...figures } = describeLikelyRuns(finding);
  return {
    ...{ suite, property, kind, verdict, expected, search, seed },
    ...figures,
    ...(path && (counterexample ? { counterexample } : { witness })),
    ...(reproduce && { reproduce }),
    source,
    ...(path && otherCauses && { otherCauses }),
    ...(unmatched?.length && { unmatched }),
  };
}

/** What a shard reports of its part. Whatever another part could change is left to the merge. */
export function partResult(sum: Result, { index, count }: Omit<ProofPart, "evidence">): Result {
  const { bounds, blindSpots, assumed, caveats, guessed, faults, left, provedBetweenSteps, ...result } =
    wholeResult(sum);
  const evidence = shareOf(sum);
  const { interrupted, objection, timeUp, proof } = evidence.found;
  const cut = timeUp ?? proof?.cut;
  const problem = objection ?? (interrupted && cut ? INTERRUPTED : undefined);
  const verdict = result.counterexample ? "violated" : problem ? "inconclusive" : "passed";
  const note = `This is part ${index} of ${count} of the proof. "stopcheck report" merges the --json output of all the shards.`;
  const reason = [note, problem ?? cut].filter(Boolean).join(" ");
  return { ...result, verdict, reason, part: { index, count, evidence } };
}
