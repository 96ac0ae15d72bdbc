import { InputError } from "../../checker/support/errors.ts";
import { writeText } from "../../io/files.ts";
import type { DrawnReport } from "../../report/drawn-report.ts";
import type { DrawnRun } from "../../report/drawn-run.ts";
import { parseBenchmark } from "../../report/files/benchmark.ts";
import { type Input, parseInput } from "../../report/files/inputs.ts";
import { toHtml } from "../../report/html/page.ts";
import { withoutCode } from "../../report/outline.ts";
import { exitCode, mergeReports, type Report } from "../../report/results.ts";
import { withWorkerPool } from "../jobs/worker-pool.ts";
import { computeMatrix } from "../matrix.ts";
import { sameFile } from "../paths.ts";
import { mergeShards } from "../shards/merge-shards.ts";
import { combineInputs } from "./combine-inputs.ts";
import { type Format, type Output, outputsOf } from "./outputs.ts";
import { readInputs } from "./read-inputs.ts";

export interface ReportOptions {
  readonly format: Format;
  readonly out: string | undefined;
  readonly suiteFile?: string;
  readonly stallSeconds: number;
  /** Whether to prove the verdict matrix, and to measure the benchmark, as further inputs. */
  readonly matrix?: boolean;
  readonly benchmark?: boolean;
  /** Whether a page may show the source of programs. */
  readonly source: boolean;
  /** Whether that source keeps the contents of its string literals. */
  readonly fullSource?: boolean;
  readonly onProgress: (text: string) => void;
  readonly onWarnings: (warnings: readonly string[]) => void;
}

async function computedInputs({ matrix, benchmark, onProgress }: ReportOptions): Promise<Input[]> {
  const inputs: Input[] = [];
  if (matrix) {
    onProgress("Proving the verdict matrix…");
    inputs.push({ kind: "matrix", rows: (await computeMatrix()).rows });
  }
  if (benchmark) {
    onProgress("Measuring the benchmark…");
    const { measuredFigures } = await import("../../acpb/figures.ts");
    inputs.push({ kind: "benchmark", benchmark: parseBenchmark(measuredFigures(), "The measurement") });
  }
  return inputs;
}

function withoutSource(report: DrawnReport): DrawnReport {
  const bare = (run: DrawnRun): DrawnRun => ({ ...run, excerpts: undefined });
  const entries = report.entries.map(({ result, run, others }) => ({
    result: withoutCode(result),
    run: run && bare(run),
    others: others?.map(bare),
  }));
  return { ...report, entries };
}

export interface Written {
  readonly outputs: readonly Output[];
  /** 0, unless the inputs have parts of a proof. No shard could judge those, so it is then the code of the whole check. */
  readonly exitCode: number;
}

/** The work of `stopcheck report`: reads and merges the inputs, and writes the outputs that have a file. */
export async function writeReport(paths: readonly string[], options: ReportOptions): Promise<Written> {
  const { format, out, suiteFile, stallSeconds } = options;
  const { read, warnings } = await readInputs(paths);
  const checks = [...read.keys()].filter((input) => input.kind === "results");
  const merged = mergeShards(checks.map(({ report }) => report));
  const inputs = [...read.keys()].map(
    (input): Input =>
      input.kind === "results" ? { ...input, report: merged[checks.indexOf(input)] as Report } : input,
  );
  const overwritten = [...read.values()].find((file) => out !== undefined && sameFile(file, out));
  if (overwritten !== undefined) throw new InputError(`--out would overwrite the input ${overwritten}.`);
  if (format === "junit" && inputs.every(({ kind }) => kind === "matrix" || kind === "benchmark")) {
    throw new InputError("JUnit needs results or counterexample files. A matrix and a benchmark expect no verdict.");
  }
  inputs.push(...(await computedInputs(options)));
  const combining = { draw: format !== "junit", suiteFile, warnings, fullSource: options.fullSource };
  const report = await withWorkerPool({ workers: 1, stallSeconds }, (pool) => combineInputs(pool, inputs, combining));
  options.onWarnings([...report.warnings, ...report.errors]);
  const outputs = await outputsOf(options.source ? report : withoutSource(report), format, out);
  for (const { file, text } of outputs) if (file !== undefined) writeText(file, text);
  const split = checks.some(({ report }) => report.results.some(({ part }) => part));
  return { outputs, exitCode: split ? exitCode(mergeReports(merged)) : 0 };
}

export type PageOptions = Partial<Pick<ReportOptions, "stallSeconds" | "source" | "fullSource">>;

/** For the `--html` flag of other commands. `printed` is what their `--json` would print. */
export async function writeHtml(
  file: string,
  printed: object,
  { stallSeconds, source = true, fullSource }: PageOptions,
): Promise<void> {
  const inputs = [parseInput(printed, "The command's output") ?? []].flat();
  const report = await withWorkerPool({ workers: 1, stallSeconds }, (pool) =>
    combineInputs(pool, inputs, { draw: true, fullSource }),
  );
  writeText(file, await toHtml(source ? report : withoutSource(report)));
}
