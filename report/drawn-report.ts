import { levelText } from "../checker/search/levels.ts";
import type { DrawnRun } from "./drawn-run.ts";
import type { Benchmark } from "./files/benchmark.ts";
import type { MatrixRow } from "./matrix.ts";
import type { Result, SuiteCoverage, SuiteLines } from "./results.ts";
import { counted } from "./terminal.ts";

export interface DrawnResult {
  readonly result: Result;
  /** Its counterexample or witness. */
  readonly run?: DrawnRun | undefined;
  /** Those of its further causes. */
  readonly others?: readonly DrawnRun[] | undefined;
}

export interface DrawnRow {
  readonly row: MatrixRow;
  /** The counterexamples of its violated cells, by property. */
  readonly runs: ReadonlyMap<string, DrawnRun>;
}

/** All the inputs of one report, merged and replayed. Each format is written from it. */
export interface DrawnReport {
  readonly entries: readonly DrawnResult[];
  readonly matrix: readonly DrawnRow[];
  readonly benchmarks: readonly Benchmark[];
  readonly coverage: readonly SuiteCoverage[];
  readonly lines?: readonly SuiteLines[] | undefined;
  readonly warnings: readonly string[];
  /** The errors that kept a check from finishing. */
  readonly errors: readonly string[];
}

/** Every drawn run: those of the results, then those of the matrix. */
export function runsOf({ entries, matrix }: Pick<DrawnReport, "entries" | "matrix">): DrawnRun[] {
  return [
    ...entries.flatMap(({ run, others = [] }) => (run ? [run, ...others] : [])),
    ...matrix.flatMap(({ runs }) => [...runs.values()]),
  ];
}

/** The result's `reason`, marked as a warning if it is about a guess. */
export const reasonOf = ({ reason, guessed }: Result): string | undefined =>
  guessed ? `Warning: this rests on a guess. ${reason ?? ""}` : reason;

/** Whether the search stopped before its end. A result that does not say so is judged by its other fields. */
export function isUnfinished({
  unfinished,
  verdict,
  search,
  seed,
  runs,
  states,
  depth,
  guessed,
  witness,
}: Result): boolean {
  if (unfinished !== undefined) return unfinished;
  // A trace has no seed, and is not searched.
  if (seed === "" || verdict === "holds" || verdict === "violated" || witness) return false;
  return runs + states === 0 || depth !== undefined || (search === "exhaustive" && verdict === "passed" && !guessed);
}

/** What a verdict rests on, in a few words. Only a search that decided its property is called exhaustive. */
export function evidence(result: Result & { violatedRuns?: number; inconclusiveRuns?: number }): string {
  const { verdict, search, seed, runs, states, schedules, depth, faults, replayed } = result;
  if (replayed) return "saved counterexample";
  // Only the result of a trace counts its runs by verdict.
  const some = verdict === "violated" ? result.violatedRuns : result.inconclusiveRuns;
  if (some) return `${some.toLocaleString("en-US")} of ${counted(runs, "run")}`;
  const size = schedules === undefined ? counted(states, "state") : counted(schedules, "schedule");
  if (result.kind === "sometimes" && verdict === "violated") return `true in none of ${size}`;
  const isExhaustive = search === "exhaustive" && (verdict === "holds" || verdict === "violated");
  const sampled = seed === "" ? counted(runs, "run") : `${counted(runs, "random run")}, seed ${seed}`;
  const parts = [
    isExhaustive ? "exhaustive" : isUnfinished(result) && "unfinished",
    !isExhaustive && (search === "random" || runs > 0) && sampled,
    search === "exhaustive" && size,
    faults !== undefined && `${isExhaustive ? "all" : "every run"} with ${levelText(faults)}`,
    depth && `every run of up to ${counted(depth, "step")}`,
  ];
  return parts.filter(Boolean).join(", ");
}
