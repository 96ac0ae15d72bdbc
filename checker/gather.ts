import { bound, doubtIn, union } from "./caveat.ts";
import { MAX_STATES, type VerifyOptions } from "./finding.ts";
import { guarded } from "./guard.ts";
import { NondeterminismError } from "./nondeterminism.ts";
import { evaluate, PredicateError, type Property } from "./property.ts";
import { withSchedule } from "./run-error.ts";
import { Budget, type Limits, Pacer } from "./search/budget.ts";
import { type Deadline, shareOf, shareTime } from "./search/deadline.ts";
import type { Proof } from "./search/proof.ts";
import { numericSeed, type Sample, sample } from "./search/random.ts";
import { likeliest, searchSchedules } from "./search/schedules.ts";
import { SHARED_SCHEDULES } from "./search/sharing.ts";
import { shrink } from "./search/shrink.ts";
import { breadthFirst } from "./search/states/breadth-first.ts";
import { searchSpace } from "./search/states/search-space.ts";
import type { Space } from "./space.ts";
import { InputError, messageOf } from "./support/errors.ts";
import { groupBy } from "./support/group.ts";
import { type Effort, type Session, sessionFor } from "./system.ts";
import { type Evidence, MIN_RUNS } from "./verdict.ts";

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
/** Under a time limit, the most that `auto` spends on sampling. Its proofs get the rest. */
const SAMPLING_TIME = 1 / 2;
/** It spends up to this much on the runs that a verdict needs. */
const VERDICT_TIME = 3 / 4;
/** Where runs are slow, each property gets this many before any gets the rest, so that a plain fault is found at once. */
const FIRST_RUNS = 40;
const UNLIMITED = Number.POSITIVE_INFINITY;
const only = (states: number): Limits => ({ states, snapshots: UNLIMITED, characters: UNLIMITED });
const partOf = ({ states, snapshots, characters }: Limits, share: number): Limits => ({
  states: Math.ceil(states * share),
  snapshots: Math.ceil(snapshots * share),
  characters: Math.ceil(characters * share),
});

export interface GatherOptions extends VerifyOptions {
  /** The part of the default budget that a proof may use. Default: all of it. */
  readonly share?: number;
  /** Lifts the default budget of a proof, which then has only the time limit. */
  readonly unlimited?: boolean;
}

/** The search waits for its promise, so it may use the session. */
export type OnEvidence<V> = (property: Property<V>, evidence: Evidence) => unknown;

/** What the searches of one check share. */
interface Check<V> extends GatherOptions {
  readonly session: Session<V>;
  readonly effort: Effort;
  readonly pacer: Pacer;
  /** Is told of a counterexample while the proof of the other properties goes on. */
  found(property: Property<V>, proof: Proof): Promise<void>;
}

/** Runs the searches of one system. `onEvidence` is called once for each property, as soon as its searches are over. */
export async function gather<V>(
  session: Session<V>,
  given: readonly Property<V>[],
  options: GatherOptions,
  onEvidence: OnEvidence<V>,
): Promise<void> {
  const pacer = new Pacer(options);
  const found = async (property: Property<V>, proof: Proof): Promise<void> => {
    // What a witness proves depends on the caveats of the whole search.
    if (!undecided.has(property) || property.kind === "sometimes") return;
    proofs.set(property, proof);
    await conclude(property);
  };
  const check = { ...options, session, pacer, effort: effortOf(session), found };
  const checkFor = (property: Property<V>, share: Deadline | undefined): Check<V> => ({
    ...check,
    session: sessionFor(session, property),
    pacer: pacer.until(share),
  });
  const properties = given.map(guarded);
  const undecided = new Set(properties.filter(({ name }) => !options.settled?.includes(name)));
  const samples = new Map<Property<V>, Sample>();
  const proofs = new Map<Property<V>, Proof>();
  const conclude = async (property: Property<V>): Promise<void> => {
    await refuseMistake(check);
    const own = sessionFor(session, property);
    const caveats = property.bound
      ? union(own.caveats(), [bound("property", property.bound, { rank: -1 })])
      : own.caveats();
    const general = { requested: options.search, interrupted: pacer.interrupted, caveats };
    const part = options.part && { budget: schedulesFor(check) };
    const [sampled, proof] = [samples.get(property), proofs.get(property)];
    const path = (proof ?? sampled)?.path;
    const objection = own.objection?.(property, path) ?? (path ? undefined : property.monitor?.objection?.());
    const last = options.search === "random" ? sampled : proof;
    // A proof that never started has no result.
    const cutByTime = last ? ranOutOfTime(last, pacer) : !sampled?.path && doubtIn(general.caveats) === undefined;
    const timeUp = cutByTime ? pacer.timeUp : undefined;
    undecided.delete(property);
    const evidence = { ...general, ...part, timeUp, objection, sampled, proof };
    await onEvidence(given[properties.indexOf(property)] as Property<V>, evidence);
  };
  const search = async (): Promise<void> => {
    const toSample = options.search === "exhaustive" || options.proofOnly ? [] : [...undecided];
    // The first run loads the user's modules, which would otherwise take most of the first property's share.
    if (options.deadline && session.prove && toSample.length > 1 && !pacer.stopped) await session.run(() => undefined);
    const sampling = shareOf(options.deadline, options.search === "auto" ? SAMPLING_TIME : 1);
    const sampleEach = (most: number, until: Deadline | undefined): Promise<void> =>
      shareTime([...undecided], until, async (property, share) => {
        const sampled = await sampleOne(checkFor(property, share), property, most);
        const isShort = !sampled.path && sampled.runs < (options.runs ?? UNLIMITED) && most !== UNLIMITED;
        if (sampled.path || sampled.runs >= (samples.get(property)?.runs ?? 0))
          samples.set(property, isShort ? { ...sampled, cut: sampled.cut ?? pacer.timeUp } : sampled);
        if (sampled.path) await conclude(property);
        return ranOutOfTime(sampled, pacer) ? property : undefined;
      });
    // Each round starts from the same seed, so a result does not depend on the rounds before it.
    if (session.prove && toSample.length > 0) {
      const isMore = (runs: number): boolean => (options.runs ?? UNLIMITED) > runs;
      const needed = shareOf(options.deadline, options.search === "auto" ? VERDICT_TIME : 1);
      if (toSample.length > 1 && isMore(FIRST_RUNS)) await sampleEach(FIRST_RUNS, needed);
      if (needed && options.search === "auto" && isMore(MIN_RUNS)) await sampleEach(MIN_RUNS, needed);
    }
    if (toSample.length > 0) await sampleEach(UNLIMITED, sampling);
    if (options.search === "random") return;
    // Monitors need steps that the others can do without, so they have a proof and a budget of their own.
    await shareTime([...groupBy([...undecided], hasMonitor).values()], options.deadline, async (group, share) => {
      const first = group[0] as Property<V>;
      const all = properties.filter((property) => hasMonitor(property) === hasMonitor(first));
      for (const [property, proof] of await provePart(checkFor(first, share), group, all)) proofs.set(property, proof);
      for (const [property, proof] of proofs) if (proof.path) await found(property, proof);
      return unfinished(group, proofs, pacer);
    });
  };
  try {
    await search().catch((error) => {
      // If the session has a doubt, such as real I/O, that explains why its runs differ, and the verdicts will name it.
      if (!(error instanceof NondeterminismError) || doubtIn(session.caveats()) === undefined) throw error;
    });
    for (const { space } of new Set([session, ...properties.map((property) => sessionFor(session, property))]))
      space?.audit(() => pacer.heartbeat());
    for (const property of undecided) await conclude(property);
  } finally {
    session.close?.();
  }
}

/** A counterexample may come after a few runs, which are too few to say that no run has something. */
async function refuseMistake<V>(check: Check<V>): Promise<void> {
  const { session, pacer } = check;
  if (session.mistake?.() === undefined || doubtIn(session.caveats())) return;
  const stands: Property<V> = { name: "mistake", kind: "always", predicate: () => true };
  await sampleOne({ ...check, runs: MIN_RUNS, pacer: pacer.overtime() }, stands, MIN_RUNS);
  const mistake = session.mistake();
  if (mistake !== undefined && !pacer.interrupted) throw new InputError(mistake);
}

const hasMonitor = <V>({ monitor }: Property<V>): boolean => monitor !== undefined;

function usualSchedules<V>({ effort, search, share = 1 }: Check<V>): number {
  return Math.ceil(share * (search === "auto" ? effort.autoSchedules : effort.schedules));
}

function schedulesFor<V>(check: Check<V>): number {
  return check.maxStates ?? (check.unlimited ? MAX_STATES : usualSchedules(check));
}

function ranOutOfTime(result: Sample | Proof | undefined, { timeUp }: Pacer): boolean {
  return timeUp !== undefined && result?.cut === timeUp;
}

/** The properties whose proof ran out of time, if there are any. */
function unfinished<V>(
  group: readonly Property<V>[],
  proofs: ReadonlyMap<Property<V>, Proof>,
  pacer: Pacer,
): Property<V>[] | undefined {
  const rest = group.filter((property) => ranOutOfTime(proofs.get(property), pacer));
  return rest.length > 0 ? rest : undefined;
}

async function sampleOne<V>(check: Check<V>, property: Property<V>, most: number): Promise<Sample> {
  const { session, effort, pacer, runs } = check;
  // However small its share, a property gets one run while the whole limit lasts.
  const { stopped } = pacer.overtime();
  if (stopped) return { runs: 0, states: 0, cut: stopped };
  const budget = session.space && new Budget(session.space, runs === undefined ? limits.random : only(0), pacer);
  // Properties that get the same runs share their executions, in a system that remembers those.
  const seed = numericSeed(check.seed, check.suite, session.prove ? "" : property.name);
  const { maxSteps } = effort;
  const wanted = { runs: Math.min(most, runs ?? effort.runs), mayGoOn: runs === undefined && most === UNLIMITED };
  const result = await sample(session, property, { seed, ...wanted, maxSteps, pacer, budget });
  return result.path
    ? { ...result, path: await likeliest(session, property, result.path, { effort, pacer: pacer.overtime() }) }
    : result;
}

/**
 * The order of a search depends on its properties, and the other parts cannot know which of `all` this part has decided.
 * So a proof that is large enough to be split searches for all of them.
 */
async function provePart<V>(
  check: Check<V>,
  wanted: readonly Property<V>[],
  all: readonly Property<V>[],
): Promise<Map<Property<V>, Proof>> {
  if (check.session.prove === undefined || (check.part?.count ?? 1) === 1 || wanted.length === all.length)
    return prove(check, wanted);
  const budget = schedulesFor(check);
  const small = await prove({ ...check, part: undefined, maxStates: Math.min(budget, SHARED_SCHEDULES) }, wanted);
  const open = wanted.filter((property) => (small.get(property)?.cut ?? small.get(property)?.left) !== undefined);
  if (open.length === 0 || budget <= SHARED_SCHEDULES || check.pacer.stopped) return small;
  const large = await prove(check, all);
  return new Map([...small, ...[...large].filter(([property]) => open.includes(property))]);
}

async function prove<V>(check: Check<V>, properties: readonly Property<V>[]): Promise<Map<Property<V>, Proof>> {
  const { session, pacer, search, share = 1 } = check;
  const { space } = session;
  const proofs = new Map<Property<V>, Proof>();
  if (properties.length === 0 || pacer.overtime().stopped || doubtIn(session.caveats())) return proofs;
  if (space === undefined) {
    const results = await searchSchedules(session, properties, {
      ...check,
      schedules: schedulesFor(check),
      usual: check.maxStates === undefined ? usualSchedules(check) : undefined,
      onFound: (index, proof) => check.found(properties[index] as Property<V>, proof),
    });
    return new Map(properties.map((property, index) => [property, results[index] as Proof]));
  }
  const maxStates = check.maxStates ?? (check.unlimited ? MAX_STATES : undefined);
  const allowed = maxStates === undefined ? partOf(limits[search], share) : only(maxStates);
  const safety = properties.filter(({ kind, monitor }) => kind !== "eventually" && monitor === undefined);
  const others = properties.filter((property) => !safety.includes(property)).map((property) => [property]);
  try {
    await shareTime(safety.length === 0 ? others : [safety, ...others], pacer.deadline, async (group, time) => {
      const results = await searchSpace(space, group, { limits: allowed, pacer: pacer.until(time) });
      for (const [index, property] of group.entries()) {
        const proof = results[index] as Proof;
        const lasso = proof.path?.loop === undefined ? undefined : proof.path;
        const shrunk = lasso && (await shrink(session, property, lasso, pacer.overtime()));
        proofs.set(property, { ...proof, path: shrunk?.path ?? proof.path });
      }
      return unfinished(group, proofs, pacer);
    });
  } catch (error) {
    throw error instanceof PredicateError
      ? await locate(error, space, properties, new Budget(space, allowed, pacer.overtime()))
      : error;
  }
  return proofs;
}

/** Adds the shortest schedule on which a predicate has this error. Keeping the schedule would slow the searches down. */
async function locate<V>(
  error: PredicateError,
  space: Space<V>,
  properties: readonly Property<V>[],
  budget: Budget,
): Promise<unknown> {
  const answers = (property: Property<V>, view: V): boolean => {
    try {
      evaluate(property, view);
      return true;
    } catch (other) {
      return messageOf(other) !== error.message;
    }
  };
  const simple = properties.filter(({ trigger, monitor }) => !trigger && !monitor);
  const predicate = (view: V): boolean => simple.every((property) => answers(property, view));
  const search = breadthFirst(space, [{ name: "no error", kind: "always", predicate }], { budget });
  const [proof] = await search.catch(() => []);
  return proof?.path ? withSchedule(error, proof.path.steps) : error;
}
