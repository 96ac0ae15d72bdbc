import crypto from "node:crypto";

type Trap = (source: string) => never;

let trap: Trap | undefined;

function spring(source: string): never {
  if (trap === undefined) throw new Error(`${source} was kept from a transition and called later.`);
  return trap(source);
}

const clocklessDate = new Proxy(Date, {
  apply: () => spring("Date()"),
  construct: (target, args, newTarget) =>
    args.length === 0 ? spring("new Date()") : Reflect.construct(target, args, newTarget),
  get: (target, key) => (key === "now" ? () => spring("Date.now()") : Reflect.get(target, key)),
});

const sources: readonly (readonly [owner: object, key: string, replacement: unknown])[] = [
  [globalThis, "Date", clocklessDate],
  [Math, "random", () => spring("Math.random()")],
  [performance, "now", () => spring("performance.now()")],
  [crypto, "randomUUID", () => spring("randomUUID()")],
  [crypto.webcrypto, "randomUUID", () => spring("randomUUID()")],
  [crypto.webcrypto, "getRandomValues", () => spring("getRandomValues()")],
];

/**
 * Runs `work` with the clock and the sources of randomness replaced by `onUse`. Running a transition twice would miss
 * a guard like `Math.random() < 0.001`; this does not.
 */
export function withoutChance<T>(onUse: Trap, work: () => T): T {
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

const CONTEXT_PATH = String.raw`\bcontext(?:\??\.[\w$]+|\[[^\]]*\])+`;
const MUTATION = new RegExp(
  [
    String.raw`${CONTEXT_PATH}\s*(?:(?:[-+*/%|&^]|\*\*|\|\||&&|\?\?)?=(?![=>])|\+\+|--)`,
    String.raw`(?:\+\+|--|\bdelete\s+)${CONTEXT_PATH}`,
    String.raw`${CONTEXT_PATH}\.(?:push|pop|shift|unshift|splice|sort|reverse|fill|add|set|delete|clear)\(`,
    String.raw`Object\.assign\(\s*context\b`,
  ].join("|"),
);
const SENDING = new RegExp(
  String.raw`(?:\bself(?:\._parent)?|\bsystem\.get\([^)]*\)|${CONTEXT_PATH})\??\.send\(\s*\{\s*type\b`,
);

/**
 * Effectful actions are never run, so one that changes the system behind XState's back would be missed silently.
 * This reads an action's source for the usual ways of doing that. It cannot see into the functions that it calls.
 */
export function hiddenChange(action: unknown): string | undefined {
  const source = String(action);
  if (MUTATION.test(source)) return "mutates context. Use assign()";
  if (SENDING.test(source))
    return "sends an event by hand, and effectful actions are never run. Use sendTo() or raise()";
  return undefined;
}
