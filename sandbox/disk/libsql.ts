// The addon of the `libsql` package, which is beneath `@libsql/client` and Mastra's storage. It has plain functions on
// handles. Here each handle gets an object, whose class is guarded as those of the other drivers are.
import { guess } from "../../checker/caveat.ts";
import { currentOwner, type Seal } from "../owner.ts";
import { guarded, replace } from "../substitute.ts";
import { type Class, guardEngine } from "./sqlite-engine.ts";

type Row = Record<string, unknown>;

/** These act on a handle that is open, and run no statement. */
const HARMLESS =
  /^(database(InTransaction|DefaultSafeIntegers|Authorizer)|statement(Raw|IsReader|Columns|SafeIntegers))$/;
/** `rowsNext` fills an array of this length. */
const BATCH = 100;

/** libSQL cannot be given functions, so the run's clock and seed cannot take the place of these. */
const REAL_VALUES =
  /'now'|\bcurrent_(date|time)|\brandom(blob)?\s*\(|\b(date|time|datetime|julianday|unixepoch)\s*\(\s*\)/i;
const READS_REAL_VALUES = guess(
  "real-time",
  "A statement reads the time or a random value, and libSQL gives it the real one, so a deadline that rests on it may never come. Pass the value as a parameter.",
);

function noteRealValues(sql: string): string {
  if (REAL_VALUES.test(sql)) currentOwner()?.caveat(READS_REAL_VALUES);
  return sql;
}

/** The other drivers give a blob as an array of bytes. */
function withBytes(row: Row): Row {
  for (const [name, value] of Object.entries(row)) if (value instanceof ArrayBuffer) row[name] = new Uint8Array(value);
  return row;
}

/** `requireListing` guards the functions that replicate a database, load an extension or run on another thread. */
export function sealLibsql(addon: Record<string, object>, requireListing: (seal: Seal) => void): void {
  const original = { ...addon };
  const native = <T>(name: string, self: unknown, ...args: unknown[]): T =>
    Reflect.apply(original[name] as () => T, self, args);
  const objects = new WeakMap<object, object>();

  class Statement {
    readonly handle: object;

    constructor(handle: object) {
      this.handle = handle;
      objects.set(handle, this);
    }

    run(values: unknown): unknown {
      return native("statementRun", this.handle, values);
    }

    get(values: unknown): unknown {
      return native("statementGet", this.handle, values);
    }

    all(values: unknown): Row[] {
      const cursor = native("statementRowsSync", this.handle, values);
      const rows: Row[] = [];
      for (let full = 0; rows.length === full; full += BATCH) {
        const batch: Row[] = Array(BATCH);
        native("rowsNext", cursor, batch);
        rows.push(...batch.filter(Boolean));
      }
      return rows;
    }
  }

  class Database {
    readonly handle: object;
    readonly inMemory: boolean;
    isOpen = true;

    constructor(...args: unknown[]) {
      this.handle = native("databaseOpen", undefined, ...args);
      this.inMemory = args[0] === ":memory:";
      objects.set(this.handle, this);
    }

    get inTransaction(): boolean {
      return native("databaseInTransaction", undefined, this.handle);
    }

    exec(sql: string): void {
      native("databaseExecSync", this.handle, noteRealValues(sql));
    }

    prepare(sql: string): Statement {
      return new Statement(native("databasePrepareSync", this.handle, noteRealValues(sql)));
    }

    /** The real connection lasts until its statements have been collected, and would keep its locks. */
    close(): void {
      if (this.isOpen && this.inTransaction) native("databaseExecSync", this.handle, "ROLLBACK");
      this.isOpen = false;
      native("databaseClose", this.handle);
    }
  }

  const Guarded = guardEngine({
    Connection: Database as Class,
    statements: [Statement.prototype],
    inMemoryArguments: [],
    redirect: (copies, [name, ...rest]) => [copies.nameFor(String(name), true), ...rest],
    inMemory: (user) => user instanceof Database && user.inMemory,
    isOpen: (connection) => (connection as Database).isOpen,
    inTransaction: (connection) => (connection as Database).inTransaction,
    prepare(connection, sql) {
      const statement = (connection as Database).prepare(sql);
      native("statementSafeIntegers", statement.handle, true);
      return { all: (...values) => statement.all(values).map(withBytes) };
    },
    define() {},
  });

  for (const [name, real] of Object.entries(original))
    if (!HARMLESS.test(name)) replace(addon, name, guarded(real, requireListing));
  /** A handle that has no object comes of a function that needs a listing, and so stays under that guard. */
  const route = <T>(name: string, instead: (object: T, argument: never) => unknown): void => {
    const guardedOne = addon[name] as () => unknown;
    replace(addon, name, function (this: object, ...args: [never]): unknown {
      const object = objects.get(this) as T | undefined;
      return object ? instead(object, ...args) : Reflect.apply(guardedOne, this, args);
    });
  };
  const cursorOver = (rows: Row[]): Row[] => {
    objects.set(rows, rows);
    return rows;
  };
  replace(addon, "databaseOpen", (...args: unknown[]) => (new Guarded(...args) as Database).handle);
  route<Database>("databaseExecSync", (database, sql) => database.exec(sql));
  route<Database>("databasePrepareSync", (database, sql) => database.prepare(sql).handle);
  route<Database>("databaseClose", (database) => database.close());
  route<Statement>("statementRun", (statement, values) => statement.run(values));
  route<Statement>("statementGet", (statement, values) => statement.get(values));
  // A statement has done its work only once its rows have been read, so they are all read at once.
  route<Statement>("statementRowsSync", (statement, values) => cursorOver(statement.all(values)));
  route<Row[]>("rowsNext", (rows, batch: Row[]) => Object.assign(batch, rows.splice(0, BATCH)));
}
