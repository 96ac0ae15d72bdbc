import { fileURLToPath } from "node:url";
import { MAX_STATES, searches } from "../checker/finding.ts";
import { RunError } from "../checker/run-error.ts";
import { type Deadline, deadlineIn, hasPassed, overtime, timeUpReason } from "../checker/search/deadline.ts";
import { InputError } from "../checker/support/errors.ts";
import { brief, knownKeys, oneOf, wholeNumber } from "../checker/support/validate.ts";
import { type Suite, suite } from "../properties/suite.ts";
import type { Report } from "../report/results.ts";
import {
  MAX_RUNS,
  pickSeed,
  refuseUnusedLimits,
  type SearchOptions,
  validSeconds,
  withProperties,
  withUndecided,
} from "./job.ts";
import { runJob } from "./jobs/run-job.ts";
import { shareJobs } from "./jobs/time-shares.ts";
import { byName } from "./load/find-suite.ts";
import { distinctNames } from "./load/load.ts";
import { suiteInfo, suiteInfoInFile } from "./load/suite-info.ts";
import { portablePath } from "./paths.ts";
import { saveCounterexamples } from "./saved-files.ts";

/** How `check` searches, and where it saves what it finds. */
export interface CheckOptions {
  /** Default `auto`: a random search, then an exhaustive one for each property that it did not decide. */
  readonly search?: "auto" | "random" | "exhaustive";
  /** Any text. Without it a seed is picked, and the counterexamples saved in `out` are replayed first. */
  readonly seed?: string;
  /** Random runs for each property. */
  readonly runs?: number;
  /** The budget of an exhaustive search: states, or schedules for a program. */
  readonly maxStates?: number;
  /** Seconds for the whole check. A search that it ends has `passed`. It replaces the default budget of a proof. */
  readonly timeLimit?: number;
  /** The names of the properties to check. Default: all. */
  readonly properties?: readonly string[];
  /** The folder for counterexamples. Without it, no file is read or written. */
  readonly out?: string;
  /** The path or URL of the module that exports the suites, so that saved files and printed commands can name it. */
  readonly file?: string | URL;
  /** Ends the check soon. What is undecided is `inconclusive`. */
  readonly signal?: AbortSignal;
}

/** The keys of `CheckOptions` that `testSuite` takes too. */
export const sharedOptions = ["search", "seed", "runs", "maxStates", "timeLimit", "properties", "out", "file"];

/** Throws if any option is not valid. */
export function searchOptions(options: CheckOptions): SearchOptions {
  knownKeys("check option", options, [...sharedOptions, "signal"]);
  const { runs, maxStates, timeLimit, seed, properties, out, file, signal } = options;
  const demand = (name: string, value: unknown, valid: boolean, what: string): void => {
    if (value !== undefined && !valid) throw new InputError(`${name} must be ${what}, not ${brief(value)}.`);
  };
  demand("seed", seed, typeof seed === "string", "text");
  demand("properties", properties, Array.isArray(properties) && properties.length > 0, "a list of one or more names");
  demand("out", out, typeof out === "string" && out !== "", "the path of a folder");
  demand("file", file, typeof file === "string" || file instanceof URL, "a path or URL");
  demand("signal", signal, typeof signal?.aborted === "boolean", "an AbortSignal");
  const resolved = {
    search: oneOf("search", options.search ?? "auto", searches),
    runs: runs === undefined ? undefined : wholeNumber("runs", runs, 1, MAX_RUNS),
    maxStates: maxStates === undefined ? undefined : wholeNumber("maxStates", maxStates, 1, MAX_STATES),
    timeLimit: timeLimit === undefined ? undefined : validSeconds("timeLimit", timeLimit),
  };
  refuseUnusedLimits(resolved, ["runs", "maxStates"]);
  return resolved;
}

/**
 * Checks one suite or several, in this thread, and resolves to what `stopcheck check --json` prints.
 * It resolves whatever the verdicts are, and rejects on bad input. A file that could not be saved is in `errors`.
 * It also rejects if a program throws or differs between runs. That error's `report` has the story, and the saved file.
 * Unlike the command line, it cannot stop an endless loop in the checked code.
 *
 * @example
 * const system = agentModel({ policy: policies.optimistic });
 * const { results } = await check(suite({ name: "shop", system, properties: [properties["honest-status"]] }));
 * console.log(results[0].verdict, results[0].counterexample?.explanation); // violated, and why
 */
export async function check(suites: Suite | readonly Suite[], options: CheckOptions = {}): Promise<Report> {
  return checkUntil(suites, options, deadlineIn(searchOptions(options).timeLimit), pickSeed());
}

/** `check`, for a caller that shares one time limit and one picked seed among several checks. */
export async function checkUntil(
  suites: Suite | readonly Suite[],
  options: CheckOptions,
  deadline: Deadline | undefined,
  pickedSeed: string,
): Promise<Report> {
  const search = searchOptions(options);
  const all = [suites].flat().map((definition) => suite(definition));
  if (all.length === 0) throw new InputError("check() needs at least one suite.");
  distinctNames(all);
  const { out, file, signal, seed = pickedSeed } = options;
  const path = file && portablePath(String(file).startsWith("file:") ? fileURLToPath(file) : String(file));
  const infos = all.map((each) => (path ? suiteInfoInFile(each, path, false) : suiteInfo(each)));
  const jobs = withProperties(infos, options.properties).map((info) => ({
    ...search,
    suite: info,
    seed,
    out,
    replays: options.seed === undefined,
  }));
  return shareJobs(jobs, { deadline, lanes: 1 }, async (job, _, reportWith) => {
    if (deadline && hasPassed(overtime(deadline)))
      return { report: { results: withUndecided(job, [], timeUpReason(deadline)) }, outOfTime: [] };
    const { failure, outOfTime, ...ran } = await runJob(job, byName("suite", job.suite.name, all), { signal });
    const report = out === undefined ? ran.report : saveCounterexamples(ran.report, { out });
    if (failure instanceof RunError) Object.defineProperty(failure, "report", { value: reportWith(report) });
    if (failure !== undefined) throw failure;
    return { report, outOfTime };
  });
}
