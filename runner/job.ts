import { randomInt } from "node:crypto";
import type { Search } from "../checker/finding.ts";
import type { Deadline } from "../checker/search/deadline.ts";
import { InputError, unknownName } from "../checker/support/errors.ts";
import { brief } from "../checker/support/validate.ts";
import { command, flagWords } from "../report/command.ts";
import type { Report, Result, Share, Source } from "../report/results.ts";

/** The reason of a verdict that an error left undecided. */
export const ENDED = "An error ended the check.";

export const MAX_RUNS = 1_000_000_000;
const [MIN_SECONDS, MAX_SECONDS] = [0.001, 1_000_000];

/** A suite as plain data, which can cross threads. */
export interface SuiteInfo {
  readonly name: string;
  readonly properties: readonly (Pick<Result, "kind" | "expected"> & { readonly name: string })[];
  readonly source: Source;
  /** The arguments of `stopcheck check` that select it. Unset for a suite that is in no known file. */
  readonly selector?: readonly string[];
  /** Whether its system comes from `agentModel`. */
  readonly agentModel: boolean;
}

export interface SearchOptions {
  readonly search: Search;
  readonly runs?: number;
  readonly maxStates?: number;
  /** Seconds for the whole check. */
  readonly timeLimit?: number;
}

/** One suite under one seed: the unit of work for a worker or a shard, unless its proof is split. */
export interface Job extends SearchOptions {
  readonly suite: SuiteInfo;
  readonly seed: string;
  /** The folder that its counterexamples are saved in. */
  readonly out?: string;
  /** Whether those that are there already are replayed before any search. */
  readonly replays?: boolean;
  /** Its share of the time limit. */
  readonly deadline?: Deadline;
  readonly split?: Split;
}

/** How a job shares a large proof of a program with others. */
export interface Split {
  readonly index: number;
  readonly count: number;
  /** The properties that every part searches for. */
  readonly properties: readonly string[];
  /** Set if another job replays, samples, and has the results of a proof that is too small to be split. */
  readonly helper: boolean;
  /** Set if other machines have parts of it. */
  readonly sharded: boolean;
  readonly job: Share["job"];
  /** Shared memory: how many idle workers this job may take on. */
  readonly idle?: Int32Array;
  /** Shared memory: the start of a rank past which no part need search. */
  readonly horizon?: Int32Array;
}

export interface JobOutcome {
  readonly report: Report;
  /** The properties whose search the deadline ended. */
  readonly outOfTime: readonly string[];
}

const colours = ["amber", "blue", "coral", "green", "grey", "indigo", "olive", "red", "teal", "violet"];

/** A fresh seed that is easy to read out and type. */
export function pickSeed(): string {
  return `${colours[randomInt(colours.length)]}-${randomInt(100_000)}`;
}

/** Checks a time limit. `name` is the option as the user wrote it. */
export function validSeconds(name: string, value: unknown): number {
  if (typeof value === "number" && value >= MIN_SECONDS && value <= MAX_SECONDS) return value;
  throw new InputError(
    `${name} must be a number of seconds from ${MIN_SECONDS} to ${MAX_SECONDS}, such as 60, not ${brief(value)}.`,
  );
}

/** Refuses a limit that the chosen search would ignore. `names` are the limits as the user wrote them. */
export function refuseUnusedLimits({ search, runs, maxStates }: SearchOptions, names: readonly [string, string]): void {
  if (search === "exhaustive" && runs !== undefined) {
    throw new InputError(`${names[0]} sets the number of random runs, but an exhaustive search makes none.`);
  }
  if (search === "random" && maxStates !== undefined) {
    throw new InputError(`${names[1]} limits an exhaustive search, but the search is random.`);
  }
}

type HasProperties = { readonly properties: readonly { readonly name: string }[] };

/** The suites that have any of the named properties, with only those. A name that none has is an error. */
export function withProperties<S extends HasProperties>(suites: readonly S[], names?: readonly string[]): S[] {
  if (names === undefined) return [...suites];
  const known = [...new Set(suites.flatMap(({ properties }) => properties.map(({ name }) => name)))];
  for (const name of names) if (!known.includes(name)) throw unknownName("property", String(name), known);
  return suites
    .map((suite) => ({ ...suite, properties: suite.properties.filter(({ name }) => names.includes(name)) }))
    .filter(({ properties }) => properties.length > 0);
}

/** The command that searches for one property of a job again, in the same way. */
export function checkCommand(
  { suite, seed, search, runs, maxStates, timeLimit }: Job,
  property: string,
): string | undefined {
  if (suite.selector === undefined) return undefined;
  const flags = {
    property,
    seed,
    search: search === "auto" ? undefined : search,
    runs,
    "max-states": maxStates,
    "time-limit": timeLimit,
  };
  return command(["check", ...suite.selector, ...flagWords(flags)]);
}

/** A job's results in its suite's order. Each property that has none is `inconclusive`, for the given reason. */
export function withUndecided(job: Job, decided: readonly Result[], reason: string): Result[] {
  const { suite, seed } = job;
  const search = job.search === "exhaustive" ? "exhaustive" : "random";
  return suite.properties.map(({ name: property, kind, expected }) => {
    const open = { verdict: "inconclusive", expected, search, seed, runs: 0, states: 0, reason } as const;
    const result = decided.findLast((other) => other.property === property);
    return result ?? { suite: suite.name, property, kind, ...open, source: suite.source };
  });
}
