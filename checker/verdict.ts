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
  readonly sampled?: Sample;
  readonly proof?: Proof;
}

/** The strongest verdict that the evidence supports. */
export function findingOf<V>({ name, kind }: Property<V>, evidence: Evidence): Finding {
  const { requested, interrupted, caveats, sampled, proof } = evidence;
  const { states = 0, path, cut = caveats.cutShort } = proof ?? sampled ?? {};
  const search: Finding["search"] = proof === undefined && sampled !== undefined ? "random" : "exhaustive";
  const schedules = proof?.schedules && { schedules: proof.schedules };
  const finding = { property: name, search, runs: sampled?.runs ?? 0, states, ...schedules };
  if (path) return { ...finding, verdict: kind === "sometimes" ? "holds" : "violated", path };
  const covered = proof?.depth === undefined ? {} : { depth: proof.depth };
  const finished = proof !== undefined && cut === undefined;
  const didAllRequested = requested === "random" ? sampled?.cut === undefined : finished;
  const doubt = interrupted && !didAllRequested ? INTERRUPTED : caveats.doubt;
  if (doubt !== undefined) return { ...finding, verdict: "inconclusive", reason: doubt, ...covered };
  if (finished) return { ...finding, verdict: kind === "sometimes" ? "violated" : "holds", bounds: caveats.bounds };
  const reason = cut ?? (kind === "sometimes" ? "Sampling found no witness." : undefined);
  const verdict = kind === "sometimes" || sampled === undefined ? "inconclusive" : "passed";
  return { ...finding, verdict, ...covered, ...(reason && { reason }) };
}
