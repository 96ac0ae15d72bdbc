import { InputError, messageOf, unknownName } from "../checker/errors.ts";
import type { Progress } from "../checker/finding.ts";
import type { Report, Result } from "../report/results.ts";
import {
  type Job,
  type JobOutcome,
  pickSeed,
  type SearchOptions,
  type SuiteInfo,
  withProperties,
  withUndecided,
} from "./job.ts";
import { distinctNames } from "./load.ts";
import { Interrupted, type Pool, type PoolOptions, withPool } from "./pool.ts";
import { saveCounterexamples } from "./saved-files.ts";
import { shareJobs } from "./share-jobs.ts";
import type { Target } from "./suite-info.ts";
import type { Update } from "./tasks.ts";

export interface Shard {
  /** From 1. */
  readonly index: number;
  readonly count: number;
}

export interface BatchOptions extends SearchOptions, PoolOptions {
  readonly suites?: readonly string[];
  readonly properties?: readonly string[];
  /** Without any, one is picked and the saved files are replayed first. */
  readonly seeds?: readonly string[];
  readonly shard?: Shard;
  readonly out: string;
  readonly onProgress?: (done: number, total: number, suite: string, progress?: Progress) => void;
}

/** The suites of the targets, narrowed by name and property. */
async function selectSuites(pool: Pool, targets: readonly Target[], options: BatchOptions): Promise<SuiteInfo[]> {
  const all: SuiteInfo[] = [];
  for (const target of targets) {
    const infos = await pool.run("list", target).catch((error) => {
      const named = !("file" in target) || error instanceof Interrupted || messageOf(error).includes(target.file);
      throw named ? error : new InputError(`${target.file}: ${messageOf(error)}`, { cause: error });
    });
    all.push(...infos);
  }
  distinctNames(all.map(({ name, source }) => ({ name, file: source.suiteFile })));
  const known = all.map(({ name }) => name);
  for (const name of options.suites ?? []) if (!known.includes(name)) throw unknownName("suite", name, known);
  const chosen = all.filter(({ name }) => options.suites?.includes(name) ?? true);
  return withProperties(chosen, options.properties);
}

/** One shard's items. They are consecutive, so the results of all shards, in order, equal those of an unsharded check. */
export function shardOf<T>(items: readonly T[], { index, count }: Shard = { index: 1, count: 1 }): T[] {
  const edge = (shards: number): number => Math.ceil((items.length * shards) / count);
  return items.slice(edge(index - 1), edge(index));
}

/** Runs a job on the pool. If its thread has to be ended, the report keeps what the job had decided by then. */
async function attempt(pool: Pool, job: Job, show: (progress: Progress) => void): Promise<JobOutcome> {
  const decided: Result[] = [];
  const onUpdate = (update: Update): unknown =>
    "result" in update ? decided.push(update.result) : show(update.progress);
  try {
    return await pool.run("check", job, onUpdate);
  } catch (error) {
    const report =
      error instanceof Interrupted
        ? { results: withUndecided(job, decided, error.message) }
        : { results: withUndecided(job, decided, "An error ended the check."), errors: [messageOf(error)] };
    return { report, outOfTime: [] };
  }
}

/** Checks each suite under each seed on the pool, and saves counterexamples as each job ends. */
async function checkSuites(pool: Pool, suites: readonly SuiteInfo[], options: BatchOptions): Promise<Report> {
  const { search, runs, maxStates, timeLimit, deadline, workers, out, shard, onProgress } = options;
  const seeds = [...new Set(options.seeds ?? [pickSeed()])];
  const shared = { search, runs, maxStates, timeLimit, replayFrom: options.seeds === undefined ? out : undefined };
  const everyJob = seeds.flatMap((seed) => suites.map((suite) => ({ ...shared, suite, seed })));
  const jobs = shardOf(everyJob, shard);
  const done = new Set<number>();
  const whole = await shareJobs(jobs, { deadline, lanes: workers }, async (job, index) => {
    const { name } = job.suite;
    done.delete(index);
    const { report, outOfTime } = await attempt(pool, job, (progress) =>
      onProgress?.(done.size, jobs.length, name, progress),
    );
    done.add(index);
    onProgress?.(done.size, jobs.length, name);
    const errors = report.errors?.map((error) => `Suite ${JSON.stringify(name)}: ${error}`);
    return { report: saveCounterexamples({ ...report, errors }, { out, severalSeeds: seeds.length > 1 }), outOfTime };
  });
  return { ...whole, ...(shard && { shard: `${shard.index}/${shard.count}` }) };
}

type Checked = { suites: SuiteInfo[]; report: Report };

/**
 * The work of `stopcheck check`: loads the targets and checks their suites, on worker threads.
 * Returns undefined if it is interrupted, or the time is up, before the suites have loaded.
 */
export function checkBatch(targets: readonly Target[], options: BatchOptions): Promise<Checked | undefined> {
  return withPool(options, async (pool) => {
    const suites = await selectSuites(pool, targets, options);
    return { suites, report: await checkSuites(pool, suites, options) };
  }).catch((error) => (error instanceof Interrupted ? undefined : Promise.reject(error)));
}
