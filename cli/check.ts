import { availableParallelism } from "node:os";
import type { Command } from "commander";
import { InputError, messageOf } from "../checker/errors.ts";
import { searches } from "../checker/finding.ts";
import { exitCode, type Report } from "../report/results.ts";
import { colorsFor, jsonText, printableLines } from "../report/terminal.ts";
import { reportText } from "../report/text.ts";
import { type BatchOptions, checkBatch, type Shard, selectSuites } from "../runner/batch.ts";
import { findSuiteFiles, suiteFilesIn, suiteFolderAbove } from "../runner/discover.ts";
import { MAX_RUNS, MAX_STATES, refuseIdleLimits, type SearchOptions } from "../runner/job.ts";
import type { Target } from "../runner/outline.ts";
import { Interrupted, STALL_SECONDS, withPool } from "../runner/pool.ts";
import { nameFlag, pathFlag, repeated, stallOption, wholeFlag, workersOption } from "./flags.ts";
import { addModelFlags, modelOf } from "./model-flags.ts";
import { type LongRun, longRun } from "./progress.ts";

/** Each thread may fill a search budget of its own, so more are used only on request. */
const DEFAULT_WORKERS = 4;

interface Flags extends SearchOptions {
  readonly builtin?: boolean;
  readonly suite?: string[];
  readonly property?: string[];
  readonly seed?: string[];
  readonly out: string;
  readonly json?: boolean;
  readonly html?: string;
  readonly verbose?: boolean;
  readonly workers?: number;
  readonly shard?: Shard;
  readonly stallLimit: number;
}

function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,6})\/(\d{1,6})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InputError(`--shard must be I/N with I from 1 to N, such as 2/4, not ${JSON.stringify(text)}.`);
}

async function targetsOf(patterns: readonly string[], flags: Flags, command: Command): Promise<Target[]> {
  const model = modelOf(command);
  const asked = [patterns.length > 0 && "suite files", flags.builtin && "--builtin", model && "--policy"].filter(
    Boolean,
  );
  if (asked.length > 1) throw new InputError(`Choose between ${asked.join(" and ")}: they cannot be used together.`);
  if (model) return [{ model }];
  if (flags.builtin) return [{ builtin: true }];
  const files = patterns.length > 0 ? await findSuiteFiles(patterns) : await suiteFilesIn(".");
  if (files.length > 0) return files.map((file) => ({ file }));
  // The built-in suites would pass, and be taken for the project's own.
  const above = await suiteFolderAbove();
  if (above !== undefined) {
    throw new InputError(
      `No *.check.ts file is here, but there are some in ${above}/; run it there, or add --builtin.`,
    );
  }
  process.stderr.write('No *.check.ts file here, so the built-in suites run. "stopcheck init" writes a first one.\n');
  return [{ builtin: true }];
}

interface Checked {
  readonly report: Report;
  readonly agentModels: ReadonlySet<string>;
}

/** Gives nothing if interrupted before the suites had loaded. */
function checkTargets(
  targets: readonly Target[],
  flags: Flags,
  { signal, show }: LongRun,
): Promise<Checked | undefined> {
  const { workers = Math.min(availableParallelism(), DEFAULT_WORKERS), stallLimit: stallSeconds } = flags;
  const options: BatchOptions = {
    ...flags,
    suites: flags.suite,
    properties: flags.property,
    seeds: flags.seed,
    onProgress(done, total, suite, progress) {
      const detail =
        progress && `${progress.count.toLocaleString("en-US")} ${progress.unit} ${progress.property ?? ""}`;
      show(`[${done}/${total}] ${suite} ${detail ?? ""}`);
    },
  };
  return withPool({ workers, stallSeconds, signal }, async (pool) => {
    const suites = await selectSuites(pool, targets, options);
    const agentModels = new Set(suites.filter(({ agentModel }) => agentModel).map(({ name }) => name));
    return { report: await checkBatch(pool, suites, options), agentModels };
  }).catch((error) => (error instanceof Interrupted ? undefined : Promise.reject(error)));
}

async function publish({ report, agentModels }: Checked, flags: Flags): Promise<void> {
  const { results, warnings = [] } = report;
  const errors = [...(report.errors ?? [])];
  // Bad input that left nothing decided gets its message alone.
  if (errors.length === 0 || results.some(({ verdict }) => verdict !== "inconclusive")) {
    const options = { colors: colorsFor(process.stdout), verbose: flags.verbose ?? false, agentModels };
    process.stdout.write(flags.json ? jsonText(report) : reportText(report, options));
    if (flags.html !== undefined) {
      const { writeHtml } = await import("./report-output.ts");
      await writeHtml(flags.html, report).catch((error) => errors.push(messageOf(error)));
    }
  }
  for (const warning of warnings) process.stderr.write(`warning: ${printableLines(warning)}\n`);
  for (const error of errors) process.stderr.write(`error: ${printableLines(error)}\n`);
  process.exitCode = exitCode({ results, errors });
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
    .option(
      "--max-states <n>",
      "the budget of a proof: states, or schedules of a program",
      wholeFlag("--max-states", 1, MAX_STATES),
    )
    .option("--out <dir>", "the folder for counterexamples", pathFlag("--out"), "counterexamples")
    .option("--json", "print the report as JSON")
    .option("--html <file>", "also write the report as a web page", pathFlag("--html"))
    .option("--verbose", "print every table, story and unreached state")
    .addOption(workersOption(`one a core, up to ${DEFAULT_WORKERS}`))
    .option("--shard <i/n>", "do only part i of n of the work", parseShard)
    .addOption(stallOption(STALL_SECONDS))
    .action(async (patterns: string[], flags: Flags) => {
      refuseIdleLimits(flags, ["--runs", "--max-states"]);
      const targets = await targetsOf(patterns, flags, command);
      const checked = await longRun((run) => checkTargets(targets, flags, run));
      if (checked === undefined) process.exitCode = 3;
      else await publish(checked, flags);
    });
  addModelFlags(command);
}
