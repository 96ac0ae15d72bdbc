// What the engines of databases share: the `tables` of the view. An engine makes a `Database` for each database of an
// execution, shows its committed rows there, and makes a `Session` for each connection to it.
import { memo } from "../../../checker/support/memo.ts";
import type { ProgramSettings } from "../../options.ts";
import type { Port, Resource } from "../port.ts";
import { missingTable, namesOf } from "./names.ts";
import { Session } from "./session.ts";
import { snapshotOf, type Table } from "./snapshot.ts";

const databasesOf = new WeakMap<Port, Database[]>();

export class Database {
  readonly #port: Port;
  readonly #settings: ProgramSettings;
  readonly #inserts = new Map<string, number>();
  #tables: ReadonlyMap<string, Table> = new Map();

  /** `port` is the one that the resource was attached with. */
  constructor(port: Port, settings: ProgramSettings) {
    this.#port = port;
    this.#settings = settings;
    memo(databasesOf, port, () => []).push(this);
  }

  /** Sets all its tables, by name. Call it at the start and after a commit. Pass the same `Table` for one that is unchanged. */
  show(tables: ReadonlyMap<string, Table>): void {
    const before = this.#tables;
    if (tables.size === before.size && [...tables].every(([name, table]) => before.get(name) === table)) return;
    this.#tables = new Map(tables);
    const names = namesOf(this.#settings);
    for (const name of tables.keys()) names.existing.add(name);
    const all = databasesOf.get(this.#port)?.flatMap((database) => [...database.#tables]) ?? [];
    this.#port.show("tables", snapshotOf(all, names));
  }

  /** With `onlyRecords`, each of its tables counts as listed in `records.tables`. */
  connect(onlyRecords = false): Session {
    const records = this.#settings.records.tables;
    return new Session(this.#port, (table) => onlyRecords || records.includes(table), this.#inserts);
  }
}

export const tables: Resource = {
  shows: (settings) => ({ tables: snapshotOf([], namesOf(settings)) }),
  mistake: missingTable,
  open: () => () => ({}),
};
