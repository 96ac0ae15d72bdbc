// The one table of Node's clocks and sources of randomness, for programs and statecharts alike. They are replaced for
// good as this file loads, so that a module which keeps `Date.now` or imports `randomUUID` has ours. For code that has
// no `Sources`, each does what the original does.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { ownCaller } from "../call-sites.ts";
import { currentOwner } from "../owner.ts";
import { noteStartUpDate, noteStartUpPid, realPid, noteStartUpRandom as startUp } from "../start-up-values.ts";
import { patched, replace, type Substitute, substituteFor } from "../substitute.ts";

/** Where every run's clock starts. */
export const EPOCH = Date.UTC(2026, 0, 1);

/** What a run of a program, or a transition of a statechart, has in place of the real time and randomness. */
export interface Sources {
  /** Milliseconds since 1970, as `Date.now` gives them. */
  date(): number;
  /** Milliseconds since the process started, as `performance.now` gives them. */
  elapsed(): number;
  /** What `new Date(...args)` gives, if that is no plain date. */
  newDate?(args: readonly unknown[]): object | undefined;
  /** `cleanUp` is to run when the process is over. */
  onDeath?(cleanUp: () => void): unknown;
  readonly random: {
    /** At least 0, and less than 1. */
    number(source: "Math.random" | "randomInt"): number;
    uuid(): string;
    bytes(count: number): Uint8Array;
  };
}

let imposed: Sources | undefined;
let stoppedAt: number | undefined;

const current = (): Sources | undefined => imposed ?? (currentOwner() as Sources | undefined);

/** Runs synchronous `work` with these sources. They also take the place of a test's fake clock or fixed `Math.random`. */
export function withSources<T>(sources: Sources, work: () => T): T {
  const before = [globalThis.Date, Math.random, imposed] as const;
  [globalThis.Date, Math.random, imposed] = [date, random, sources];
  try {
    return work();
  } finally {
    [globalThis.Date, Math.random, imposed] = before;
  }
}

/** Runs a library of stopcheck's own, to which the date is always `time`. */
export function withStoppedClock<T>(time: number, action: () => T): T {
  const outer = stoppedAt;
  stoppedAt = time;
  try {
    return action();
  } finally {
    stoppedAt = outer;
  }
}

type Instead = Substitute<Sources>;
const patch = substituteFor(current);

const realNow = Date.now;

function now(): number {
  return stoppedAt ?? current()?.date() ?? noteStartUpDate(realNow());
}

const date: DateConstructor = new Proxy(Date, {
  construct: (target, args, subclass) =>
    (subclass === date && imposed?.newDate?.(args)) ||
    Reflect.construct(target, args.length === 0 ? [now()] : args, subclass === date ? target : subclass),
  apply: () => new date().toString(),
});
replace(Date, "now", now);
replace(Date.prototype, "constructor", date);
replace(globalThis, "Date", date);

const nanoseconds = (sources: Sources): bigint => BigInt(Math.round(sources.elapsed() * 1e6));
patch(performance, "now", (sources) => sources.elapsed());
for (const target of [process, os]) patch(target, "uptime", (sources) => sources.elapsed() / 1000);
patch(process.hrtime, "bigint", nanoseconds);
patch(process, "hrtime", (sources, _, [since]) => {
  const [seconds = 0, rest = 0] = (since ?? []) as number[];
  const passed = nanoseconds(sources) - BigInt(seconds) * 10n ** 9n - BigInt(rest);
  return [Number(passed / 10n ** 9n), Number(passed % 10n ** 9n)];
});
patch(performance, "mark", (sources, real, [name, options]) => {
  const { startTime = Number(sources.elapsed()), detail }: PerformanceMarkOptions = options ?? {};
  sources.onDeath?.(() => performance.clearMarks(String(name)));
  return real([name, { startTime, detail }]);
});
patch(performance, "measure", (sources, real, [name, from, endMark]) => {
  const options: PerformanceMeasureOptions = typeof from === "string" ? { start: from } : (from ?? {});
  sources.onDeath?.(() => performance.clearMeasures(String(name)));
  const endsNow = (endMark ?? options.end ?? options.duration) === undefined;
  return endsNow ? real([name, { ...options, end: Number(sources.elapsed()) }]) : real();
});

const { timeOrigin } = performance;
Object.defineProperty(performance, "timeOrigin", {
  configurable: true,
  get(): number {
    const sources = current();
    return sources ? sources.date() - sources.elapsed() : timeOrigin;
  },
});

/** A formatter that is given no date formats the present. */
const dated: Instead = (sources, real, [time]) => real([time === undefined ? sources.date() : time]);
const formatters = Intl.DateTimeFormat.prototype;
const boundFormat = Object.getOwnPropertyDescriptor(formatters, "format")?.get;
patch(formatters, "formatToParts", dated);
Object.defineProperty(formatters, "format", {
  get(this: Intl.DateTimeFormat): unknown {
    return patched(current, boundFormat?.call(this), dated);
  },
});

type Zoned = Record<`toPlain${"Date" | "Time" | "DateTime"}`, () => unknown>;
interface Temporal {
  readonly Now: object;
  readonly Instant: { fromEpochMilliseconds(time: number): { toZonedDateTimeISO(zone: unknown): Zoned } };
}

// Only newer versions of Node have it. A polyfill reads `Date.now`.
const temporal: Temporal | undefined = Reflect.get(globalThis, "Temporal");
if (temporal) {
  const { Now, Instant } = temporal;
  const zoned = (sources: Sources, [zone = new Intl.DateTimeFormat().resolvedOptions().timeZone]: unknown[]): Zoned =>
    Instant.fromEpochMilliseconds(sources.date()).toZonedDateTimeISO(zone);
  patch(Now, "instant", (sources) => Instant.fromEpochMilliseconds(sources.date()));
  patch(Now, "zonedDateTimeISO", (sources, _, args) => zoned(sources, args));
  for (const part of ["Date", "Time", "DateTime"] as const)
    patch(Now, `plain${part}ISO`, (sources, _, args) => zoned(sources, args)[`toPlain${part}`]());
}

/**
 * nanoid and uuid fill a pool with the bytes of many IDs, which would carry over from one run to the next, and between
 * a run and the host. So a pool has no length for any code but that which filled it, and its library fills it again.
 * A transition fills it for each ID, so that it can count its IDs. Elsewhere, the user's own arrays are left alone.
 */
function markPool<T>(array: T): T {
  if (!(array instanceof Uint8Array) || array.byteLength < 256 || array.byteLength % 128 !== 0) return array;
  if (!imposed && ownCaller("through Node")) return array;
  const filler = current();
  return Object.defineProperties(array, {
    length: { get: () => (imposed || current() !== filler ? 0 : array.byteLength), configurable: true },
    // That of a Buffer reads `length`.
    subarray: { value: Uint8Array.prototype.subarray, configurable: true },
  });
}

/** Overwrites what the real function has filled, after that has checked the arguments. The last two count elements. */
function refill({ random }: Sources, array: unknown, offset = 0, size?: number): unknown {
  const view = ArrayBuffer.isView(array) ? array : new Uint8Array(array as ArrayBuffer);
  const width: number = Reflect.get(view, "BYTES_PER_ELEMENT") ?? 1;
  const count = size === undefined ? view.byteLength - offset * width : size * width;
  new Uint8Array(view.buffer, view.byteOffset + offset * width, count).set(random.bytes(count));
  return array;
}

const filling: Instead = (sources, real, [, offset, size]) =>
  markPool(refill(sources, real(), offset as number, size as number));

/** For a function that may take a callback, which then runs as an immediate does. */
function orLater(instead: Instead): Instead {
  return (sources, real, args, self) => {
    const callback = args.at(-1);
    if (typeof callback !== "function") return instead(sources, real, args, self);
    const rest = args.slice(0, -1);
    const value = instead(sources, () => real(rest), rest, self);
    setImmediate(() => callback(null, value));
  };
}

patch(Math, "random", ({ random }) => random.number("Math.random"), startUp);
for (const target of [crypto, globalThis.crypto]) patch(target, "randomUUID", ({ random }) => random.uuid(), startUp);
patch(crypto, "randomUUIDv7", (sources) => {
  const time = Number(sources.date()).toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${sources.random.uuid().slice(15)}`;
});
patch(
  crypto,
  "randomBytes",
  orLater((sources, real) => refill(sources, real())),
  startUp,
);
patch(globalThis.crypto, "getRandomValues", filling, (array) => startUp(markPool(array)));
patch(crypto, "randomFillSync", filling, markPool);
patch(
  crypto,
  "randomFill",
  orLater((_sources, _real, args) => Reflect.apply(crypto.randomFillSync, crypto, args)),
);
patch(
  crypto,
  "randomInt",
  orLater(({ random }, real, args) => {
    // This checks the arguments.
    real();
    const [min = 0, max = 0] = (args[1] === undefined ? [0, args[0]] : args) as number[];
    return min + Math.floor(random.number("randomInt") * (max - min));
  }),
);
const { random } = Math;

Object.defineProperty(process, "pid", {
  get(): number {
    const owner = currentOwner();
    if (!owner) noteStartUpPid();
    return owner?.pid ?? realPid;
  },
  // Tests assign it, to stand for another process.
  set: (value) => void replace(process, "pid", value),
});
syncBuiltinESMExports();
