// Points `node:sqlite`, `better-sqlite3` and `libsql` at the run's copies of their files, and says how each driver does what the
// watching of its statements needs.
import { syncBuiltinESMExports } from "node:module";
import { guardAddons } from "../addons.ts";
import { currentSeal } from "../owner.ts";
import { quietBuiltin, replace } from "../substitute.ts";
import { pathText } from "./access.ts";
import { Copies } from "./copies.ts";
import { sealLibsql } from "./libsql.ts";
import { backedUp, type Class, type Connection, guardEngine, within } from "./sqlite-engine.ts";

/** Calls a method that this version of the driver may lack. */
const call = <T>(self: object, name: string, ...args: unknown[]): T => Reflect.get(self, name)?.apply(self, args);

const isName = (name: unknown): name is string =>
  typeof name === "string" || name instanceof Uint8Array || name instanceof URL;

/** For the versions of Node that do not say. */
function cannotBegin(connection: Connection): boolean {
  try {
    connection.exec("BEGIN; COMMIT");
    return false;
  } catch {
    return true;
  }
}

function sealNodeSqlite(): void {
  const sqlite = quietBuiltin("node:sqlite") as { DatabaseSync: Class; StatementSync: Class } | undefined;
  if (sqlite === undefined) return;
  const { DatabaseSync, StatementSync } = sqlite;
  const sample = new DatabaseSync(":memory:");
  const store = call<object | undefined>(sample, "createTagStore");
  sample.close();
  const guarded = guardEngine({
    Connection: DatabaseSync,
    statements: [StatementSync.prototype, ...(store ? [Object.getPrototypeOf(store)] : [])],
    inMemoryArguments: [":memory:"],
    redirect: (copies, [name, ...rest]) => [
      isName(name) ? copies.nameFor(pathText(name), !Object(rest[0]).readOnly) : name,
      ...rest,
    ],
    inMemory: (user) => user instanceof DatabaseSync && Reflect.get(user, "isOpen") && call(user, "location") === null,
    isOpen: (connection) => Reflect.get(connection, "isOpen") !== false,
    inTransaction: (connection) => Reflect.get(connection, "isTransaction") ?? cannotBegin(connection),
    prepare(connection, sql) {
      const statement = call<{ all(): [] }>(connection, "prepare", sql);
      call(statement, "setReadBigInts", true);
      call(statement, "setReturnArrays", false);
      return statement;
    },
    define: (connection, { name, deterministic, call: body }) =>
      call(connection, "function", name, { deterministic, varargs: true, useBigIntArguments: true }, body),
  });
  within(DatabaseSync.prototype, "location", (seal, real, args) => {
    const copy = real(args);
    return Copies.of(seal).names.get(String(copy)) ?? copy;
  });
  within(sqlite, "backup", (seal, real, [source, name, ...rest]) =>
    real([source, isName(name) ? Copies.of(seal).nameFor(backedUp(seal, pathText(name)), true) : name, ...rest]),
  );
  replace(sqlite, "DatabaseSync", guarded);
  syncBuiltinESMExports();
}

function sealBetterSqlite(addon: { Database: Class; Statement: Class }): void {
  within(addon.Database.prototype, "backup", (seal, real, [database, attached, name, ...rest]) =>
    real([database, attached, Copies.of(seal).nameFor(backedUp(seal, String(name)), true), ...rest]),
  );
  const guarded = guardEngine({
    Connection: addon.Database,
    statements: [addon.Statement.prototype],
    inMemoryArguments: [":memory:", ":memory:", true, false, false, 0, null, null, null, null],
    redirect(copies, [name, ...rest]) {
      const [, , readonly, mustExist, , verbose, , descriptor] = rest;
      if (typeof descriptor === "number") throw new TypeError("A checked program cannot open SQLite on a descriptor.");
      // The program's logger must not hear of the statements that read its tables.
      const log = typeof verbose === "function" ? (sql: string): unknown => currentSeal() && verbose(sql) : verbose;
      return [copies.nameFor(String(name), !readonly && !mustExist), ...rest.with(5, log)];
    },
    inMemory: (user) => Reflect.get(Reflect.get(user, "database") ?? user, "memory") === true,
    isOpen: (connection) => Reflect.get(connection, "open"),
    inTransaction: (connection) => Reflect.get(connection, "inTransaction"),
    prepare: (connection, sql) => call(call(connection, "prepare", sql, {}, false, false), "safeIntegers", true),
    define: (connection, { name, deterministic, call: body }) =>
      call(connection, "function", body, name, -1, 1, deterministic, false),
  });
  replace(addon, "Database", guarded);
}

sealNodeSqlite();
guardAddons({ "better-sqlite3": sealBetterSqlite }, { libsql: sealLibsql });
