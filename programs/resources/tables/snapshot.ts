import { inspect } from "node:util";
import { lazily } from "../../../checker/support/lazy.ts";
import type { Row } from "../../../models/program-facts.ts";
import type { View } from "../../../models/view.ts";
import { Hashed, hashOf } from "../../hashed.ts";
import type { TableNames } from "./names.ts";

/** The committed rows of a table. It never changes, so one can serve many executions. */
export interface Table {
  /** In a fixed order, such as that of the primary key. */
  readonly rows: () => readonly Row[];
  /** Equal only for tables with equal rows. */
  readonly identity: () => string;
}

/** Equal only for equal values. Plain JSON would refuse a bigint, take `Infinity` for `null`, and spell out each byte. */
export function textOf(value: unknown): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, key: string, part: unknown): unknown {
    const given = this[key];
    if (given instanceof Uint8Array) return { "\0": `bytes ${hashOf(given)}` };
    const isInexact = typeof part === "bigint" || (typeof part === "number" && !Number.isFinite(part));
    return isInexact ? { "\0": inspect(part) } : part;
  });
}

/** `rows` is called at most once, perhaps after the execution. `text` is equal only for equal rows, and spares that call. */
export function tableOf(rows: () => readonly Row[], text?: string): Table {
  const frozen = lazily(() => Object.freeze(rows().map((row) => Object.freeze(row))));
  return { rows: frozen, identity: lazily(() => hashOf(text ?? textOf(frozen()))) };
}

const NO_ROWS: readonly Row[] = Object.freeze([]);

/** Tables of one name, from several databases, are joined in the order given. One that does not exist, or not yet, has no rows. */
export function snapshotOf(tables: readonly (readonly [string, Table])[], names: TableNames): Hashed<View["tables"]> {
  const sorted = lazily(() => tables.toSorted(([a], [b]) => Number(a > b) - Number(a < b)));
  const identities = (): string[] => sorted().map(([name, { identity }]) => `${name}\0${identity()}\0`);
  const view = (): View["tables"] => {
    const byName: Record<string, readonly Row[]> = Object.create(null);
    for (const name of new Set(sorted().map(([each]) => each))) {
      const rows = lazily(() => Object.freeze(tables.flatMap(([each, table]) => (each === name ? table.rows() : []))));
      Object.defineProperty(byName, name, { get: rows, enumerable: true });
    }
    const get = (_: unknown, name: string | symbol): unknown => {
      if (typeof name === "symbol" || name in byName || name === "then" || name === "toJSON")
        return Reflect.get(byName, name);
      names.read.add(name);
      return NO_ROWS;
    };
    return new Proxy<View["tables"]>(Object.freeze(byName), { get });
  };
  return new Hashed(view, () => identities().join(""));
}
