import { availableParallelism } from "node:os";
import type { Command } from "commander";
import { MAX_STATES, searches } from "../checker/finding.ts";
import { deadlineIn } from "../checker/search/deadline.ts";
import { InputError, messageOf } from "../checker/support/errors.ts";
import { withoutCode } from "../report/outline.ts";
import { exitCode, type Report, type Result } from "../report/results.ts";
import { jsonText } from "../report/terminal.ts";
import { isSameClaim, reportText, resultLines } from "../report/text/check.ts";
import { checkTargets, type Shard } from "../runner/check-targets.ts";
import { MAX_RUNS, refuseUnusedLimits, type SearchOptions, type SuiteInfo } from "../runner/job.ts";
import { findSuiteFiles } from "../runner/load/discover.ts";
import type { Target } from "../runner/load/suite-info.ts";
import { pasteable } from "../runner/package-manager.ts";
import {
  fullSourceOption,
  nameFlag,
  noSourceOption,
  pathFlag,
  repeated,
  secondsFlag,
  stallOption,
  wholeFlag,
  workersOption,
} from "./flags.ts";
import { addModelFlags, modelOf } from "./model-flags.ts";
import { annotate, colorsFor, print, printNote, printProblems, saveHtml } from "./output.ts";
import { checkLine, longRun } from "./progress.ts";

/** Each thread's search can take a lot of memory, so more threads than this are used only on request. */
const DEFAULT_WORKERS = 4;

interface Flags extends SearchOptions {
  readonly builtin?: boolean;
  readonly suite?: string[];
  readonly property?: string[];
  readonly seed?: string[];
  readonly out: string;
  readonly json?: boolean;
  readonly html?: string;
  readonly source: boolean;
  readonly fullSource?: boolean;
  readonly verbose?: boolean;
  readonly workers?: number;
  readonly shard?: Shard;
  readonly stallLimit: number;
}

const parseMaxStates = wholeFlag("--max-states", 1, MAX_STATES);

function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,6})\/(\d{1,6})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`--shard must be I/N with I from 1 to N, such as 2/4, not ${JSON.stringify(text)}.`);
}

async function targetsOf(patterns: readonly string[], flags: Flags, command: Command): Promise<Target[]> {
  const model = modelOf(command);
  const ways = { "suite files": patterns.length > 0, "--builtin": flags.builtin, "--policy": model };
  const asked = Object.entries(ways).flatMap(([way, given]) => (given ? way : []));
  if (asked.length > 1) throw new InputError(`Choose between ${asked.join(" and ")}: they cannot be used together.`);
  if (model) return [{ model }];
  if (flags.builtin) return [{ builtin: true }];
  const files = await findSuiteFiles(patterns);
  if (files.length > 0) return files.map((file) => ({ file }));
  const init = pasteable("stopcheck init");
  printNote(`No *.check.ts file here, so the built-in suites run. "${init}" writes a first one.\n`);
  return [{ builtin: true }];
}

const withCommand = (result: Result): Result => ({
  ...result,
  reproduce: result.reproduce && pasteable(result.reproduce),
});

/** `told` are the results whose stories have been printed. */
function textOf(report: Report, suites: readonly SuiteInfo[], flags: Flags, told: readonly Result[]): string {
  const { json, verbose = false } = flags;
  if (json) return jsonText(report);
  const agentModels = new Set(suites.filter(({ agentModel }) => agentModel).map(({ name }) => name));
  const options = { colors: colorsFor(), verbose, agentModels, told };
  return reportText({ ...report, results: report.results.map(withCommand) }, options);
}

/** Returns the exit code. */
async function run(targets: readonly Target[], flags: Flags): Promise<number> {
  const { suite: suites, property: properties, seed: seeds, stallLimit: stallSeconds, source, fullSource } = flags;
  const { workers = Math.min(availableParallelism(), DEFAULT_WORKERS) } = flags;
  // The limit counts from the start of the process.
  const deadline = deadlineIn(flags.timeLimit, 0);
  const told: Result[] = [];
  const shown = (result: Result): Result => (source ? result : withoutCode(result));
  const checked = await longRun(async ({ signal, show, clear }) => {
    const onViolation = (result: Result, isOnlySuite: boolean): void => {
      if (flags.json || told.some((other) => isSameClaim(other, result))) return;
      told.push(result);
      clear();
      const where = isOnlySuite ? undefined : `in ${result.suite}`;
      print(`${resultLines(withCommand(shown(result)), colorsFor(), where).join("\n")}\n\n`);
    };
    const result = await checkTargets(targets, {
      ...{ ...flags, suites, properties, seeds, workers, stallSeconds, signal, deadline, onViolation },
      onProgress: (done, total, suite, progress) => show(checkLine(done, total, suite, progress, deadline)),
    });
    if (result === undefined && !signal.aborted)
      printNote("The time was up before the suites had loaded, so nothing was checked. Raise --time-limit.\n");
    return result;
  });
  if (checked === undefined) return 3;
  const report = { ...checked.report, results: checked.report.results.map(shown) };
  const errors = [...(report.errors ?? [])];
  // If an error left every property undecided and has no story, only its message is printed.
  if (errors.length === 0 || report.results.some((each) => each.verdict !== "inconclusive" || each.counterexample)) {
    print(textOf(report, checked.suites, flags, told));
    annotate(report.results, flags.json);
    await saveHtml(flags.html, report, { stallSeconds, source, fullSource }).catch((error) =>
      errors.push(messageOf(error)),
    );
  }
  printProblems("warning", report.warnings);
  printProblems("error", errors);
  return exitCode({ ...report, errors });
}

export function register(program: Command): void {
  const command = program
    .command("check")
    .description(
      "Checks the suites in the given files. With none, checks the project's *.check.{ts,mts,js,mjs} files, or else the built-in suites.",
    )
    .argument("[files...]", "suite files, folders or globs")
    .option("--builtin", "check the built-in suites")
    .option("--suite <name>", "only this suite (repeatable)", repeated)
    .option("--property <name>", "only this property (repeatable)", repeated)
    .option("--search <name>", "auto, random or exhaustive", nameFlag("search", searches), "auto")
    .option("--seed <text>", "search from this seed, and skip the saved files (repeatable)", repeated)
    .option("--runs <n>", "random runs for each property", wholeFlag("--runs", 1, MAX_RUNS))
    .option("--max-states <n>", "the budget of a proof: states, or schedules of a program", parseMaxStates)
    .option("--time-limit <seconds>", "end in this time, with what was found", secondsFlag("--time-limit"))
    .option("--out <dir>", "the folder for counterexamples", pathFlag("--out"), "counterexamples")
    .option("--json", "print the report as JSON")
    .option("--html <file>", "also write the report as a web page", pathFlag("--html"))
    .addOption(noSourceOption())
    .addOption(fullSourceOption())
    .option("--verbose", "print every table, story and unreached state")
    .addOption(workersOption(`one a core, up to ${DEFAULT_WORKERS}`))
    .option("--shard <i/n>", "do only part i of n of the work", parseShard)
    .addOption(stallOption())
    .action(async (patterns: string[], flags: Flags) => {
      refuseUnusedLimits(flags, ["--runs", "--max-states"]);
      process.exitCode = await run(await targetsOf(patterns, flags, command), flags);
    });
  addModelFlags(command);
}
