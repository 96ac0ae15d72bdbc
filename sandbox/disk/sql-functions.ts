// The functions of SQLite that read the clock or draw random values, with the run's in place of the machine's.
import { randomBytes } from "node:crypto";
import { currentOwner } from "../owner.ts";

export interface SqlFunction {
  readonly name: string;
  /** An index or a generated column may use only those that are. */
  readonly deterministic: boolean;
  readonly call: (...values: unknown[]) => unknown;
}

/** By function: which of its arguments are times. The first may be left out, and then means now. */
const TIMES = { date: [0], time: [0], datetime: [0], julianday: [0], unixepoch: [0], strftime: [1], timediff: [0, 1] };
const KEYWORDS = { current_date: "date", current_time: "time", current_timestamp: "datetime" };

const now = (): string => new Date(currentOwner()?.date() ?? Date.now()).toISOString();

/** A run takes a few bytes for a number on which its code may branch. Here they are an ID. */
const bytes = (count: number): Buffer => {
  const drawn = Math.max(count, 8);
  return Buffer.from(currentOwner()?.random.bytes(drawn) ?? randomBytes(drawn)).subarray(0, count);
};

/** `builtIn` calls SQLite's own function of that name. */
export function sqlFunctions(builtIn: (name: string, values: unknown[]) => unknown): SqlFunction[] {
  const timed = (name: string, places: number[], given: unknown[]): unknown => {
    const values = given.length === places[0] ? [...given, "now"] : given;
    const withDates = values.flatMap((value, index) => {
      const word = places.includes(index) && typeof value === "string" ? value.toLowerCase() : "";
      if (/^subsec(ond)?$/.test(word) && places.length === 1) return [now(), word];
      return [word === "now" ? now() : value];
    });
    return builtIn(name, withDates);
  };
  return [
    ...Object.entries(TIMES).map(([name, places]) => ({
      name,
      deterministic: true,
      call: (...values: unknown[]) => timed(name, places, values),
    })),
    ...Object.entries(KEYWORDS).map(([name, same]) => ({
      name,
      deterministic: false,
      call: () => timed(same, [0], []),
    })),
    { name: "random", deterministic: false, call: () => bytes(8).readBigInt64BE() },
    { name: "randomblob", deterministic: false, call: (count) => bytes(Math.max(1, Math.trunc(Number(count)) || 1)) },
  ];
}
