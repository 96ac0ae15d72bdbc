import { extname } from "node:path";
import type { Command } from "commander";
import { InputError } from "../checker/errors.ts";
import { writeText } from "../checker/files.ts";
import { oneOf } from "../checker/validate.ts";
import { parseBenchmark } from "../report/benchmark.ts";
import type { Input } from "../report/inputs.ts";
import { counted, printable } from "../report/terminal.ts";
import { assemble } from "./report-dossier.ts";
import { readInputs, statOf } from "./report-inputs.ts";
import { type Format, formats, outputsOf } from "./report-output.ts";

interface Flags {
  readonly format?: string;
  readonly out?: string;
  readonly suite?: string;
  readonly matrix?: boolean;
  readonly benchmark?: boolean;
}

/** Where HTML goes that would otherwise flood a terminal. */
const PAGE = "stopcheck-report.html";

const byExtension: Readonly<Record<string, Format>> = {
  ".xml": "junit",
  ".md": "mermaid",
  ".mmd": "mermaid",
  ".json": "itf",
};

function progress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`${text}\n`);
}

async function computed({ matrix, benchmark }: Flags): Promise<Input[]> {
  const inputs: Input[] = [];
  if (matrix) {
    progress("Proving the verdict matrix…");
    const { computeMatrix } = await import("../runner/matrix.ts");
    inputs.push({ kind: "matrix", rows: (await computeMatrix({})).rows });
  }
  if (benchmark) {
    progress("Measuring the benchmark…");
    const { measuredFigures } = await import("../acpb/figures.ts");
    inputs.push({ kind: "benchmark", benchmark: parseBenchmark(measuredFigures(), "The measurement") });
  }
  return inputs;
}

function refuseToOverwrite(out: string | undefined, files: readonly string[]): void {
  const target = out === undefined ? undefined : statOf(out);
  const same = files.find(
    (file) => target?.isFile() && statOf(file)?.ino === target.ino && statOf(file)?.dev === target.dev,
  );
  if (same !== undefined) throw new InputError(`--out would overwrite the input ${same}.`);
}

async function run(paths: readonly string[], flags: Flags): Promise<void> {
  const format = oneOf(
    "format",
    flags.format ?? byExtension[extname(flags.out ?? "").toLowerCase()] ?? "html",
    formats,
  );
  const computes = flags.matrix || flags.benchmark;
  if (paths.length === 0 && !computes)
    throw new InputError("Name counterexample files, a folder of them, or saved --json output.");
  if (computes && format !== "html")
    throw new InputError(`--matrix and --benchmark are drawn in HTML only, not in ${format}.`);
  if (flags.out === "") throw new InputError("--out needs a file name.");
  const out =
    flags.out === "-" ? undefined : (flags.out ?? (format === "html" && process.stdout.isTTY ? PAGE : undefined));
  const { inputs, files, warnings } = await readInputs(paths);
  refuseToOverwrite(out, files);
  if (format === "junit" && inputs.every(({ kind }) => kind === "matrix" || kind === "benchmark")) {
    throw new InputError("JUnit needs results or counterexample files. A matrix and a benchmark expect no verdict.");
  }
  const dossier = await assemble([...inputs, ...(await computed(flags))], {
    draw: format !== "junit",
    suiteFile: flags.suite,
    warnings,
  });
  for (const warning of [...dossier.warnings, ...dossier.errors])
    process.stderr.write(`warning: ${printable(warning)}\n`);
  const outputs = await outputsOf(dossier, format, out);
  for (const { file, text } of outputs) {
    if (file === undefined) process.stdout.write(text);
    else writeText(file, text);
  }
  if (out !== undefined)
    progress(
      printable(`Wrote ${outputs.length > 1 ? `${counted(outputs.length, "file")} in ${out}` : outputs[0]?.file}`),
    );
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
    .action(run);
}
