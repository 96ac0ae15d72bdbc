import { groupBy } from "../checker/group.ts";
import type { Suite } from "../properties/suite.ts";
import type { Report, Result } from "../report/results.ts";
import { paragraph } from "../report/story.ts";
import { table } from "../report/table.ts";
import { type Colors, counted, printable } from "../report/terminal.ts";
import { resultLines } from "../report/text.ts";
import { mark, reasonLines } from "../report/verdicts.ts";
import type { TraceCheck } from "../traces/judge/check.ts";
import type { TraceExample } from "../traces/judge/example.ts";

/** What a trace uses of a suite. */
export type Checklist = Omit<Suite, "system">;

interface TraceResult extends Result {
  readonly violatedRuns: number;
  readonly inconclusiveRuns: number;
  readonly counterexample?: TraceExample;
  readonly witness?: TraceExample;
}

/** What `stopcheck trace --json` prints. */
export interface TraceReport extends Report {
  readonly results: readonly TraceResult[];
}

function resultsOf(suite: Checklist, { findings, runs, events }: TraceCheck, bounds: string): TraceResult[] {
  return suite.properties.flatMap((property) => {
    const finding = findings.get(property);
    if (finding === undefined) return [];
    const { verdict, violatedRuns, inconclusiveRuns, reason, example } = finding;
    // A model must show its known violations. A recording need not contain them.
    const known = verdict === "violated" && suite.expect?.[property.name] === "violated";
    return {
      suite: suite.name,
      property: property.name,
      kind: property.kind,
      verdict,
      expected: known ? "violated" : "holds",
      // Recorded runs are a sample, which no seed chose.
      search: "random",
      seed: "",
      runs,
      states: events,
      violatedRuns,
      inconclusiveRuns,
      reason,
      bounds: verdict === "passed" ? bounds : undefined,
      ...(example && (verdict === "violated" ? { counterexample: example } : { witness: example })),
    };
  });
}

export function traceReport(suites: readonly Checklist[], checked: TraceCheck, skew: number): TraceReport {
  const bounds = `the recorded runs, with clocks at most ${skew} ms apart`;
  const errors = [...checked.findings.values()].flatMap(({ error }) => error ?? []);
  return {
    results: suites.flatMap((suite) => resultsOf(suite, checked, bounds)),
    ...(checked.warnings.length > 0 && { warnings: checked.warnings }),
    ...(errors.length > 0 && { errors }),
  };
}

function extent({ verdict, violatedRuns, inconclusiveRuns, runs, expected }: TraceResult): string {
  const count = verdict === "violated" ? violatedRuns : inconclusiveRuns;
  const notes = [
    count > 0 && `in ${count.toLocaleString("en-US")} of ${counted(runs, "run")}`,
    violatedRuns > 0 && inconclusiveRuns > 0 && `inconclusive in ${inconclusiveRuns.toLocaleString("en-US")}`,
    expected === "violated" && "as expected",
  ];
  return notes.filter(Boolean).join(", ");
}

function verdictLines(suite: string, results: readonly TraceResult[], colors: Colors): string[] {
  const rows = results.map((result) => [
    `  ${mark(result, colors)} ${printable(result.property)}`,
    result.verdict,
    colors.dim(extent(result)),
  ]);
  const reasons = reasonLines(results);
  return [colors.bold(printable(suite)), ...table(rows), ...(reasons.length > 0 ? ["", ...reasons] : [])];
}

export function traceText({ results }: TraceReport, { runs, events }: TraceCheck, colors: Colors): string {
  const stories = results.flatMap((result) => {
    const example = result.counterexample ?? result.witness;
    return example ? [resultLines({ ...result, suite: `Run ${JSON.stringify(example.run)}` }, colors)] : [];
  });
  const tally = [...groupBy(results, ({ verdict }) => verdict)].map(([verdict, { length }]) => `${length} ${verdict}`);
  const blocks = [
    ...[...groupBy(results, ({ suite }) => suite)].map(([suite, group]) => verdictLines(suite, group, colors)),
    ...stories,
    paragraph(`${counted(events, "event")} in ${counted(runs, "run")}: ${tally.sort().join(", ")}.`, 0),
  ];
  return `${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
