import type { Finding, VerifyOptions } from "./finding.ts";
import { NondeterminismError } from "./nondeterminism.ts";
import type { Property } from "./property.ts";
import { breadthFirst } from "./search/breadth-first.ts";
import { Budget, INTERRUPTED, type Limits, Pacer } from "./search/budget.ts";
import { liveness } from "./search/liveness.ts";
import type { Proof } from "./search/proof.ts";
import { numericSeed, type Sample, sample } from "./search/random.ts";
import { reexecute } from "./search/reexecute.ts";
import { shorten } from "./search/shorten.ts";
import { shrink } from "./search/shrink.ts";
import type { Effort, Session } from "./system.ts";
import { findingOf } from "./verdict.ts";

export const defaultEffort: Effort = {
  runs: 1000,
  maxSteps: 200,
  autoSchedules: 2000,
  schedules: 200_000,
  shortenRuns: 300,
};

export const effortOf = <V>(session: Session<V>): Effort => ({ ...defaultEffort, ...session.effort });

/** The limits of each search over a space, unless the user gives `maxStates` or `runs`. */
const limits: Readonly<Record<VerifyOptions["search"], Limits>> = {
  random: { states: 0, snapshots: 10_000, characters: 5_000_000 },
  auto: { states: 5_000_000, snapshots: 30_000, characters: 15_000_000 },
  exhaustive: { states: 100_000_000, snapshots: 100_000, characters: 30_000_000 },
};
const UNLIMITED = Number.POSITIVE_INFINITY;
const only = (states: number): Limits => ({ states, snapshots: UNLIMITED, characters: UNLIMITED });

/** What the searches of one check share. */
interface Check<V> extends VerifyOptions {
  readonly session: Session<V>;
  readonly effort: Effort;
  readonly pacer: Pacer;
}

/** Checks each property of one system. The findings are in the order of `properties`. */
export async function verify<V>(
  session: Session<V>,
  properties: readonly Property<V>[],
  options: VerifyOptions,
): Promise<Finding[]> {
  const pacer = new Pacer(options);
  const check = { ...options, session, pacer, effort: effortOf(session) };
  const samples = new Map<Property<V>, Sample>();
  let proofs = new Map<Property<V>, Proof>();
  const findings = new Map<Property<V>, Finding>();
  const undecided = (): Property<V>[] => properties.filter((property) => !findings.has(property));
  const conclude = (property: Property<V>): void => {
    const general = { requested: options.search, interrupted: pacer.interrupted, caveats: session.caveats() };
    const [sampled, proof] = [samples.get(property), proofs.get(property)];
    const objection = session.objection?.(property, (proof ?? sampled)?.path);
    const finding = findingOf(property, { ...general, objection, sampled, proof });
    findings.set(property, finding);
    options.onFinding?.(finding);
  };
  const search = async (): Promise<void> => {
    for (const property of options.search === "exhaustive" ? [] : properties) {
      samples.set(property, await sampleOne(check, property));
      if (samples.get(property)?.path) conclude(property);
    }
    if (options.search !== "random") proofs = await prove(check, undecided());
  };
  try {
    await search().catch((error) => {
      // If the session has a doubt, such as real I/O, that explains why its runs differ, and the verdicts will name it.
      if (!(error instanceof NondeterminismError) || session.caveats().doubt === undefined) throw error;
    });
    session.space?.audit(() => pacer.heartbeat());
    undecided().forEach(conclude);
  } finally {
    session.close?.();
  }
  return properties.flatMap((property) => findings.get(property) ?? []);
}

async function sampleOne<V>(check: Check<V>, property: Property<V>): Promise<Sample> {
  const { session, effort, pacer, runs } = check;
  if (pacer.interrupted) return { runs: 0, states: 0, cut: INTERRUPTED };
  const budget = session.space && new Budget(session.space, runs === undefined ? limits.random : only(0), pacer);
  const seed = numericSeed(check.seed, check.suite, property.name);
  const { maxSteps } = effort;
  const result = await sample(session, property, { seed, runs: runs ?? effort.runs, maxSteps, pacer, budget });
  return result.path ? { ...result, path: await shorten(session, property, result.path, check) } : result;
}

async function prove<V>(check: Check<V>, properties: readonly Property<V>[]): Promise<Map<Property<V>, Proof>> {
  const { session, effort, pacer, search, maxStates } = check;
  const { space } = session;
  const proofs = new Map<Property<V>, Proof>();
  if (properties.length === 0 || pacer.interrupted || session.caveats().doubt) return proofs;
  if (space === undefined) {
    const schedules = maxStates ?? (search === "auto" ? effort.autoSchedules : effort.schedules);
    const results = await reexecute(session, properties, { schedules, maxSteps: effort.maxSteps, pacer });
    for (const [index, property] of properties.entries()) {
      const proof = results[index] as Proof;
      proofs.set(property, { ...proof, path: proof.path && (await shorten(session, property, proof.path, check)) });
    }
    return proofs;
  }
  const budget = (): Budget => new Budget(space, maxStates === undefined ? limits[search] : only(maxStates), pacer);
  const safety = properties.filter(({ kind }) => kind !== "eventually");
  const results =
    safety.length === 0 ? [] : await breadthFirst(space, safety, { budget: budget(), symmetry: space.symmetry });
  for (const property of properties) {
    const proof = results[safety.indexOf(property)] ?? (await liveness(space, property, budget()));
    const path = proof.path?.loop === undefined ? proof.path : await shrink(session, property, proof.path, pacer);
    proofs.set(property, { ...proof, path });
  }
  return proofs;
}
