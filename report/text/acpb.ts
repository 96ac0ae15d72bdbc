import type { Comparison, MeasuredFigures, PublishedFigures } from "../../acpb/figures.ts";
import { figureColumns, type SummaryRow } from "../../acpb/summary.ts";
import { counted, printable } from "../terminal.ts";
import { joinBlocks, paragraph, table } from "./columns.ts";

const headings: Readonly<Record<(typeof figureColumns)[number], string>> = {
  mean_post_cancel_dispatches: "dispatches",
  mean_orphaned_calls: "orphans",
  mean_cancel_latency_steps: "latency",
  post_cancel_side_effect_rate: "effect rate",
  cancel_compliance_rate: "compliance",
};

const figures = (row: SummaryRow): string[] => figureColumns.map((column) => row[column]?.toFixed(4) ?? "unbounded");

/** A table with a column for each label, followed by one for each figure. */
function figureTable(labels: readonly string[], rows: readonly string[][]): string[] {
  const header = [...labels, ...figureColumns.map((column) => headings[column])];
  return table([header, ...rows], { right: figureColumns.map((_, index) => labels.length + index) });
}

function publishedText({ summary, credit }: PublishedFigures): string {
  const title = "What follows the cancel, by the published rules. Counts are means per episode.";
  const rows = summary.map((row) => [row.policy, String(row.episodes), ...figures(row)]);
  return joinBlocks([[title], figureTable(["policy", "episodes"], rows), paragraph(credit, 0)]);
}

function comparisonTable(title: string, { summary, best, published }: Comparison): string[] {
  const cases = Object.entries({ worst: summary, best, published });
  const rows = summary.flatMap(({ policy }) =>
    cases.flatMap(([name, all]) =>
      all
        .filter((row) => row.policy === policy)
        .map((row) => [all === summary ? printable(policy) : "", name, ...figures(row)]),
    ),
  );
  return [`${title} (${counted(summary[0]?.episodes ?? 0, "scenario")})`, ...figureTable(["policy", "case"], rows)];
}

function measuredText(measured: MeasuredFigures): string {
  const endless = measured.summary.some((row) => row.mean_cancel_latency_steps === null);
  const notes =
    "Worst and best are taken over every interleaving of a scenario on the statecharts, then averaged. " +
    "Measured latency counts every step of the agent, network and provider, so it is not on the published scale." +
    (endless ? " An unbounded latency means that the run can loop or wait for ever instead of ending." : "");
  return joinBlocks([
    comparisonTable("All cancel sources", measured),
    ...measured.bySource.map((comparison) => comparisonTable(comparison.source, comparison)),
    paragraph(notes, 0),
    paragraph(measured.credit, 0),
  ]);
}

export const benchmarkText = (figures: PublishedFigures | MeasuredFigures): string =>
  "best" in figures ? measuredText(figures) : publishedText(figures);
