import { dirname } from "node:path";
import { messageOf } from "../../checker/support/errors.ts";
import { groupBy } from "../../checker/support/group.ts";
import { builtinSuites } from "../../properties/builtin.ts";
import { command as commandLine, flagWords, replayCommand } from "../../report/command.ts";
import {
  addSaved,
  contradictions,
  distinctBenchmarks,
  distinctResults,
  distinctRows,
  missingShards,
} from "../../report/deduplicate.ts";
import { type DrawnReport, type DrawnResult, type DrawnRow, runsOf } from "../../report/drawn-report.ts";
import { type DrawnRun, drawAsRecorded, type RecordedRun } from "../../report/drawn-run.ts";
import type { Drawing, Input, SavedInput } from "../../report/files/inputs.ts";
import type { MatrixRow } from "../../report/matrix.ts";
import { mergeReports, type Result } from "../../report/results.ts";
import { counted } from "../../report/terminal.ts";
import type { Drawn } from "../jobs/draw-run.ts";
import type { WorkerPool } from "../jobs/worker-pool.ts";
import { rowModel } from "../matrix.ts";
import { relativeTo } from "../paths.ts";

export interface CombineOptions {
  /** Whether to replay the runs of results and of the matrix. Saved files are always replayed, to get a verdict. */
  readonly draw: boolean;
  /** A file to look for each run's suite in, before the one that the run names. */
  readonly suiteFile?: string | undefined;
  readonly fullSource?: boolean;
  /** Earlier warnings to include. */
  readonly warnings?: readonly string[];
}

type Draw = (recorded: RecordedRun) => Promise<Drawn>;

/** Draws runs on the pool. Once a suite's code has had to be stopped, its other runs are not tried: each could stall. */
function drawOn(pool: WorkerPool, { suiteFile, fullSource }: CombineOptions): Draw {
  const stopped = new Map<string, string>();
  return async (recorded) => {
    const key = JSON.stringify([recorded.suite, recorded.source]);
    try {
      if (!stopped.has(key)) return await pool.run("draw", { recorded, suiteFile, fullSource });
    } catch (error) {
      stopped.set(key, messageOf(error));
    }
    return { outcome: "failed", run: drawAsRecorded(recorded, stopped.get(key)) };
  };
}

async function drawResult(result: Result, drawing: Drawing | undefined, draw: Draw): Promise<DrawnResult> {
  const { suite, property, source, reproduce: command, counterexample, witness } = result;
  const example = counterexample ?? witness;
  if (example === undefined) return { result };
  const role = example.error ? "error" : counterexample ? "violation" : "witness";
  const recorded: RecordedRun = { suite, property, role, command, source, example };
  if (drawing === undefined) {
    const { run } = await draw(recorded);
    const others: DrawnRun[] = [];
    for (const other of result.otherCauses ?? []) {
      const own = other.file === undefined ? command : replayCommand(other.file);
      others.push((await draw({ ...recorded, command: own, example: other })).run);
    }
    return { result, run, others };
  }
  const { run: id, ...scenes } = drawing;
  const explanation = id ? `Run ${JSON.stringify(id)}: ${example.explanation}` : example.explanation;
  return { result, run: { ...drawAsRecorded(recorded), ...scenes, explanation } };
}

const savedReasons = {
  violates: undefined,
  error: "The saved steps end in an error.",
  failed: "It was violated when it was saved, and could not be replayed.",
  fixed: "The saved steps no longer violate it. Check the suite again.",
  changed: "The saved steps no longer fit the suite. Check it again.",
};

const errorReasons: Partial<typeof savedReasons> = {
  failed: "It ended in an error when it was saved, and could not be replayed.",
  fixed: "The saved steps no longer end in an error. Check the suite again.",
};

/** A saved file as a result. One that no longer violates is `inconclusive`: only a new check can say more. */
async function drawSaved({ file, saved, story, explanation }: SavedInput, draw: Draw): Promise<DrawnResult> {
  const { suite, property, seed, search, steps, loop, error, subjects } = saved;
  const source = relativeTo(saved, dirname(file), ".");
  const [example, command] = [{ file, steps, loop, story, explanation, error, subjects }, replayCommand(file)];
  const { run, outcome, expect, outline } = await draw({
    suite,
    property,
    role: error ? "error" : "violation",
    command,
    source,
    example,
    format: saved.format,
  });
  const expected = source.model ? builtinSuites.find(({ name }) => name === suite)?.expect : expect;
  const outdated = outcome === "fixed" || outcome === "changed";
  const result: Result = {
    ...{ suite, property, search, seed, runs: 0, states: 0, replayed: true, reproduce: run.command },
    kind: loop === undefined ? "always" : "eventually",
    verdict: outdated || run.role === "error" ? "inconclusive" : run.role === "witness" ? "holds" : "violated",
    expected: expected?.[property] === "violated" ? "violated" : "holds",
    reason: (error && errorReasons[outcome]) ?? savedReasons[outcome],
    counterexample: { ...example, story: run.scenes, outline, explanation: run.explanation },
  };
  return { result, run: outdated ? { ...run, role: "outdated" } : run };
}

async function drawRow(row: MatrixRow, draw: Draw): Promise<DrawnRow> {
  const { policy, provider, retry, drop, duplicate } = row;
  const options = Object.entries({ retry, drop, duplicate }).filter(([, value]) => value !== "none" && value !== 0);
  const suite = [`${policy} on ${provider}`, ...options.map((option) => option.join(" "))].join(", ");
  const runs = new Map<string, DrawnRun>();
  for (const [property, { verdict, steps, loop }] of Object.entries(row.cells)) {
    if (verdict !== "violated" || steps === undefined) continue;
    const flags = flagWords({ policy, provider, ...Object.fromEntries(options), property, search: "exhaustive" });
    const command = commandLine(["check", ...flags]);
    const example = { steps, loop, story: [], explanation: "" };
    const source = { model: rowModel(row) };
    runs.set(property, (await draw({ suite, property, role: "violation", command, source, example })).run);
  }
  return { row, runs };
}

/** One warning for each cause, however many runs it affects. */
function drawingWarnings(runs: readonly DrawnRun[]): string[] {
  const affected = runs.filter(({ warning }) => warning);
  return [...groupBy(affected, ({ warning }) => warning)].map(([warning, [first, ...others]]) => {
    const more = others.length > 0 ? `, and ${counted(others.length, "other run")}` : "";
    return `${first?.property} in ${first?.suite}${more}: ${warning}`;
  });
}

/** Combines the inputs of a report, and replays their runs on the pool, one at a time. */
export async function combineInputs(
  pool: WorkerPool,
  inputs: readonly Input[],
  options: CombineOptions,
): Promise<DrawnReport> {
  // A suite file that an input names may be gone, but one that the user named must load.
  if (options.suiteFile !== undefined) await pool.run("list", { file: options.suiteFile });
  const draw = drawOn(pool, options);
  const checks = inputs.filter((input) => input.kind === "results");
  const reports = checks.map(({ report }) => report);
  const drawings = new Map(checks.flatMap((input) => [...input.drawings]));
  const { results, coverage = [], lines, warnings = [], errors = [] } = mergeReports(reports);
  const found = await pool.each(distinctResults(results), async (result) =>
    options.draw ? drawResult(result, drawings.get(result), draw) : { result },
  );
  const saved = inputs.filter((input) => input.kind === "counterexample");
  const entries = addSaved(found, await pool.each(saved, (input) => drawSaved(input, draw)));
  const rows = options.draw ? inputs.flatMap((input) => (input.kind === "matrix" ? input.rows : [])) : [];
  const matrix = await pool.each(distinctRows(rows), (row) => drawRow(row, draw));
  const benchmarks = inputs.flatMap((input) => (input.kind === "benchmark" ? input.benchmark : []));
  const allWarnings = [
    ...missingShards(reports),
    ...contradictions(entries.map(({ result }) => result)),
    ...(options.warnings ?? []),
    ...drawingWarnings(runsOf({ entries, matrix })),
    ...warnings,
  ];
  return {
    entries,
    matrix,
    benchmarks: distinctBenchmarks(benchmarks),
    coverage,
    lines,
    errors,
    warnings: allWarnings,
  };
}
