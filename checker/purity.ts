import crypto from "node:crypto";

type Trap = (source: string) => never;

let trap: Trap | undefined;

function callTrap(source: string): never {
  if (trap === undefined) throw new Error(`${source} was kept from a transition and called later.`);
  return trap(source);
}

const clocklessDate = new Proxy(Date, {
  apply: () => callTrap("Date()"),
  construct: (target, args, newTarget) =>
    args.length === 0 ? callTrap("new Date()") : Reflect.construct(target, args, newTarget),
  get: (target, key) => (key === "now" ? () => callTrap("Date.now()") : Reflect.get(target, key)),
});

const sources: readonly (readonly [owner: object, key: string, replacement: unknown])[] = [
  [globalThis, "Date", clocklessDate],
  [Math, "random", () => callTrap("Math.random()")],
  [performance, "now", () => callTrap("performance.now()")],
  [crypto, "randomUUID", () => callTrap("randomUUID()")],
  [crypto.webcrypto, "randomUUID", () => callTrap("randomUUID()")],
  [crypto.webcrypto, "getRandomValues", () => callTrap("getRandomValues()")],
];

/**
 * Runs `work` with the clock and the sources of randomness replaced by `onUse`. Running a transition twice would miss
 * a guard like `Math.random() < 0.001`; this does not.
 */
export function withoutClockOrRandomness<T>(onUse: Trap, work: () => T): T {
  const originals = sources.map(([owner, key]) => Reflect.get(owner, key));
  trap = onUse;
  for (const [owner, key, replacement] of sources) Reflect.set(owner, key, replacement);
  try {
    return work();
  } finally {
    trap = undefined;
    for (const [index, [owner, key]] of sources.entries()) Reflect.set(owner, key, originals[index]);
  }
}
