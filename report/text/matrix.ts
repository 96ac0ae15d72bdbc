import { stringify } from "csv-stringify/sync";
import { groupBy } from "../../checker/group.ts";
import { namedPolicies } from "../../policies/all.ts";
import { isDecided, type Matrix, type MatrixRow } from "../matrix.ts";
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

/** Groups one provider's rows by policy and retry mode. A group has a row for each mix of faults. */
const byDesign = (rows: readonly MatrixRow[]): MatrixRow[][] => [
  ...groupBy(rows, ({ policy, retry }) => `${policy} ${retry}`).values(),
];

const unproved = (rows: readonly MatrixRow[], property: string): MatrixRow[] =>
  rows.filter(({ cells }) => cells[property]?.verdict !== "holds");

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

interface Candidate {
  readonly policy: string;
  readonly retry: string;
  /** The properties that some mix of faults violates. */
  readonly broken: readonly string[];
  /** Each property with each mix that violates it. */
  readonly failures: readonly string[];
}

/**
 * The designs that no other beats. One design beats another if its failures are a proper subset of the other's.
 * Two kinds are left out: a design that breaks `honest-status`, because it may keep other properties only by reporting
 * a false status, and a policy that is wrong on purpose, because the chosen properties may not show its mistake.
 */
function safest(rows: readonly MatrixRow[], properties: readonly string[]): Candidate[] {
  const all = byDesign(rows).flatMap((design) => {
    const broken = properties.filter((property) => unproved(design, property).length > 0);
    const failures = broken.flatMap((name) =>
      unproved(design, name).map((row) => `${name} ${row.drop} ${row.duplicate}`),
    );
    return design.slice(0, 1).map(({ policy, retry }) => ({ policy, retry, broken, failures }));
  });
  const candidates = all.filter(
    ({ policy, broken }) => !namedPolicies.get(policy)?.wrongOnPurpose && !broken.includes("honest-status"),
  );
  const beats = (a: Candidate, b: Candidate): boolean =>
    a.failures.length < b.failures.length && a.failures.every((failure) => b.failures.includes(failure));
  return candidates.filter((candidate) => !candidates.some((other) => beats(other, candidate)));
}

/** Two cells for equally safe designs: their policies and their retry modes. A policy with fewer modes lists its own. */
function describe(designs: readonly Candidate[]): string[] {
  const modes = (some: readonly Candidate[]): string => [...new Set(some.map(({ retry }) => retry))].join(", ");
  const policies = [...groupBy(designs, ({ policy }) => policy)].map(([policy, own]) =>
    modes(own) === modes(designs) ? policy : `${policy} (${modes(own)})`,
  );
  return [policies.join(", "), modes(designs)];
}

/** Rows of providers, policies, retry modes and what is still violated. Providers with equal advice share a row. */
function advice({ properties, rows }: Matrix): string[][] {
  const entries = [...groupBy(rows, ({ provider }) => provider)].flatMap(([provider, group]) => {
    const outcomes = groupBy(safest(group, properties), ({ broken }) => broken.join(", ") || "nothing");
    if (outcomes.size === 0) return [{ provider, rest: ["none of these"] }];
    return [...outcomes].map(([broken, designs]) => ({ provider, rest: [...describe(designs), broken] }));
  });
  return [...groupBy(entries, ({ rest }) => rest.join("|")).values()].map((same) => [
    same.map(({ provider }) => provider).join(", "),
    ...(same[0]?.rest ?? []),
  ]);
}

/** The short form: for each provider, the safest designs and what even they cannot promise. */
export function matrixSummary(matrix: Matrix, colors: Colors): string[] {
  const widths = [12, 15, 9, 38];
  const body = advice(matrix).flatMap((cells) => {
    const columns = cells.map((cell, column) => wrap(cell, widths[column] ?? 0));
    const height = Math.max(...columns.map(({ length }) => length));
    return [[], ...Array.from({ length: height }, (_, line) => columns.map((column) => column[line] ?? ""))];
  });
  const heading = ["provider", "policy", "retry", "still violated"].map((title) => colors.bold(title));
  return ["The safest designs, with up to one lost and one copied message:", "", ...table([heading, ...body])];
}

/** What `stopcheck matrix` prints. With `short`, only the summary. */
export function matrixText(matrix: Matrix, colors: Colors, short = false): string {
  const undecided = ["Not every design was decided, so none is recommended."];
  const summary = isDecided(matrix) ? matrixSummary(matrix, colors) : undecided;
  return joinBlocks([short ? [] : matrixTables(matrix, colors), summary]);
}
