import type { Coverage, Lines } from "./scene.ts";
import { groupBy } from "./support/group.ts";

/** Joins the entries with equal keys. What any of them reached counts as reached. */
export function mergeCoverage<T extends Coverage>(
  entries: readonly T[],
  keyOf: (entry: T) => string = ({ machine }) => machine,
): T[] {
  return [...groupBy(entries, keyOf).values()].map((same) => {
    const last = same.at(-1) as T;
    const neither = (part: "states" | "transitions"): Coverage["states"] => ({
      total: last[part].total,
      unreached: last[part].unreached.filter((name) => same.every((entry) => entry[part].unreached.includes(name))),
    });
    const skippedActions = [...new Set(same.flatMap((entry) => entry.skippedActions))].sort();
    return { ...last, states: neither("states"), transitions: neither("transitions"), skippedActions };
  });
}

/** The same for lines. */
export function mergeLines<T extends Lines>(entries: readonly T[], keyOf: (entry: T) => string): T[] {
  return [...groupBy(entries, keyOf).values()].map((same) => {
    const all = (part: "reached" | "unreached"): number[] =>
      [...new Set(same.flatMap((entry) => entry[part]))].sort((a, b) => a - b);
    const reached = all("reached");
    return { ...(same[0] as T), reached, unreached: all("unreached").filter((line) => !reached.includes(line)) };
  });
}
