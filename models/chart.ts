/** `part` if the condition is true, for spreading: a statechart has only the parts that its options can reach. */
export function when<const T extends object>(condition: unknown, part: T): T {
  return (condition ? part : Array.isArray(part) ? [] : {}) as T;
}

/** A sorted set with one more item, so that the order of arrival does not make a new state. */
export function adding<T extends string | number>(items: readonly T[], item: T): T[] {
  return [...new Set([...items, item])].sort((a, b) => (a < b ? -1 : 1));
}
