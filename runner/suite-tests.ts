// The searches behind the tests of one `testSuite` call. Nothing here knows of Vitest.
import { clock, deadlineIn } from "../checker/search/deadline.ts";
import type { Suite } from "../properties/suite.ts";
import type { Report } from "../report/results.ts";
import { type CheckOptions, checkUntil } from "./check.ts";
import { pickSeed } from "./job.ts";

/** What one test asks for. */
export interface Request {
  readonly suite: Suite;
  readonly property: string;
  /** The properties of this suite whose tests are to run, this one included. */
  readonly selected: readonly string[];
  /** How many tests of all the suites are to run. */
  readonly tests: number;
  readonly seed: string | undefined;
  readonly signal: AbortSignal;
}

/** What is left of a suite's shared search. */
interface Shared {
  readonly seed: string;
  /** For each test that has yet to ask: its report, unless it has to search alone. */
  readonly waiting: Map<string, Report | undefined>;
  /** An error of the shared search that no test has had yet. */
  failure?: { readonly error: unknown };
}

/**
 * The first test of a suite searches for all of them. An error, a timeout or a used-up budget may be due to any one
 * property, so a test that the shared search leaves undecided searches again, alone.
 */
export class SuiteTests {
  readonly #options: CheckOptions;
  readonly #timeout: number;
  readonly #shared = new Map<Suite, Shared>();
  #secondsUsed = 0;
  #testsAnswered = 0;

  /** `timeout` is the milliseconds for each search, or 0 for no end. */
  constructor(options: CheckOptions, timeout: number) {
    this.#options = options;
    this.#timeout = timeout;
  }

  /** The report on one property. It rejects as `check` does, and on a timeout. */
  async report(request: Request): Promise<Report> {
    const { suite, property } = request;
    const shared = this.#shared.get(suite) ?? (await this.#searchTogether(request));
    const known = shared.waiting.get(property);
    // A test that is retried searches again.
    const isFirstTry = shared.waiting.delete(property);
    try {
      if (known) return known;
      const seed = isFirstTry ? shared.seed : pickSeed();
      const { report, timedOut } = await this.#search(request, [property], seed).catch((error) => {
        shared.failure = undefined;
        throw error;
      });
      // An error that depends on earlier runs may not come again. It must still fail a test.
      if (shared.failure && shared.waiting.size === 0) throw shared.failure.error;
      if (timedOut) throw new Error(`The search timed out after ${this.#timeout} ms. Raise timeout, or set timeLimit.`);
      return report;
    } finally {
      if (isFirstTry) this.#testsAnswered++;
    }
  }

  async #searchTogether(request: Request): Promise<Shared> {
    const { suite, selected, property } = request;
    const shared: Shared = { seed: pickSeed(), waiting: new Map(selected.map((name) => [name, undefined])) };
    this.#shared.set(suite, shared);
    if (selected.length === 1) return shared;
    try {
      const { report, timedOut } = await this.#search(request, selected, shared.seed);
      // Under a time limit, there is no time for a second search.
      const isFinal = this.#options.timeLimit !== undefined && !timedOut;
      for (const result of report.results) {
        if (result.verdict === "inconclusive" && !isFinal) continue;
        const unsaved = result.counterexample !== undefined && result.counterexample.file === undefined;
        const warnings = result.property === property ? report.warnings : [];
        shared.waiting.set(result.property, { results: [result], warnings, errors: unsaved ? report.errors : [] });
      }
    } catch (error) {
      shared.failure = { error };
    }
    return shared;
  }

  async #search(
    { suite, tests, seed, signal }: Request,
    properties: readonly string[],
    pickedSeed: string,
  ): Promise<{ report: Report; timedOut: boolean }> {
    const timer = this.#timeout === 0 ? undefined : AbortSignal.timeout(this.#timeout);
    const options = { ...this.#options, seed, properties, signal: timer ? AbortSignal.any([signal, timer]) : signal };
    const start = clock.now();
    const { timeLimit: seconds = 0 } = options;
    // Each test has an equal share of the time that is left, and never less than its share of the whole.
    const each = Math.max((seconds - this.#secondsUsed) / Math.max(1, tests - this.#testsAnswered), seconds / tests);
    const share = seconds === 0 ? undefined : deadlineIn(each * properties.length, start);
    try {
      const report = await checkUntil(suite, options, share && { ...share, seconds }, pickedSeed);
      const undecided = report.results.some(({ verdict }) => verdict === "inconclusive");
      return { report, timedOut: timer?.aborted === true && undecided };
    } finally {
      this.#secondsUsed += clock.now() - start;
    }
  }
}
