// Runs drafts on a worker thread, within a limit of time.
import { InputError, isInputError, messageOf } from "../../checker/support/errors.ts";
import { Interrupted, WorkerPool } from "../jobs/worker-pool.ts";
import { emptyObservation, type Observation, type Trial } from "../trial/observation.ts";
import { type Draft, doesWork, type Tried } from "./draft.ts";
import { suiteFileOf, trialCode } from "./suite-text.ts";

type Options = Omit<Trial, "suiteFile" | "code">;

/** Waiting counts too, once it has made the trials this many times as slow. */
const SLOWEST = 5;

export interface TrialsOptions {
  readonly signal?: AbortSignal;
  /** Is told of each draft as its run starts. */
  onTrial?(draft: Draft): void;
}

export class Trials {
  readonly #options: TrialsOptions;
  /** The files whose packages keep something from one run to the next. */
  readonly #needFreshPackages = new Set<string>();
  readonly #start = { cpu: process.cpuUsage(), time: performance.now() };
  #pool: WorkerPool;

  constructor(options: TrialsOptions) {
    this.#options = options;
    this.#pool = new WorkerPool({ workers: 1, signal: options.signal });
  }

  /** Seconds of work, so that a busy machine comes to the same suite as an idle one. */
  get seconds(): number {
    const { user, system } = process.cpuUsage(this.#start.cpu);
    return Math.max((user + system) / 1e6, (performance.now() - this.#start.time) / 1000 / SLOWEST);
  }

  async run(draft: Draft, options: Options = {}): Promise<Tried> {
    this.#options.onTrial?.(draft);
    const packages = this.#needFreshPackages.has(draft.file) ? "fresh" : "shared";
    const trial = { suiteFile: suiteFileOf(draft.file), code: trialCode(draft), packages, ...options } as const;
    const seen = await this.#pool.run("trial", trial).catch((error): Observation => {
      if (error instanceof Interrupted) throw new InputError("The trials were not finished.");
      if (!isInputError(error)) throw error;
      return { ...emptyObservation(), failure: messageOf(error).replace(/ It got stuck .*/s, "") };
    });
    if (process.env.STOPCHECK_DEBUG)
      console.error(`TRIAL ${draft.shape.label}\n${trial.code}`, {
        ...seen,
        lines: undefined,
        members: undefined,
        variables: undefined,
        output: seen.output.slice(-600),
      });
    return { draft, seen };
  }

  /** Runs a draft twice. If the second run fails in a new way, a package has kept something, as a global parser of flags does. */
  async repeat(draft: Draft): Promise<Tried> {
    const [first, second] = [await this.run(draft), await this.run(draft)];
    if (second.seen.failure === undefined || second.seen.failure === first.seen.failure) return second;
    this.#needFreshPackages.add(draft.file);
    return this.run(draft);
  }

  /** Runs a draft, and fits it to what the run shows: it reads a stream, waits for late work, and learns the bookkeeping. */
  async fit(draft: Draft, repeats = false): Promise<Tried> {
    let tried = await (repeats ? this.repeat(draft) : this.run(draft));
    const { stream } = tried.seen;
    if (draft.shape.role) return tried;
    if (stream !== draft.stream && stream !== undefined) tried = await this.run({ ...draft, stream });
    if (tried.seen.lingers && !draft.lingers) tried = await this.run({ ...tried.draft, lingers: true });
    if (!doesWork(tried) || !tried.seen.call || tried.seen.work.length === 0) return tried;
    const quiet = await this.run(tried.draft, { tool: false });
    return { ...tried, draft: { ...tried.draft, bookkeeping: quiet.seen.work } };
  }

  /** Goes on in a new thread, in which no package has loaded. */
  async restart(): Promise<void> {
    await this.close();
    this.#pool = new WorkerPool({ workers: 1, signal: this.#options.signal });
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
