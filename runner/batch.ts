import { InputError, messageOf, unknownName } from "../checker/errors.ts";
import type { Progress } from "../checker/finding.ts";
import { INTERRUPTED } from "../checker/search/budget.ts";
import { mergeReports, type Report, type Result } from "../report/results.ts";
import { completed, type Job, type Outline, pickSeed, type SearchOptions, withProperties } from "./job.ts";
import { distinctNames } from "./load.ts";
import type { Target } from "./outline.ts";
import { Interrupted, type Pool } from "./pool.ts";
import { saveCounterexamples } from "./store.ts";

export interface Shard {
  /** From 1. */
  readonly index: number;
  readonly count: number;
}

export interface BatchOptions extends SearchOptions {
  readonly suites?: readonly string[];
  readonly properties?: readonly string[];
  /** Without any, one is picked and the saved files are replayed first. */
  readonly seeds?: readonly string[];
  readonly shard?: Shard;
  readonly out: string;
  readonly onProgress?: (done: number, total: number, suite: string, progress?: Progress) => void;
}

/** The suites of the targets, narrowed by name and property. */
export async function selectSuites(pool: Pool, targets: readonly Target[], options: BatchOptions): Promise<Outline[]> {
  const all: Outline[] = [];
  for (const target of targets) {
    const outlines = await pool.run("outline", target).catch((error) => {
      const named = !("file" in target) || error instanceof Interrupted || messageOf(error).includes(target.file);
      throw named ? error : new InputError(`${target.file}: ${messageOf(error)}`, { cause: error });
    });
    all.push(...outlines);
  }
  distinctNames(all.map(({ name, source }) => ({ name, file: source.suiteFile })));
  const known = all.map(({ name }) => name);
  for (const name of options.suites ?? []) if (!known.includes(name)) throw unknownName("suite", name, known);
  const chosen = all.filter(({ name }) => options.suites?.includes(name) ?? true);
  return withProperties(chosen, options.properties);
}

/** A run of neighbours, so that the shards' results in order are those of the whole. */
export function shardOf<T>(items: readonly T[], { index, count }: Shard = { index: 1, count: 1 }): T[] {
  const edge = (shards: number): number => Math.ceil((items.length * shards) / count);
  return items.slice(edge(index - 1), edge(index));
}

/** A job's report, even if its thread had to be ended: what it had decided by then is kept. */
async function attempt(pool: Pool, job: Job, onProgress: (progress: Progress) => void): Promise<Report> {
  const decided: Result[] = [];
  try {
    return await pool.run("check", job, (news) =>
      "result" in news ? decided.push(news.result) : onProgress(news.progress),
    );
  } catch (error) {
    if (error instanceof Interrupted) return { results: completed(job, decided, INTERRUPTED) };
    return { results: completed(job, decided, "An error ended the check."), errors: [messageOf(error)] };
  }
}

/** Checks each suite under each seed on the pool, and saves counterexamples as each job ends. */
export async function checkBatch(pool: Pool, suites: readonly Outline[], options: BatchOptions): Promise<Report> {
  const { search, runs, maxStates, out, shard, onProgress } = options;
  const seeds = [...new Set(options.seeds ?? [pickSeed()])];
  const shared = { search, runs, maxStates, replayFrom: options.seeds === undefined ? out : undefined };
  const everyJob = seeds.flatMap((seed) => suites.map((suite) => ({ ...shared, suite, seed })));
  const jobs = shardOf(everyJob, shard);
  let done = 0;
  const reports = await pool.each(jobs, async (job) => {
    const { name } = job.suite;
    const report = await attempt(pool, job, (progress) => onProgress?.(done, jobs.length, name, progress));
    done += 1;
    onProgress?.(done, jobs.length, name);
    const errors = report.errors?.map((error) => `Suite ${JSON.stringify(name)}: ${error}`);
    return saveCounterexamples({ ...report, errors }, { out, severalSeeds: seeds.length > 1 });
  });
  return { ...mergeReports(reports), ...(shard && { shard: `${shard.index}/${shard.count}` }) };
}
