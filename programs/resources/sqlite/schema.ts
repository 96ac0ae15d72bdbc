// One database as one connection has it. What a statement did is found by comparing rows, which covers triggers,
// cascades, REPLACE and statements that fail halfway. So is a rollback: the rows are again as they once were.
import type { Change, Session } from "../tables/session.ts";
import type { Database } from "../tables/tables.ts";
import { areEqual, type Contents, changesBetween, type Reader } from "./contents.ts";

/** A database of the run, which several connections may have open. */
export interface Store {
  readonly database: Database;
  committed: Contents;
  connections: number;
}

/** What is known of a statement that has been run. */
export interface Outcome {
  readonly sql: string;
  /** How many rows it changed, by SQLite's count. */
  readonly count: number;
  readonly failed: boolean;
  /** Whether it is one that can make, alter or drop a table. */
  readonly defines: boolean;
}

export class Schema {
  readonly session: Session;
  readonly #store: Store;
  readonly #reader: Reader;
  /** For each change in the open transaction: the rows before it, and the function that forgets it and those after it. */
  #earlier: { readonly contents: Contents; readonly forget: () => void }[] = [];
  #uncommitted: Contents | undefined;

  constructor(store: Store, reader: Reader, session: Session) {
    this.#store = store;
    this.#reader = reader;
    this.session = session;
    store.connections++;
  }

  /** Call it before `session.ran`. It reads nothing for a transaction that has not written, which would take a lock. */
  changesOf({ sql, count, failed, defines }: Outcome): Change[] {
    if (count === 0 && (failed || !defines) && !this.#uncommitted) return [];
    const before = this.#uncommitted ?? this.#store.committed;
    const isPlain = count > 0 && !failed;
    const isSuspect = (name: string): boolean => count > 0 || before.get(name) !== this.#store.committed.get(name);
    const after = isPlain && !defines ? this.#reader.after(before, sql, count) : this.#reader.all(before, isSuspect);
    const undone = isPlain ? -1 : this.#earlier.findIndex(({ contents }) => areEqual(contents, after));
    if (undone >= 0) this.#earlier.splice(undone)[0]?.forget();
    else if (areEqual(before, after)) return [];
    else this.#earlier.push({ contents: before, forget: this.session.savepoint() });
    this.#uncommitted = after;
    if (undone >= 0) return [];
    const names = [...new Set([...before.keys(), ...after.keys()])].sort();
    // To rename a table, or to add a column to it, changes no row.
    const changed =
      count > 0
        ? names
        : before.size === after.size
          ? []
          : names.filter((name) => !before.has(name) || !after.has(name));
    return changed.flatMap((name) => changesBetween(name, before.get(name), after.get(name)));
  }

  /** Reads every table, and takes what it finds for no statement's work. */
  reload(): void {
    this.#uncommitted = this.#reader.all(this.#uncommitted ?? this.#store.committed, () => true);
  }

  /** No transaction is open, so the rows that the connection sees are committed. */
  commit(): void {
    this.session.commit();
    this.#store.committed = this.#uncommitted ?? this.#store.committed;
    this.#store.database.show(this.#store.committed);
    [this.#earlier, this.#uncommitted] = [[], undefined];
  }

  close(): void {
    this.session.rollback();
    this.#store.connections--;
  }
}
