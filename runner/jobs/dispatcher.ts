// Runs jobs on the pool. When a job's proof turns out to be large, the workers that are idle then take pieces of it.

import type { Progress } from "../../checker/finding.ts";
import { dealtAlike } from "../../checker/parts.ts";
import { INTERRUPTED } from "../../checker/search/budget.ts";
import { SHARED_SCHEDULES } from "../../checker/search/sharing.ts";
import { messageOf } from "../../checker/support/errors.ts";
import { mergeReports, type Result } from "../../report/results.ts";
import { ENDED, type Job, type JobOutcome, type Split, withProperties, withUndecided } from "../job.ts";
import { addResults, type Gap, partResult, shareOf, wholeResult } from "../shards/add-parts.ts";
import { distanceOf, pieceOf } from "../shards/job-part.ts";
import type { Update } from "./tasks.ts";
import { Interrupted, type WorkerPool } from "./worker-pool.ts";

export interface JobListener {
  show(progress: Progress): void;
  /** Is given each result that has its story, as soon as it is known. One with a `part` may yet give way to another part's. */
  found(result: Result): void;
}

const sharedCell = (): Int32Array => new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

export class Dispatcher {
  readonly #pool: WorkerPool;
  readonly #workers: number;
  /** How many idle workers the next large proof may take on. Jobs read it in the middle of a search. */
  readonly #idle = sharedCell();
  #unstarted: number;
  #busy = 0;
  /** The running jobs whose proof may yet turn out to be large. */
  readonly #candidates = new Set<Job>();

  constructor(pool: WorkerPool, workers: number, jobs: number) {
    this.#pool = pool;
    this.#workers = workers;
    this.#unstarted = jobs;
  }

  /** Runs one job. A result has a `part` only if its proof is split among shards. */
  async run(job: Job, listener: JobListener): Promise<JobOutcome> {
    this.#unstarted = Math.max(0, this.#unstarted - 1);
    const alone = (): Promise<JobOutcome> =>
      this.#attempt(job, (update) => ("progress" in update ? listener.show(update.progress) : tell(listener, update)));
    if (job.split === undefined) return alone();
    const { outcomes, large } = await this.#inPieces(job, job.split, listener);
    // Pieces that disagree prove nothing. A program can be proved all the same, by one worker that sees all its runs.
    if (outcomes.length > 1 && disagree(outcomes)) return joined(job.split, [await alone()]);
    const outcome = joined(job.split, outcomes);
    if (large || !job.split.helper) return outcome;
    // The proof never came to the split. The shard that owns the job does the same work, and reports any error in it.
    const interrupted = outcomes[0]?.report.results.some(({ reason }) => reason === INTERRUPTED);
    return { ...outcome, report: { results: interrupted ? withUndecided(job, [], INTERRUPTED) : [] } };
  }

  async #inPieces(job: Job, split: Split, listener: JobListener): Promise<{ outcomes: JobOutcome[]; large: boolean }> {
    const { show } = listener;
    const horizon = sharedCell();
    const open = new Set(job.suite.properties.map(({ name }) => name));
    const progresses: Progress[] = [];
    const distances = new Map<string, number>();
    const helping: Promise<JobOutcome>[] = [];
    let large = false;
    /** The properties that the pieces search for. Sampling has decided the others. */
    let wanted: readonly string[] | undefined;
    const listen = (piece: number, update: Update): void => {
      // Until the split, the helpers only repeat the work of the first piece.
      if (piece === 0 || large) tell(listener, update);
      if ("progress" in update) {
        progresses[piece] = update.progress;
        if (large) show(total(progresses.filter(Boolean)));
        else if (piece === 0) show(update.progress);
      } else if ("helpers" in update) start(update.helpers);
      else if ("large" in update) {
        large ||= piece === 0;
        this.#candidates.delete(job);
        this.#publish();
      } else if (wanted === undefined) open.delete(update.result.property);
      else found(update.result, wanted);
    };
    const found = (result: Result, names: readonly string[]): void => {
      const rank = result.part && shareOf(result).found.proof?.rank;
      if (rank === undefined) return;
      distances.set(
        result.property,
        Math.min(distanceOf(rank), distances.get(result.property) ?? Number.POSITIVE_INFINITY),
      );
      if (names.every((name) => distances.has(name))) Atomics.store(horizon, 0, Math.max(...distances.values()));
    };
    const start = (helpers: number): void => {
      wanted = [...open];
      this.#candidates.delete(job);
      const [suite = job.suite] = withProperties([job.suite], wanted);
      const properties = split.count > 1 ? split.properties : wanted;
      for (let piece = 1; piece <= helpers; piece++) {
        const own = { ...split, ...pieceOf(split, piece, helpers + 1), properties, helper: true, horizon };
        const help = { ...job, suite, replays: false, split: own };
        helping.push(this.#attempt(help, (update) => listen(piece, update)));
      }
      this.#publish();
    };
    this.#candidates.add(job);
    const first = await this.#attempt({ ...job, split: { ...split, idle: this.#idle, horizon } }, (update) =>
      listen(0, update),
    );
    this.#candidates.delete(job);
    this.#publish();
    // After an error no other piece can make a proof.
    if (first.report.errors) Atomics.store(horizon, 0, 1);
    // Helpers start early, to reach the split in time. If the proof ended before the split, their results are not needed.
    return { outcomes: [first, ...(large ? await Promise.all(helping) : [])], large };
  }

  /** If the job's thread has to be ended, the report keeps what it had decided by then. */
  async #attempt(job: Job, onUpdate: (update: Update) => void): Promise<JobOutcome> {
    const decided: Result[] = [];
    this.#busy += 1;
    this.#publish();
    try {
      return await this.#pool.run("check", job, (update) => {
        if ("result" in update) decided.push(update.result);
        onUpdate(update);
      });
    } catch (error) {
      const report =
        error instanceof Interrupted
          ? { results: withUndecided(job, decided, error.message) }
          : { results: withUndecided(job, decided, ENDED), errors: [messageOf(error)] };
      return { report, outOfTime: [] };
    } finally {
      this.#busy -= 1;
      this.#publish();
    }
  }

  /** Tells the running jobs how many idle workers each may take on. */
  #publish(): void {
    const idle = Math.max(0, this.#workers - this.#busy - this.#unstarted);
    Atomics.store(this.#idle, 0, Math.ceil(idle / Math.max(1, this.#candidates.size)));
  }
}

function tell(listener: JobListener, update: Update): void {
  if ("result" in update && !update.draft) listener.found(update.result);
}

/** The progress of several pieces as one. */
function total(progresses: readonly Progress[]): Progress {
  const dealt = progresses.filter(({ count }, piece) => piece === 0 || count > SHARED_SCHEDULES);
  const count = dealt.reduce((sum, each) => sum + each.count, (1 - dealt.length) * SHARED_SCHEDULES);
  return { search: "exhaustive", unit: "schedules", count, left: dealt.reduce((sum, { left = 0 }) => sum + left, 0) };
}

const resultsFor = (property: string, outcomes: readonly JobOutcome[]): Result[] =>
  outcomes.flatMap(({ report }) => report.results.filter((result) => result.property === property));

/** Whether the pieces dealt out different work, or one has an objection that another's runs may have lifted. */
function disagree(outcomes: readonly JobOutcome[]): boolean {
  if (outcomes.some(({ report, outOfTime }) => report.errors || outOfTime.length > 0)) return false;
  return (outcomes[0]?.report.results ?? []).some(({ property, part }) => {
    const shares = resultsFor(property, outcomes).flatMap((result) => (result.part ? shareOf(result) : []));
    if (part === undefined || shares.some(({ found }) => found.interrupted || found.proof?.rank)) return false;
    const finished = shares.filter(({ found }) => !found.proof?.cut);
    const objections = new Set(finished.map(({ found }) => found.objection));
    return objections.size > 1 || !dealtAlike(shares.map(({ found }) => found));
  });
}

function gapIn(pieces: readonly Result[]): Gap | undefined {
  const { reason } = pieces.find(({ part }) => !part) ?? {};
  // Besides an error and an interrupt, only the time limit ends a thread.
  if (reason) return { reason, benign: reason !== ENDED && reason !== INTERRUPTED && pieces.length > 1 };
  if (dealtAlike(pieces.map((piece) => shareOf(piece).found))) return undefined;
  // With time to spare, one worker would have searched again alone. As it is, the search has only been cut short.
  return { reason: "The workers divided the proof in different ways. For a proof, use --workers 1.", benign: true };
}

/** The outcome of a job from those of its pieces. */
function joined(split: Split, outcomes: readonly JobOutcome[]): JobOutcome {
  const reports = outcomes.map(({ report }) => report);
  const failed = reports.some(({ errors }) => errors);
  const results = (reports[0]?.results ?? []).flatMap((own): Result[] => {
    const pieces = resultsFor(own.property, outcomes);
    const parts = pieces.filter(({ part }) => part);
    const error = pieces.find(({ counterexample }) => counterexample?.error);
    if (!own.part) return [own.verdict === "inconclusive" ? (error ?? own) : own];
    const sum = addResults(parts, failed ? { reason: ENDED } : gapIn(pieces));
    if (error && !sum.counterexample) return [error];
    if (split.count === 1) return [wholeResult(sum)];
    return shareOf(own).found.proof?.fingerprint ? [partResult(sum, split)] : [];
  });
  const timedOut = new Set(outcomes.flatMap(({ outOfTime }) => outOfTime));
  const isDecided = (name: string): boolean =>
    results.some(({ property, counterexample, witness }) => property === name && (counterexample ?? witness));
  const { errors, ...rest } = mergeReports(reports.map((report) => ({ ...report, results: [] })));
  const report = mergeReports([{ ...rest, results, errors: errors?.slice(0, 1) }]);
  return { report, outOfTime: [...timedOut].filter((name) => !isDecided(name)) };
}
