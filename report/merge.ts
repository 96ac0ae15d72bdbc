import { stepId } from "../checker/step.ts";
import type { Benchmark } from "./benchmark.ts";
import type { Entry } from "./dossier.ts";
import type { MatrixRow } from "./matrix.ts";
import type { Report, Result } from "./results.ts";

// Only what says the same is ever dropped. Results that differ all stay, so that no violation can be outvoted.

function distinct<T>(items: readonly T[], key: (item: T) => unknown): T[] {
  const first = new Map<string, T>();
  for (const item of items) {
    const text = JSON.stringify(key(item));
    if (!first.has(text)) first.set(text, item);
  }
  return [...first.values()];
}

const subject = ({ suite, property }: Result): string => JSON.stringify([suite, property]);
const runOf = ({ counterexample }: Result): string =>
  JSON.stringify([counterexample?.steps.map(stepId), counterexample?.loop]);

/** A result that came twice, in a shard that was given or run twice, counts once. */
export function distinctResults(results: readonly Result[]): Result[] {
  return distinct(results, (result) => {
    const { seed, verdict, expected, runs, states, reason } = result;
    // A trace has no seed. Its size and its gaps tell one log from another.
    return [subject(result), seed || [runs, states, reason], verdict, expected, runOf(result)];
  });
}

/** Saved files add what the results do not already say: another violating run, or a property that has no result. */
export function addSaved(entries: readonly Entry[], saved: readonly Entry[]): Entry[] {
  const subjects = new Set(entries.map(({ result }) => subject(result)));
  const runs = new Set(entries.map(({ result }) => subject(result) + runOf(result)));
  const news = saved.filter(({ result }) =>
    result.verdict === "violated" ? !runs.has(subject(result) + runOf(result)) : !subjects.has(subject(result)),
  );
  return [...entries, ...distinct(news, ({ result }) => [subject(result), result.verdict, runOf(result)])];
}

/** A proof beside a violation means that the inputs come from different versions of a suite. */
export function contradictions(results: readonly Result[]): string[] {
  const proved = new Set(results.filter(({ verdict }) => verdict === "holds").map(subject));
  return distinct(
    results.filter((result) => result.verdict === "violated" && proved.has(subject(result))),
    subject,
  ).map(
    ({ suite, property }) => `${property} in ${suite} holds in one input and is violated in another. Both are shown.`,
  );
}

/** A shard that is missing may be the one with the violation. */
export function missingShards(reports: readonly Report[]): string[] {
  const given = new Map<number, Set<number>>();
  for (const { shard = "" } of reports) {
    const [, index, total] = /^(\d{1,6})\/(\d{1,6})$/.exec(shard) ?? [];
    if (total) given.set(Number(total), (given.get(Number(total)) ?? new Set<number>()).add(Number(index)));
  }
  return [...given].flatMap(([total, present]) => {
    const missing = Array.from({ length: total }, (_, index) => index + 1).filter((index) => !present.has(index));
    const names =
      missing
        .slice(0, 8)
        .map((index) => `${index}/${total}`)
        .join(", ") + (missing.length > 8 ? ", …" : "");
    return missing.length > 0 ? `This report is partial: it lacks shard ${names}.` : [];
  });
}

/** One row for each design. Where inputs disagree on a cell, a violation wins. */
export function mergeRows(rows: readonly MatrixRow[]): MatrixRow[] {
  const merged = new Map<string, MatrixRow>();
  for (const row of rows) {
    const key = JSON.stringify([row.policy, row.provider, row.retry, row.drop, row.duplicate]);
    const known = Object.entries(merged.get(key)?.cells ?? {});
    const kept = known.filter(
      ([name, { verdict }]) =>
        verdict === "violated" || (row.cells[name]?.verdict ?? "inconclusive") === "inconclusive",
    );
    merged.set(key, { ...row, cells: Object.fromEntries([...known, ...Object.entries(row.cells), ...kept]) });
  }
  return [...merged.values()];
}

/** Published figures that a measured input repeats are drawn once. */
export function distinctBenchmarks(benchmarks: readonly Benchmark[]): Benchmark[] {
  const repeated = new Set(
    benchmarks.filter(({ worst }) => worst.length > 0).map(({ published }) => JSON.stringify(published)),
  );
  const needed = benchmarks.filter(
    ({ published, worst }) => worst.length > 0 || !repeated.has(JSON.stringify(published)),
  );
  return distinct(needed, (benchmark) => benchmark);
}
