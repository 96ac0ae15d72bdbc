// Follows one connection to SQLite. Its statements are synchronous, so each runs and commits within the step under way.
import { bound, doubt, guess } from "../../../checker/caveat.ts";
import { messageOf } from "../../../checker/support/errors.ts";
import { firstWord } from "../../../sandbox/disk/sql.ts";
import type { SqliteConnection, SqliteWatcher } from "../../../sandbox/disk/sqlite-world.ts";
import { SET_UP } from "../../process/set-up.ts";
import type { Port } from "../port.ts";
import type { Schema } from "./schema.ts";

const NO_WAITING = bound("sqlite-busy", "a SQLite statement that meets a lock fails at once");
const LASTING = guess(
  "lasting-database",
  "The program changes a SQLite database in memory that was opened outside the run, so each run starts with the rows of the last. Open it within the program's function, or load its module with world.import.",
);
const DEFINING = ["CREATE", "ALTER", "DROP"];
/** These change no row, but they may change the list of databases or the IDs of rows. */
const RELOADING = ["ATTACH", "DETACH", "VACUUM"];

export interface Surroundings {
  readonly port: Port;
  /** `file` is empty for a database in memory. */
  open(schema: string, file: string): Schema;
  /** Brings every connection up to date. */
  settle(): void;
}

export class Watcher implements SqliteWatcher {
  readonly #connection: SqliteConnection;
  readonly #around: Surroundings;
  /** By name, with `main` first. */
  readonly #schemas = new Map<string, Schema>();
  /** SQLite's count of the rows that the connection has changed. */
  #total = 0;
  /** Whether it has run statements that nothing has looked at. Set-up may run thousands, and they stay out of the ledger. */
  #isBehind = false;
  #isRunning = false;
  #isClosed = false;

  constructor(connection: SqliteConnection, around: Surroundings) {
    this.#connection = connection;
    this.#around = around;
    try {
      this.#total = this.#readTotal();
      this.#attach();
    } catch {
      // A table may need a function that the program has yet to define.
      this.#isBehind = true;
    }
  }

  run<T>(sql: string, parameters: unknown, action: () => T): T {
    const { port } = this.#around;
    // What a statement does within another's function counts as the other's.
    if (this.#isRunning || this.#isClosed || port.process.closed) return action();
    if (port.run === SET_UP) {
      this.#isBehind = true;
      return action();
    }
    this.#around.settle();
    let failure: string | undefined;
    this.#isRunning = true;
    try {
      return action();
    } catch (error) {
      const { errstr, errcode, code, name } = Object(error);
      failure = errstr ? `"${errstr}"` : String(code ?? name);
      if (errcode % 256 === 5 || failure.startsWith("SQLITE_BUSY")) port.caveat(NO_WAITING);
      throw error;
    } finally {
      this.#isRunning = false;
      this.#observing(() => this.#ran(sql, parameters, failure));
    }
  }

  reload(): void {
    this.#isBehind = false;
    this.#observing(() => {
      this.#count();
      this.#attach();
      for (const schema of this.#schemas.values()) schema.reload();
      this.#end();
    });
  }

  /** Catches up with set-up, and closes the connection of a main program that has exited. */
  settle(): void {
    if (this.#isClosed) return;
    if (this.#isBehind) this.reload();
    if (!this.#connection.isOrphaned()) return;
    this.#connection.close();
    this.closed();
  }

  closed(): void {
    this.#isClosed = true;
    for (const schema of this.#schemas.values()) schema.close();
    this.#schemas.clear();
  }

  #ran(sql: string, parameters: unknown, failure: string | undefined): void {
    const word = firstWord(sql);
    const failed = failure !== undefined;
    const outcome = { sql, count: this.#count(), failed, defines: DEFINING.includes(word) };
    for (const [name, schema] of this.#schemas) {
      const changes = word === "SELECT" && outcome.count === 0 && !failed ? [] : schema.changesOf(outcome);
      const statement = schema.session.send(sql, parameters);
      if (changes.length > 0 || (name === "main" && !failed)) schema.session.ran(statement, changes);
      if (name === "main" && failed) schema.session.failed(statement, failure);
    }
    if (RELOADING.includes(word) && !failed) this.reload();
    else this.#end();
  }

  #end(): void {
    if (this.#connection.inTransaction()) this.#schemas.get("main")?.session.begin();
    else for (const schema of this.#schemas.values()) schema.commit();
  }

  #count(): number {
    const before = this.#total;
    this.#total = this.#readTotal();
    if (this.#total > before && this.#connection.isLasting) this.#around.port.caveat(LASTING);
    return this.#total - before;
  }

  #readTotal(): number {
    return Number(this.#connection.query("SELECT total_changes() AS total")[0]?.total);
  }

  #attach(): void {
    const listed = this.#connection.query("PRAGMA database_list").filter(({ name }) => name !== "temp");
    const files = new Map(listed.map(({ name, file }) => [String(name), String(file)]));
    for (const [name, schema] of this.#schemas) if (!files.has(name) && this.#schemas.delete(name)) schema.close();
    for (const [name, file] of files)
      if (!this.#schemas.has(name)) this.#schemas.set(name, this.#around.open(name, file));
  }

  #observing(action: () => void): void {
    try {
      action();
    } catch (error) {
      const text = `The tables of a SQLite database could not be read (${messageOf(error)}), so a change to them may have been missed.`;
      this.#around.port.caveat(doubt("sqlite-unread", text, { rank: 1 }));
    }
  }
}
