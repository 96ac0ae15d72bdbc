import { groupBy } from "../checker/group.ts";
import { command as commandLine, flagWords } from "../report/command.ts";
import { type Dossier, type Entry, exhibitsOf, type MatrixEntry } from "../report/dossier.ts";
import type { Exhibit } from "../report/exhibit.ts";
import type { Drawing, Input } from "../report/inputs.ts";
import type { MatrixRow } from "../report/matrix.ts";
import {
  addSaved,
  contradictions,
  distinctBenchmarks,
  distinctResults,
  mergeRows,
  missingShards,
} from "../report/merge.ts";
import { mergeReports, type Result } from "../report/results.ts";
import { counted } from "../report/terminal.ts";
import { loadSuites } from "../runner/load.ts";
import { rowModel } from "../runner/matrix.ts";
import { asRecorded, type Claim, Reteller, savedEntry } from "./report-replay.ts";

export interface DossierOptions {
  /** Whether to replay the results' runs for their drawings. Saved files are always replayed. */
  readonly draw: boolean;
  readonly suiteFile?: string | undefined;
  readonly warnings?: readonly string[];
}

async function exhibitOf(
  result: Result,
  drawing: Drawing | undefined,
  reteller: Reteller,
): Promise<Exhibit | undefined> {
  const { suite, property, source, reproduce, counterexample, witness } = result;
  const example = counterexample ?? witness;
  if (example === undefined) return undefined;
  const claim: Claim = {
    suite,
    property,
    role: counterexample ? "violation" : "witness",
    command: reproduce,
    source,
    example,
  };
  if (drawing === undefined) return (await reteller.retell(claim)).exhibit;
  const { run, ...drawn } = drawing;
  const explanation = run ? `Run ${JSON.stringify(run)}: ${example.explanation}` : example.explanation;
  return { ...asRecorded(claim), ...drawn, explanation };
}

async function matrixEntry(row: MatrixRow, reteller: Reteller): Promise<MatrixEntry> {
  const { policy, provider, retry, drop, duplicate } = row;
  const options = Object.entries({ retry, drop, duplicate }).filter(([, value]) => value !== "none" && value !== 0);
  const suite = [`${policy} on ${provider}`, ...options.map((option) => option.join(" "))].join(", ");
  const exhibits = new Map<string, Exhibit>();
  for (const [property, { verdict, steps, loop }] of Object.entries(row.cells)) {
    if (verdict !== "violated" || steps === undefined) continue;
    const flags = Object.entries({ policy, provider, ...Object.fromEntries(options), property, search: "exhaustive" });
    const command = commandLine(["check", ...flags.flatMap(([name, value]) => flagWords(name, value))]);
    const example = { steps, loop, story: [], explanation: "" };
    const claim: Claim = { suite, property, role: "violation", command, source: { model: rowModel(row) }, example };
    exhibits.set(property, (await reteller.retell(claim)).exhibit);
  }
  return { row, exhibits };
}

/** One warning for each cause, however many runs it spoils. */
function drawingWarnings(exhibits: readonly Exhibit[]): string[] {
  const spoiled = groupBy(
    exhibits.filter(({ warning }) => warning),
    ({ warning = "" }) => warning,
  );
  return [...spoiled].map(([warning, [first, ...others]]) => {
    const more = others.length > 0 ? `, and ${counted(others.length, "other run")}` : "";
    return `${first?.property} in ${first?.suite}${more}: ${warning}`;
  });
}

/** Merges the inputs and replays their runs. What users' code prints meanwhile goes to stderr, not into the report. */
export async function assemble(inputs: readonly Input[], options: DossierOptions): Promise<Dossier> {
  const { write } = process.stdout;
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    return await gather(inputs, options);
  } finally {
    process.stdout.write = write;
  }
}

/** Runs are replayed one at a time, because a program's run takes over the clock. */
async function gather(inputs: readonly Input[], options: DossierOptions): Promise<Dossier> {
  // A run's own suite may be gone, but one that was asked for must load.
  if (options.suiteFile !== undefined) await loadSuites(options.suiteFile);
  const reteller = new Reteller(options.suiteFile);
  const checks = inputs.filter((input) => input.kind === "results");
  const reports = checks.map(({ report }) => report);
  const drawings = new Map(checks.flatMap((input) => [...input.drawings]));
  const { results, coverage = [], warnings = [], errors = [] } = mergeReports(reports);
  const found: Entry[] = [];
  for (const result of distinctResults(results)) {
    found.push({ result, exhibit: options.draw ? await exhibitOf(result, drawings.get(result), reteller) : undefined });
  }
  const saved: Entry[] = [];
  for (const input of inputs) if (input.kind === "counterexample") saved.push(await savedEntry(input, reteller));
  const entries = addSaved(found, saved);
  const matrix: MatrixEntry[] = [];
  const rows = options.draw ? inputs.flatMap((input) => (input.kind === "matrix" ? input.rows : [])) : [];
  for (const row of mergeRows(rows)) matrix.push(await matrixEntry(row, reteller));
  return {
    entries,
    matrix,
    benchmarks: distinctBenchmarks(inputs.flatMap((input) => (input.kind === "benchmark" ? input.benchmark : []))),
    coverage,
    errors,
    warnings: [
      ...missingShards(reports),
      ...contradictions(entries.map(({ result }) => result)),
      ...(options.warnings ?? []),
      ...drawingWarnings(exhibitsOf({ entries, matrix })),
      ...warnings,
    ],
  };
}
