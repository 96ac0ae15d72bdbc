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

export const defaultEffort: Effort = {
  runs: 1000,
  maxSteps: 200,
  autoSchedules: 2000,
  schedules: 200_000,
  shortenRuns: 300,
};

/** The limits of each search over a space, unless the user gives `maxStates` or `runs`. */
const limits: Readonly<Record<VerifyOptions["search"], Limits>> = {
  random: { states: 0, snapshots: 10_000, characters: 5_000_000 },
  auto: { states: 5_000_000, snapshots: 30_000, characters: 15_000_000 },
  exhaustive: { states: 100_000_000, snapshots: 100_000, characters: 30_000_000 },
};
const UNLIMITED = Number.POSITIVE_INFINITY;

/** Checks each property of one system. The findings are in the order of `properties`. */
export async function verify<V>(
  session: Session<V>,
  properties: readonly Property<V>[],
  options: VerifyOptions,
): Promise<Finding[]> {
  try {
    return await decide(session, properties, options);
  } finally {
    session.close?.();
  }
}

async function decide<V>(
  session: Session<V>,
  properties: readonly Property<V>[],
  options: VerifyOptions,
): Promise<Finding[]> {
  const verifier = new Verifier(session, options);
  const samples = new Map<Property<V>, Sample>();
  const findings = new Map<Property<V>, Finding>();
  const conclude = (property: Property<V>, finding: Finding): void => {
    findings.set(property, finding);
    options.onFinding?.(finding);
  };
  const open = (): Property<V>[] => properties.filter((property) => !findings.has(property));
  let proofs: Map<Property<V>, Proof | undefined> | undefined;
  try {
    for (const property of options.search === "exhaustive" ? [] : properties) {
      const result = await verifier.sample(property);
      samples.set(property, result);
      if (result.path) conclude(property, verifier.judge(property, result, undefined));
    }
    if (options.search !== "random") proofs = await verifier.prove(open());
  } catch (error) {
    // A system that has a doubt of its own knows better why its runs do not repeat, and the verdicts will say so.
    if (!(error instanceof NondeterminismError) || session.caveats().doubt === undefined) throw error;
  }
  verifier.audit();
  for (const property of open())
    conclude(property, verifier.judge(property, samples.get(property), proofs?.get(property)));
  return properties.flatMap((property) => findings.get(property) ?? []);
}

class Verifier<V> {
  readonly #session: Session<V>;
  readonly #options: VerifyOptions;
  readonly #effort: Effort;
  readonly #pacer: Pacer;

  constructor(session: Session<V>, options: VerifyOptions) {
    this.#session = session;
    this.#options = options;
    this.#effort = { ...defaultEffort, ...session.effort };
    this.#pacer = new Pacer(options);
  }

  async sample(property: Property<V>): Promise<Sample> {
    const session = this.#session;
    const { seed, suite, runs } = this.#options;
    const effort = this.#effort;
    const pacer = this.#pacer;
    if (pacer.interrupted) return { runs: 0, states: 0, cut: INTERRUPTED };
    const budget =
      session.space &&
      new Budget(
        session.space,
        runs === undefined ? limits.random : { states: 0, snapshots: UNLIMITED, characters: UNLIMITED },
        pacer,
      );
    const result = await sample(session, property, {
      seed: numericSeed(seed, suite, property.name),
      runs: runs ?? effort.runs,
      maxSteps: effort.maxSteps,
      pacer,
      budget,
    });
    return result.path ? { ...result, path: await shorten(session, property, result.path, { effort, pacer }) } : result;
  }

  async prove(properties: readonly Property<V>[]): Promise<Map<Property<V>, Proof | undefined>> {
    const session = this.#session;
    const { space } = session;
    const { search, maxStates } = this.#options;
    const effort = this.#effort;
    const pacer = this.#pacer;
    const proofs = new Map<Property<V>, Proof | undefined>();
    if (properties.length === 0 || pacer.interrupted || session.caveats().doubt) return proofs;
    if (space === undefined) {
      const schedules = maxStates ?? (search === "auto" ? effort.autoSchedules : effort.schedules);
      const results = await reexecute(session, properties, { schedules, maxSteps: effort.maxSteps, pacer });
      for (const [index, property] of properties.entries()) {
        const proof = results[index];
        proofs.set(
          property,
          proof?.path ? { ...proof, path: await shorten(session, property, proof.path, { effort, pacer }) } : proof,
        );
      }
      return proofs;
    }
    const budget = (): Budget =>
      new Budget(
        space,
        maxStates === undefined ? limits[search] : { states: maxStates, snapshots: UNLIMITED, characters: UNLIMITED },
        pacer,
      );
    const safety = properties.filter(({ kind }) => kind !== "eventually");
    const results =
      safety.length === 0 ? [] : await breadthFirst(space, safety, { budget: budget(), symmetry: space.symmetry });
    for (const property of properties) {
      const proof = results[safety.indexOf(property)] ?? (await liveness(space, property, budget()));
      proofs.set(
        property,
        proof.path?.loop === undefined ? proof : { ...proof, path: await shrink(session, property, proof.path, pacer) },
      );
    }
    return proofs;
  }

  audit(): void {
    this.#session.space?.audit(() => this.#pacer.pulse());
  }

  /** The verdict that the searches support. */
  judge({ name, kind }: Property<V>, sampled: Sample | undefined, proof: Proof | undefined): Finding {
    const { states = 0, path, cut = this.#session.caveats().cutShort } = proof ?? sampled ?? {};
    const search = proof === undefined && sampled !== undefined ? "random" : "exhaustive";
    const finding = {
      property: name,
      search,
      runs: sampled?.runs ?? 0,
      states,
      ...(proof?.schedules && { schedules: proof.schedules }),
    } as const;
    if (path) return { ...finding, verdict: kind === "sometimes" ? "holds" : "violated", path };
    const covered = proof?.depth === undefined ? {} : { depth: proof.depth };
    const finished = proof !== undefined && cut === undefined;
    const wanted = this.#options.search === "random" ? sampled?.cut === undefined : finished;
    const doubt = this.#pacer.interrupted && !wanted ? INTERRUPTED : this.#session.caveats().doubt;
    if (doubt !== undefined) return { ...finding, verdict: "inconclusive", reason: doubt, ...covered };
    if (finished)
      return {
        ...finding,
        verdict: kind === "sometimes" ? "violated" : "holds",
        bounds: this.#session.caveats().bounds,
      };
    const reason = cut ?? (kind === "sometimes" ? "Sampling found no witness." : undefined);
    const verdict = kind === "sometimes" || sampled === undefined ? "inconclusive" : "passed";
    return { ...finding, verdict, ...covered, ...(reason && { reason }) };
  }
}
