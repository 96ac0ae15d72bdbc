import { extname } from "node:path";
import type { Command } from "commander";
import { InputError } from "../checker/support/errors.ts";
import { oneOf } from "../checker/support/validate.ts";
import { counted, printable } from "../report/terminal.ts";
import { type Format, formats } from "../runner/reports/outputs.ts";
import { type ReportOptions, writeReport } from "../runner/reports/report.ts";
import { fullSourceOption, noSourceOption, stallOption } from "./flags.ts";
import { print, printNote, printProblems } from "./output.ts";

interface Flags extends Pick<ReportOptions, "matrix" | "benchmark" | "source" | "fullSource"> {
  readonly format?: string;
  readonly out?: string;
  readonly suite?: string;
  readonly stallLimit: number;
}

/** With no `--out` on a terminal, HTML goes to this file instead of filling the screen. */
const PAGE = "stopcheck-report.html";

const byExtension: Readonly<Record<string, Format>> = {
  ".xml": "junit",
  ".md": "mermaid",
  ".mmd": "mermaid",
  ".json": "itf",
};

function progress(text: string): void {
  if (process.stderr.isTTY) printNote(`${printable(text)}\n`);
}

async function run(paths: readonly string[], flags: Flags): Promise<void> {
  const implied = byExtension[extname(flags.out ?? "").toLowerCase()] ?? "html";
  const format = oneOf("format", flags.format ?? implied, formats);
  const computes = flags.matrix || flags.benchmark;
  if (paths.length === 0 && !computes)
    throw new InputError("Name counterexample files, a folder of them, or saved --json output.");
  if (computes && format !== "html")
    throw new InputError(`--matrix and --benchmark are drawn in HTML only, not in ${format}.`);
  if (flags.out === "") throw new InputError("--out needs a file name.");
  const out =
    flags.out === "-" ? undefined : (flags.out ?? (format === "html" && process.stdout.isTTY ? PAGE : undefined));
  const onWarnings = (warnings: readonly string[]): void => printProblems("warning", warnings.map(printable));
  const { suite: suiteFile, stallLimit: stallSeconds } = flags;
  const options = { ...flags, format, out, suiteFile, stallSeconds, onProgress: progress, onWarnings };
  const { outputs, exitCode } = await writeReport(paths, options);
  if (out === undefined) print(outputs.map(({ text }) => text).join(""));
  else progress(`Wrote ${outputs.length > 1 ? `${counted(outputs.length, "file")} in ${out}` : outputs[0]?.file}`);
  process.exitCode = exitCode;
}

export function register(program: Command): void {
  program
    .command("report")
    .description("Turns results into an HTML explorer, Mermaid, ITF or JUnit. Several inputs merge into one report.")
    .argument(
      "[files...]",
      "counterexample files, folders, or the --json output of check, trace, matrix or acpb; - for stdin",
    )
    .option("--format <format>", `${formats.join(", ")} (default: by the ending of --out, else html)`)
    .option("--out <file>", `where to write (default: stdout, or ${PAGE} for HTML on a terminal)`)
    .option("--suite <file>", "the suites to replay on, if their file has moved")
    .option("--matrix", "prove the whole verdict matrix and add its heat map")
    .option("--benchmark", "measure the benchmark and add its chart")
    .addOption(noSourceOption())
    .addOption(fullSourceOption())
    .addOption(stallOption())
    .action(run);
}
