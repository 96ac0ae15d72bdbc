import { stringify } from "csv-stringify/sync";
import { groupBy } from "../../checker/support/group.ts";
import type { Matrix, MatrixRow } from "../matrix.ts";
import { adviceColumns, adviceOf, byDesign, unproved } from "../safest-designs.ts";
import type { Colors } from "../terminal.ts";
import { grid, joinBlocks, paragraph, table, wrap } from "./columns.ts";

export function matrixCsv({ properties, rows }: Matrix): string {
  const options = ["policy", "provider", "retry", "drop", "duplicate"] as const;
  const records = rows.map((row) => [
    ...options.map((option) => row[option]),
    ...properties.map((property) => row.cells[property]?.verdict),
  ]);
  return stringify([[...options, ...properties], ...records]);
}

function mark(rows: readonly MatrixRow[], property: string, colors: Colors): string {
  const failing = unproved(rows, property);
  if (failing.length === 0) return colors.green("✓");
  if (failing.some(({ cells }) => cells[property]?.verdict !== "violated")) return colors.yellow("?");
  if (failing.some(({ drop, duplicate }) => drop + duplicate === 0)) return colors.red("x");
  if (failing.every(({ duplicate }) => duplicate > 0)) return colors.yellow("c");
  return colors.yellow(failing.every(({ drop }) => drop > 0) ? "l" : "f");
}

const legend =
  "✓ holds, even with a lost and a copied message. x violated with no fault. Violated only if a message is: " +
  "l lost, c copied, f either. ? inconclusive.";

/** Every design on every provider, with the four mixes of faults folded into one mark. */
export function matrixTables({ properties, rows }: Matrix, colors: Colors): string[] {
  const providers = [...groupBy(rows, ({ provider }) => provider)].flatMap(([provider, group]) => {
    const designs = byDesign(group);
    const labels = table(designs.map(([row]) => [`  ${row?.policy}`, `${row?.retry}`]));
    const marked = designs.map((design, index) => ({
      label: labels[index] ?? "",
      marks: properties.map((property) => mark(design, property, colors)),
    }));
    return [colors.bold(`Provider: ${provider}`), ...grid(properties, marked), ""];
  });
  return [...providers, ...paragraph(legend, 0)];
}

/** The short form: for each provider, the safest design and what even it cannot promise. */
export function matrixSummary(matrix: Matrix, colors: Colors): string[] {
  const { choices, notes } = adviceOf(matrix);
  const widths = [12, 15, 9, 38];
  const body = choices.flatMap((choice) => {
    const columns = choice.map((cell, column) => wrap(cell, widths[column] ?? 0));
    const height = Math.max(...columns.map(({ length }) => length));
    return [[], ...Array.from({ length: height }, (_, line) => columns.map((column) => column[line] ?? ""))];
  });
  const rows = choices.length > 0 ? ["", ...table([adviceColumns.map(colors.bold), ...body])] : [];
  return ["The safest design for each provider:", ...rows, ...notes.flatMap((note) => ["", ...paragraph(note, 0)])];
}

/** What `stopcheck matrix` prints. With `short`, only the summary. */
export function matrixText(matrix: Matrix, colors: Colors, short = false): string {
  return joinBlocks([short ? [] : matrixTables(matrix, colors), matrixSummary(matrix, colors)]);
}
