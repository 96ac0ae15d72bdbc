import { stepId } from "../checker/step.ts";
import { groupBy } from "../checker/support/group.ts";
import type { DrawnResult } from "./drawn-report.ts";
import type { Benchmark } from "./files/benchmark.ts";
import type { MatrixRow } from "./matrix.ts";
import type { Example, Report, Result } from "./results.ts";

// Merging drops only duplicates. Results that differ are all kept, so that a pass can never hide a violation.

/** The first item for each key. */
function distinct<T>(items: readonly T[], key: (item: T) => unknown): T[] {
  return [...groupBy(items, (item) => JSON.stringify(key(item))).values()].flatMap((group) => group.slice(0, 1));
}

const subject = ({ suite, property }: Result): string => JSON.stringify([suite, property]);
const pathOf = (example: Example | undefined): string => JSON.stringify([example?.steps.map(stepId), example?.loop]);
const runOf = ({ counterexample }: Result): string => pathOf(counterexample);
const runsOf = ({ counterexample, otherCauses = [] }: Result): string[] => [counterexample, ...otherCauses].map(pathOf);

/** A result that came twice, in a shard that was given or run twice, counts once. */
export function distinctResults(results: readonly Result[]): Result[] {
  return distinct(results, (result) => {
    const { seed, verdict, expected, runs, states, reason, guessed = false } = result;
    // The result of a trace has no seed, so its size and reason tell one log from another.
    return [subject(result), seed || [runs, states, reason], verdict, guessed, expected, runsOf(result)];
  });
}

/** Adds the saved files that say something new: another violating run, or a property that has no result. */
export function addSaved(entries: readonly DrawnResult[], saved: readonly DrawnResult[]): DrawnResult[] {
  const subjects = new Set(entries.map(({ result }) => subject(result)));
  const runs = new Set(entries.flatMap(({ result }) => runsOf(result).map((run) => subject(result) + run)));
  const added = saved.filter(({ result, run }) =>
    result.verdict === "violated" || run?.role === "error"
      ? !runs.has(subject(result) + runOf(result))
      : !subjects.has(subject(result)),
  );
  return [...entries, ...distinct(added, ({ result }) => [subject(result), result.verdict, runOf(result)])];
}

/** Warns of a property that both holds and is violated: the inputs come from different versions of its suite. */
export function contradictions(results: readonly Result[]): string[] {
  const proved = new Set(results.filter(({ verdict }) => verdict === "holds").map(subject));
  const violated = results.filter((result) => result.verdict === "violated" && proved.has(subject(result)));
  const problem = "holds in one input and is violated in another. Both are shown.";
  return distinct(violated, subject).map(({ suite, property }) => `${property} in ${suite} ${problem}`);
}

/** Warns of missing shards, since one of them may have found a violation. */
export function missingShards(reports: readonly Report[]): string[] {
  const given = new Map<number, Set<number>>();
  for (const { shard = "" } of reports) {
    const [, index, total] = /^(\d{1,6})\/(\d{1,6})$/.exec(shard) ?? [];
    if (total) given.set(Number(total), (given.get(Number(total)) ?? new Set<number>()).add(Number(index)));
  }
  return [...given].flatMap(([total, present]) => {
    const missing = Array.from({ length: total }, (_, index) => index + 1).filter((index) => !present.has(index));
    const named = missing.slice(0, 8).map((index) => `${index}/${total}`);
    const names = [...named, ...(missing.length > 8 ? ["…"] : [])].join(", ");
    return missing.length > 0 ? `This report is partial: it lacks shard ${names}.` : [];
  });
}

/** One row for each design. Where inputs disagree on a cell, a violation wins. */
export function distinctRows(rows: readonly MatrixRow[]): MatrixRow[] {
  const merged = new Map<string, MatrixRow>();
  for (const row of rows) {
    const key = JSON.stringify([row.policy, row.provider, row.retry, row.drop, row.duplicate]);
    const known = Object.entries(merged.get(key)?.cells ?? {});
    const isOpen = (name: string): boolean => (row.cells[name]?.verdict ?? "inconclusive") === "inconclusive";
    const kept = known.filter(([name, { verdict }]) => verdict === "violated" || isOpen(name));
    merged.set(key, { ...row, cells: Object.fromEntries([...known, ...Object.entries(row.cells), ...kept]) });
  }
  return [...merged.values()];
}

/** Drops duplicates, and an input with only published figures if a measured input has the same ones. */
export function distinctBenchmarks(benchmarks: readonly Benchmark[]): Benchmark[] {
  const measured = benchmarks.filter(({ worst }) => worst.length > 0);
  const repeated = new Set(measured.map(({ published }) => JSON.stringify(published)));
  const needed = benchmarks.filter((each) => measured.includes(each) || !repeated.has(JSON.stringify(each.published)));
  return distinct(needed, (benchmark) => benchmark);
}
