import type { Benchmark } from "./benchmark.ts";
import type { Exhibit } from "./exhibit.ts";
import type { MatrixRow } from "./matrix.ts";
import type { Result, SuiteCoverage } from "./results.ts";
import { counted } from "./terminal.ts";

export interface Entry {
  readonly result: Result;
  /** Its counterexample or witness. */
  readonly exhibit?: Exhibit | undefined;
}

export interface MatrixEntry {
  readonly row: MatrixRow;
  /** The counterexamples of its violated cells, by property. */
  readonly exhibits: ReadonlyMap<string, Exhibit>;
}

/** All the inputs of one report, merged and replayed. Each format is written from it. */
export interface Dossier {
  readonly entries: readonly Entry[];
  readonly matrix: readonly MatrixEntry[];
  readonly benchmarks: readonly Benchmark[];
  readonly coverage: readonly SuiteCoverage[];
  readonly warnings: readonly string[];
  /** What kept a check from finishing. */
  readonly errors: readonly string[];
}

/** The results' exhibits, then the matrix's. */
export function exhibitsOf({ entries, matrix }: Pick<Dossier, "entries" | "matrix">): Exhibit[] {
  return [
    ...entries.flatMap(({ exhibit }) => exhibit ?? []),
    ...matrix.flatMap(({ exhibits }) => [...exhibits.values()]),
  ];
}

/** What a verdict rests on, in a few words. */
export function evidence(result: Result): string {
  const { search, seed, runs, states, schedules, depth, replayed } = result;
  if (replayed) return "saved counterexample";
  const size = schedules === undefined ? counted(states, "state") : counted(schedules, "schedule");
  if (result.kind === "sometimes" && result.verdict === "violated") return `true in none of ${size}`;
  if (search === "exhaustive") return `exhaustive, ${size}`;
  const sampled = seed === "" ? counted(runs, "run") : `${counted(runs, "random run")}, seed ${seed}`;
  return depth === undefined ? sampled : `${sampled}; every run of up to ${counted(depth, "step")}`;
}
