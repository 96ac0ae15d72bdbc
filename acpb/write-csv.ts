import { stringify } from "csv-stringify/sync";
import type { Series } from "./figures.ts";
import { type Scenario, scenarioColumns } from "./scenarios.ts";
import { figureColumns, type SummaryRow } from "./summary.ts";

type Cell = string | number | bigint | null | undefined;

const episodeColumns = [
  "policy",
  "post_cancel_dispatches",
  "orphaned_calls",
  "cancel_latency_steps",
  "post_cancel_side_effects",
  "cancel_compliance",
];

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. Negative numbers do not. */
function csv(rows: readonly (readonly Cell[])[]): string {
  return stringify([...rows], {
    escape_formulas: true,
    cast: { bigint: (value) => ({ value: String(value), escape_formulas: false }) },
  });
}

const cellsOf = (scenario: Scenario): Cell[] => scenarioColumns.map((column) => scenario[column]);

export function scenariosCsv(scenarios: readonly Scenario[]): string {
  return csv([scenarioColumns, ...scenarios.map(cellsOf)]);
}

/** One row for each scenario and policy. The latency of a run that need never end is left empty. */
export function episodesCsv(scenarios: readonly Scenario[], series: readonly Series[]): string {
  const rows = scenarios.flatMap((scenario, index) =>
    series.flatMap(({ policy, episodes }) => {
      const episode = episodes[index];
      if (episode === undefined) return [];
      const { dispatches, orphans, latency, effects, compliance } = episode;
      const steps = Number.isFinite(latency) ? latency : null;
      return [[...cellsOf(scenario), policy, dispatches, orphans, steps, effects, compliance]];
    }),
  );
  return csv([[...scenarioColumns, ...episodeColumns], ...rows]);
}

export function summaryCsv(summary: readonly SummaryRow[]): string {
  const columns = ["policy", "episodes", ...figureColumns] as const;
  return csv([columns, ...summary.map((row) => columns.map((column) => row[column]))]);
}
