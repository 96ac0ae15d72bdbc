/** `part` if the condition is true, or else an empty array or object. Spread it to make part of a statechart optional. */
export function when<const T extends object>(condition: unknown, part: T): T {
  return (condition ? part : Array.isArray(part) ? [] : {}) as T;
}

/** A sorted set with one more item, so that the order of arrival does not make a new state. */
export function sortedWith<T extends string | number>(items: readonly T[], item: T): T[] {
  return [...new Set([...items, item])].sort((a, b) => (a < b ? -1 : 1));
}
