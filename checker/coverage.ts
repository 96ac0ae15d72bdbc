import type { Coverage } from "./scene.ts";

/** Joins the entries with equal keys. What any of them reached counts as reached. */
export function mergeCoverage<T extends Coverage>(
  entries: readonly T[],
  keyOf: (entry: T) => string = ({ machine }) => machine,
): T[] {
  const merged = new Map<string, T>();
  for (const entry of entries) {
    const key = keyOf(entry);
    const known = merged.get(key) ?? entry;
    const neither = (part: "states" | "transitions"): Coverage["states"] => ({
      total: entry[part].total,
      unreached: known[part].unreached.filter((name) => entry[part].unreached.includes(name)),
    });
    const skippedActions = [...new Set([...known.skippedActions, ...entry.skippedActions])].sort();
    merged.set(key, { ...entry, states: neither("states"), transitions: neither("transitions"), skippedActions });
  }
  return [...merged.values()];
}
