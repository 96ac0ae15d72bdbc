import type { Progress } from "../checker/finding.ts";
import { InputError, messageOf, unknownName } from "../checker/support/errors.ts";
import { type Report, type Result, standing } from "../report/results.ts";
import { type Job, pickSeed, type SearchOptions, type SuiteInfo, withProperties } from "./job.ts";
import { Dispatcher } from "./jobs/dispatcher.ts";
import { shareJobs } from "./jobs/time-shares.ts";
import { Interrupted, type WorkerPool, type WorkerPoolOptions, withWorkerPool } from "./jobs/worker-pool.ts";
import { distinctNames } from "./load/load.ts";
import type { Target } from "./load/suite-info.ts";
import { saveCounterexamples } from "./saved-files.ts";
import { shareOf } from "./shards/add-parts.ts";

export interface Shard {
  /** From 1. */
  readonly index: number;
  readonly count: number;
}

export interface TargetOptions extends SearchOptions, WorkerPoolOptions {
  readonly suites?: readonly string[];
  readonly properties?: readonly string[];
  /** Without any, one is picked and the saved files are replayed first. */
  readonly seeds?: readonly string[];
  readonly shard?: Shard;
  readonly out: string;
  readonly onProgress?: (done: number, total: number, suite: string, progress?: Progress) => void;
  /** Is given an unexpected violation as soon as it is found. Unless it is of a split proof, it has been saved, and the report has it too. */
  readonly onViolation?: (result: Result, isOnlySuite: boolean) => void;
}

/** The suites of the targets, narrowed by name and property. */
async function selectSuites(
  pool: WorkerPool,
  targets: readonly Target[],
  options: TargetOptions,
): Promise<SuiteInfo[]> {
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

/** The shard, from 1, that owns a job. A shard's own jobs are consecutive, so the shards in order have the results in order. */
export function ownerOf(job: number, jobs: number, shards: number): number {
  return Math.floor((job * shards) / jobs) + 1;
}

/** One shard's jobs. It helps with the proofs of the others' suites first, so that its own get the time that is left. */
function jobsOf(everyJob: readonly Job[], shard: Shard = { index: 1, count: 1 }): Job[] {
  const { index, count } = shard;
  const jobs = everyJob.flatMap((job, number): Job[] => {
    const owner = ownerOf(number, everyJob.length, count);
    const helper = owner !== index;
    if (job.search === "random" || job.suite.agentModel) return helper ? [] : [job];
    const properties = job.suite.properties.map(({ name }) => name);
    const split = { index, count, properties, helper, sharded: count > 1, job: { number, owner } };
    return [{ ...job, split, ...(helper && { replays: false }) }];
  });
  return [...jobs.filter(({ split }) => split?.helper), ...jobs.filter(({ split }) => !split?.helper)];
}

/** Checks each suite under each seed on the pool, and saves counterexamples as each job ends. */
async function checkSuites(pool: WorkerPool, suites: readonly SuiteInfo[], options: TargetOptions): Promise<Report> {
  const { search, runs, maxStates, timeLimit, deadline, workers, out, shard, onProgress, onViolation } = options;
  const seeds = [...new Set(options.seeds ?? [pickSeed()])];
  const shared = { search, runs, maxStates, timeLimit, out, replays: options.seeds === undefined };
  const everyJob = seeds.flatMap((seed) => suites.map((suite) => ({ ...shared, suite, seed })));
  const jobs = jobsOf(everyJob, shard);
  const dispatcher = new Dispatcher(pool, workers, jobs.length);
  const done = new Set<number>();
  const whole = await shareJobs(jobs, { deadline, lanes: workers }, async (job, index) => {
    const { name } = job.suite;
    done.delete(index);
    const saving = { out, alwaysDigest: seeds.length > 1 || job.split?.helper };
    const { report, outOfTime } = await dispatcher.run(job, {
      show: (progress) => onProgress?.(done.size, jobs.length, name, progress),
      found(result) {
        if (!result.counterexample || standing(result) !== "unexpected" || (job.split?.helper && result.part)) return;
        onViolation?.(
          result.part ? result : (saveCounterexamples({ results: [result] }, saving).results[0] ?? result),
          suites.length === 1,
        );
      },
    });
    done.add(index);
    onProgress?.(done.size, jobs.length, name);
    const errors = report.errors?.map((error) => `Suite ${JSON.stringify(name)}: ${error}`);
    return { report: saveCounterexamples({ ...report, errors }, saving), outOfTime };
  });
  if (shard === undefined) return whole;
  const placeOf = (result: Result): number => (result.part ? shareOf(result).job.owner : shard.index);
  const results = whole.results.toSorted((a, b) => placeOf(a) - placeOf(b));
  return { ...whole, results, shard: `${shard.index}/${shard.count}` };
}

type Checked = { suites: SuiteInfo[]; report: Report };

/**
 * The work of `stopcheck check`: loads the targets and checks their suites, on worker threads.
 * Returns undefined if it is interrupted, or the time is up, before the suites have loaded.
 */
export function checkTargets(targets: readonly Target[], options: TargetOptions): Promise<Checked | undefined> {
  return withWorkerPool(options, async (pool) => {
    const suites = await selectSuites(pool, targets, options);
    return { suites, report: await checkSuites(pool, suites, options) };
  }).catch((error) => (error instanceof Interrupted ? undefined : Promise.reject(error)));
}
