// What the drivers of SQLite have in common: each statement of a run is shown to a watcher, and a connection to a real
// file, which was opened outside the run, is refused.
import { lazily } from "../../checker/support/lazy.ts";
import { memo } from "../../checker/support/memo.ts";
import { requireListed } from "../addons.ts";
import { asHost, currentSeal, type Seal } from "../owner.ts";
import { replace, type Substitute, substituteSealed } from "../substitute.ts";
import { Copies } from "./copies.ts";
import { Refusal } from "./errors.ts";
import { firstWord, statementsIn, withFilesMapped } from "./sql.ts";
import { type SqlFunction, sqlFunctions } from "./sql-functions.ts";
import type { SqliteConnection, SqliteWatcher } from "./sqlite-world.ts";

export interface Connection {
  exec(sql: string): unknown;
  close(): unknown;
}
export type Class = { new (...args: unknown[]): Connection; readonly prototype: object };

export interface Engine {
  readonly Connection: Class;
  /** The prototypes of statements, and of stores of statements. */
  readonly statements: readonly object[];
  /** The arguments that open a database in memory. */
  readonly inMemoryArguments: readonly unknown[];
  /** Gives the arguments that open the run's copy. */
  redirect(copies: Copies, args: unknown[]): unknown[];
  /** Whether a connection, or a statement whose connection is not known, has no file. */
  inMemory(user: object): boolean;
  isOpen(connection: Connection): boolean;
  inTransaction(connection: Connection): boolean;
  /** The statement gives integers as bigints. */
  prepare(connection: Connection, sql: string): { all(...values: unknown[]): Record<string, unknown>[] };
  define(connection: Connection, sqlFunction: SqlFunction): void;
}

const copiesOf = new WeakMap<object, Copies>();
/** For a statement or a store of statements. `bound` are the parameters that it was given ahead of its runs. */
const prepared = new WeakMap<object, { readonly connection: Connection; readonly sql?: string; bound?: unknown[] }>();
/** Those of one life of a program. */
const watchersOf = new WeakMap<Copies, Map<Connection, SqliteWatcher>>();

/** `substituteSealed`, for an `instead` that may throw a `Refusal`. */
export function within(target: object, name: string, instead: Substitute<Seal>): void {
  substituteSealed(target, name, (seal, ...call) => {
    try {
      return instead(seal, ...call);
    } catch (error) {
      if (error instanceof Refusal) seal.owner.refuse(error.message, error.advice);
      throw error;
    }
  });
}

/** A connection may be closed, or its file may be no database. The program hears of that from its own calls. */
function quietly(action: () => unknown): void {
  try {
    asHost(action);
  } catch {}
}

/** A backup is a write of its file. Returns the name. */
export function backedUp({ owner, loading }: Seal, name: string): string {
  const write = loading ? undefined : owner.intercepts.disk.begin({ verb: "write", paths: [name] });
  write?.dispatch();
  write?.commit(1);
  return name;
}

function queries(engine: Engine, connection: Connection): SqliteConnection["query"] {
  const statements = new Map<string, ReturnType<Engine["prepare"]>>();
  return (sql, ...values) => asHost(() => memo(statements, sql, () => engine.prepare(connection, sql)).all(...values));
}

/** A statement that gives rows one by one has done its work once it has ended. */
function untilEnd(iterator: Iterator<unknown>, run: (action: () => unknown) => unknown): Iterator<unknown> {
  const proceed = (method: "next" | "return") => (): unknown => {
    let result: IteratorResult<unknown> | undefined;
    try {
      result = iterator[method]?.();
    } catch (error) {
      run(() => {
        throw error;
      });
    }
    return result?.done ? run(() => result) : result;
  };
  const members = { next: proceed("next"), return: proceed("return"), [Symbol.iterator]: () => wrapper };
  const wrapper = Object.setPrototypeOf(members, iterator);
  return wrapper;
}

/** Returns the class that is to take the place of the engine's. */
export function guardEngine(engine: Engine): Class {
  const { Connection: Real, statements } = engine;
  const connections = Real.prototype;
  const plain = lazily(() => queries(engine, new Real(...engine.inMemoryArguments)));
  const functions = sqlFunctions(
    (name, values) => plain()(`SELECT ${name}(${values.map(() => "?")}) AS value`, ...values)[0]?.value,
  );
  // Two connections of one thread would wait for each other in vain.
  const neverWait = (connection: Connection): void => quietly(() => connection.exec("PRAGMA busy_timeout = 0"));

  /** Undefined while a package loads, which is no part of the run. */
  const watcherOf = (seal: Seal, connection: Connection): SqliteWatcher | undefined => {
    if (seal.loading || seal.owner.closed || !engine.isOpen(connection)) return undefined;
    const [copies, { main }] = [Copies.of(seal), seal.owner];
    return memo(
      memo(watchersOf, copies, () => new Map()),
      connection,
      () => {
        neverWait(connection);
        // The copy need not survive a loss of power.
        quietly(() => connection.exec("PRAGMA synchronous = OFF"));
        for (const each of functions) quietly(() => engine.define(connection, each));
        return seal.owner.intercepts.sqlite.watch({
          isLasting: copiesOf.get(connection) !== copies,
          query: queries(engine, connection),
          inTransaction: () => asHost(() => engine.inTransaction(connection)),
          pathOf: (file) => copies.names.get(file),
          isOrphaned: () => main?.alive === false,
          close: () => quietly(() => connection.close()),
        });
      },
    );
  };

  const requireOwn = (seal: Seal, user: unknown): Connection => {
    const connection: Connection = prepared.get(Object(user))?.connection ?? Object(user);
    if (copiesOf.get(connection) === Copies.of(seal) || engine.inMemory(connection)) return connection;
    throw new Refusal(
      "used a SQLite file that was opened outside this run",
      "Open it within the program's function, or load its module with world.import.",
    );
  };
  const mapped = (seal: Seal, sql: unknown): unknown =>
    typeof sql === "string" ? withFilesMapped(sql, (name) => Copies.of(seal).nameFor(name, true)) : sql;
  const run = (seal: Seal, connection: Connection, sql: string, values: unknown, action: () => unknown): unknown => {
    const watcher = watcherOf(seal, connection);
    const result = watcher ? watcher.run(sql, values, action) : action();
    const word = firstWord(sql);
    if (word === "PRAGMA") neverWait(connection);
    if (word === "VACUUM") withFilesMapped(sql, (name) => backedUp(seal, name));
    return result;
  };

  within(connections, "exec", (seal, real, [sql, ...rest], self) => {
    const connection = requireOwn(seal, self);
    const parts = typeof sql === "string" ? statementsIn(sql) : [];
    if (parts.length === 0) return real();
    return parts.map((part) => run(seal, connection, part, [], () => real([mapped(seal, part), ...rest]))).at(-1);
  });
  within(connections, "prepare", (seal, real, [sql, ...rest], self) => {
    const connection = requireOwn(seal, self);
    const statement = real([mapped(seal, sql), ...rest]);
    // A pragma may act as it is prepared.
    if (firstWord(String(sql)) === "PRAGMA") neverWait(connection);
    return statement;
  });
  for (const name of ["prepare", "createTagStore"]) {
    const make = Reflect.get(connections, name);
    const apply = (_: unknown, connection: Connection, args: unknown[]): object => {
      const made: object = Reflect.apply(make, connection, args);
      prepared.set(made, { connection, ...(name === "prepare" && { sql: String(args[0]) }) });
      return made;
    };
    if (make) replace(connections, name, new Proxy(make, { apply }));
  }
  for (const target of statements) {
    within(target, "bind", (_, real, args, self) => {
      const result = real();
      Object.assign(prepared.get(Object(self)) ?? {}, { bound: args });
      return result;
    });
    for (const name of ["run", "get", "all", "iterate"]) {
      within(target, name, (seal, real, args, self) => {
        const [connection, known] = [requireOwn(seal, self), prepared.get(Object(self))];
        if (known === undefined) return real();
        const sql = known.sql ?? Array.from(Object(args[0])).join("?");
        // A tagged template cannot be given other text.
        if (known.sql === undefined) mapped(seal, sql.replace(/['"]/g, " "));
        const watched = (action: () => unknown): unknown => run(seal, connection, sql, known.bound ?? args, action);
        return name === "iterate" ? untilEnd(real() as Iterator<unknown>, watched) : watched(real);
      });
    }
  }
  within(connections, "applyChangeset", (seal, real, args, self) =>
    run(seal, requireOwn(seal, self), "a changeset", args[0], real),
  );
  for (const name of ["open", "deserialize"]) {
    within(connections, name, (seal, real, _, self) => {
      const [connection, result] = [requireOwn(seal, self), real()];
      watcherOf(seal, connection)?.reload();
      return result;
    });
  }
  for (const name of ["close", Symbol.dispose as never]) {
    within(connections, name, (seal, real, _, self) => {
      const watchers = watchersOf.get(Copies.of(seal));
      const watcher = watchers?.get(self as Connection);
      watcher?.settle();
      const result = real();
      watcher?.closed();
      watchers?.delete(self as Connection);
      return result;
    });
  }
  within(connections, "backup", (seal, real, _, self) => requireOwn(seal, self) && real());
  within(connections, "loadExtension", (seal, real, args) => {
    requireListed(seal, String(args[0]));
    return real(args);
  });

  const proxy: Class = new Proxy(Real, {
    construct(_, args, subclass): Connection {
      const seal = currentSeal();
      const given = seal ? engine.redirect(Copies.of(seal), args) : args;
      const connection: Connection = Reflect.construct(Real, given, subclass === proxy ? Real : subclass);
      if (seal === undefined) return connection;
      copiesOf.set(connection, Copies.of(seal));
      if (given[0] !== args[0]) Copies.of(seal).closers.push(() => quietly(() => connection.close()));
      if (seal.loading) neverWait(connection);
      watcherOf(seal, connection);
      return connection;
    },
  });
  replace(connections, "constructor", proxy);
  return proxy;
}
