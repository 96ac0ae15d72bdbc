import { stringify } from "csv-stringify/sync";
import { groupBy } from "../checker/group.ts";
import { namedPolicies } from "../policies/all.ts";
import type { Matrix, MatrixRow } from "./matrix.ts";
import { paragraph } from "./story.ts";
import { grid, table } from "./table.ts";
import { type Colors, wrap } from "./terminal.ts";

export function matrixCsv({ properties, rows }: Matrix): string {
  const options = ["policy", "provider", "retry", "drop", "duplicate"] as const;
  const records = rows.map((row) => [
    ...options.map((option) => row[option]),
    ...properties.map((property) => row.cells[property]?.verdict),
  ]);
  return stringify([[...options, ...properties], ...records]);
}

/** The rows of one policy and retry mode on one provider: one for each mix of faults. */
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

const isDecoy = (policy: string): boolean => /^Wrong on purpose/.test(namedPolicies.get(policy)?.description ?? "");

/**
 * The designs that no other beats. One that lies about a status keeps other properties only by lying, so it is out.
 * So is a policy that is wrong on purpose, even where a provider or the choice of properties hides its mistake.
 */
function safest(rows: readonly MatrixRow[], properties: readonly string[]): Candidate[] {
  const all = byDesign(rows).flatMap((design) => {
    const broken = properties.filter((property) => unproved(design, property).length > 0);
    const failures = broken.flatMap((name) =>
      unproved(design, name).map((row) => `${name} ${row.drop} ${row.duplicate}`),
    );
    return design.slice(0, 1).map(({ policy, retry }) => ({ policy, retry, broken, failures }));
  });
  const candidates = all.filter(({ policy, broken }) => !isDecoy(policy) && !broken.includes("honest-status"));
  const beats = (a: Candidate, b: Candidate): boolean =>
    a.failures.length < b.failures.length && a.failures.every((failure) => b.failures.includes(failure));
  return candidates.filter((candidate) => !candidates.some((other) => beats(other, candidate)));
}

/** The policies and retry modes of equally safe designs. A policy that goes with only some of the modes names them. */
function describe(designs: readonly Candidate[]): string[] {
  const modes = (some: readonly Candidate[]): string => [...new Set(some.map(({ retry }) => retry))].join(", ");
  const policies = [...groupBy(designs, ({ policy }) => policy)].map(([policy, own]) =>
    modes(own) === modes(designs) ? policy : `${policy} (${modes(own)})`,
  );
  return [policies.join(", "), modes(designs)];
}

/** A line for each outcome: its providers, policies and retry modes, and what they still violate. */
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
