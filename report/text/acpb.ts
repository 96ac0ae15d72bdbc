import type { Comparison, MeasuredFigures, PublishedFigures } from "../../acpb/figures.ts";
import { isWrong, measurementNotes } from "../../acpb/meanings.ts";
import { measures, type SummaryRow } from "../../acpb/summary.ts";
import { counted, printable } from "../terminal.ts";
import { joinBlocks, paragraph, table, wrap } from "./columns.ts";

const figures = (row: SummaryRow): string[] => measures.map(({ column }) => row[column]?.toFixed(4) ?? "unbounded");

/** A table with a column for each label, followed by one for each figure. */
function figureTable(labels: readonly string[], rows: readonly string[][]): string[] {
  const header = [...labels, ...measures.map(({ name }) => name)];
  return table([header, ...rows], { right: measures.map((_, index) => labels.length + index) });
}

const legend = (): string[] =>
  table(measures.flatMap(({ name, meaning }) => wrap(meaning, 68).map((line, index) => [index > 0 ? "" : name, line])));

function publishedText({ summary, credit }: PublishedFigures): string {
  const title = "What follows the cancel, by the published rules.";
  const rows = summary.map((row) => [row.policy, String(row.episodes), ...figures(row)]);
  return joinBlocks([[title], figureTable(["policy", "episodes"], rows), legend(), paragraph(credit, 0)]);
}

function comparisonTable(title: string, { summary, best, published }: Comparison, own?: readonly string[]): string[] {
  const rows = summary.flatMap(({ policy }) => {
    const labels = [printable(policy), isWrong(policy, own) ? "(wrong on purpose)" : ""];
    return Object.entries({ worst: summary, best, published }).flatMap(([name, all], index) =>
      all.filter((row) => row.policy === policy).map((row) => [labels[index] ?? "", name, ...figures(row)]),
    );
  });
  return [`${title} (${counted(summary[0]?.episodes ?? 0, "scenario")})`, ...figureTable(["policy", "case"], rows)];
}

function measuredText(measured: MeasuredFigures): string {
  const { summary, bySource, ownPolicies, credit } = measured;
  return joinBlocks([
    comparisonTable("All cancel sources", measured, ownPolicies),
    ...bySource.map((comparison) => comparisonTable(comparison.source, comparison, ownPolicies)),
    legend(),
    ...[...measurementNotes(summary, ownPolicies), credit].map((note) => paragraph(note, 0)),
  ]);
}

export const benchmarkText = (figures: PublishedFigures | MeasuredFigures): string =>
  "best" in figures ? measuredText(figures) : publishedText(figures);
