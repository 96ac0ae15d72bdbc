// The engine's own session: it builds the database, puts its rows back, and reads what is committed.
import { createHash } from "node:crypto";
import pg from "pg";
import { type Backend, rowsIn, type Server, SqlError } from "./backend.ts";
import { AFTER_SETUP, instruments } from "./instruments.ts";
import { changeKey, type Script, SetupError, type TableRows } from "./operations.ts";
import { statementsOf, withClockCalls } from "./sql.ts";
import { columnsOf, message, typeOf } from "./wire.ts";

const OLDEST = 13;
const LOCKED = "55P03";
const ROLES = "select count(*) from pg_roles";
/** Tables are truncated thousands of times, which leaves dead rows in the catalogs. */
const VACUUM_EVERY = 100;

const SETTINGS = [
  "session authorization postgres",
  "stopcheck.host = on",
  "session_replication_role = replica",
  "search_path = public",
  "timezone = 'UTC'",
  "datestyle = 'ISO, MDY'",
  "statement_timeout = 0",
];

async function runScript(backend: Backend, { name, text }: Script, beforeEach: () => void): Promise<void> {
  let last: Buffer | undefined;
  for (const { sql, start, data } of statementsOf(text)) {
    const sent = withClockCalls(sql);
    const copy = [message("d", Buffer.from(data ?? "")), message("c")];
    beforeEach();
    try {
      last = (await backend.query(sent, ...(data === undefined ? [] : copy))).at(-1);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      const { M, D, H, P = "1" } = error.fields;
      const line = (text.slice(0, start) + [...sent].slice(0, Number(P) - 1).join("")).split("\n").length;
      const reason = [M, D, H].flatMap((part) => part?.replace(/\.?$/, ".") ?? []).join(" ");
      throw new SetupError(`postgres.setup fails at ${name}:${line}: ${reason}`);
    }
  }
  if (last && last.toString("latin1", 5) !== "I")
    throw new SetupError(`postgres.setup fails at the end of ${name}: it leaves a transaction open.`);
}

export class Host {
  version = "";
  readonly #backend: Backend;
  readonly #prefix: string;
  readonly #isShared: boolean;
  /** By the table's name. */
  #queries = new Map<string, string>();
  #roles: unknown;
  #restores = 0;

  private constructor(backend: Backend, isShared: boolean) {
    this.#backend = backend;
    this.#isShared = isShared;
    this.#prefix = isShared
      ? `set transaction read write; ${SETTINGS.map((each) => `set local ${each};`).join("")}`
      : "";
  }

  /** Makes the database afresh. `date` is that of the scripts. */
  static async build(server: Server, setup: readonly Script[], date: string): Promise<Host> {
    await server.recreate();
    const backend = await server.connect();
    const host = new Host(backend, server.isShared);
    host.version = String(rowsIn(await backend.query("show server_version"))[0]).split(" ")[0] ?? "";
    if (Number.parseInt(host.version, 10) < OLDEST)
      throw new Error(`stopcheck cannot use Postgres ${host.version}. Install Postgres ${OLDEST} or later.`);
    const [[schema] = []] = rowsIn(await backend.query("select to_regnamespace('stopcheck')"));
    if (schema === null) await backend.query(instruments(server.clockFile));
    let count = 0;
    for (const script of setup) {
      await backend.query("set session authorization postgres; set stopcheck.host = on; set timezone = 'UTC'");
      await runScript(backend, script, () => server.setClock(`${--count} ${date} ${date}`));
      await host.discard();
    }
    await backend.query(AFTER_SETUP);
    if (!server.isShared) await backend.query(SETTINGS.map((each) => `set ${each}`).join(";"));
    return host;
  }

  /** Leaves nothing of the sessions that have used a shared backend. */
  async discard(): Promise<void> {
    await this.#backend.query("set session authorization postgres");
    await this.#backend.query("discard all");
  }

  /** Keeps the rows as they are now, for `restore`. */
  async save(): Promise<void> {
    this.#roles = String(await this.#rows(`select from stopcheck.save(), stopcheck.restore(null); ${ROLES}`));
  }

  /** `changed` has the IDs of tables. Returns false if that is not enough, because a role has been made or dropped. */
  async restore(changed: ReadonlySet<string> | undefined): Promise<boolean> {
    if (++this.#restores % VACUUM_EVERY === 0)
      await this.#backend.query("vacuum pg_class, pg_index, pg_type, pg_attribute, stopcheck.changes");
    const list = changed ? `'{${[...changed]}}'` : "null";
    return this.#roles === String(await this.#rows(`select from stopcheck.restore(${list}); ${ROLES}`));
  }

  /** The changes that have been committed since the last call, each with its table. */
  async committed(): Promise<Map<string, string>> {
    const rows = await this.#rows(
      "with gone as (delete from stopcheck.changes returning *) select distinct * from gone",
    );
    return new Map(rows.map(([number, verb, table]) => [changeKey(`${number}`, { verb, table } as never), `${table}`]));
  }

  /** The processes that a backend waits for. */
  async blockers(pid: number): Promise<number[]> {
    const sql = `select distinct unnest(pg_blocking_pids(${pid}) || pg_safe_snapshot_blocking_pids(${pid}))`;
    return (await this.#rows(sql)).map(Number);
  }

  /** Call it again once the schema has changed. */
  async names(): Promise<string[]> {
    this.#queries = new Map((await this.#rows("select * from stopcheck.queries")) as [string, string][]);
    return [...this.#queries.keys()];
  }

  /** The committed rows, as `pg` gives them. Undefined while a session's lock keeps even readers out. */
  async read(name: string): Promise<TableRows | undefined> {
    if (!this.#queries.has(name)) await this.names();
    const limit = this.#isShared ? "" : "set local lock_timeout = 1;";
    let answer: Buffer[];
    try {
      answer = await this.#backend.query(`${this.#prefix}${limit}${this.#queries.get(name) ?? "select where false"}`);
    } catch (error) {
      if (error instanceof SqlError && error.fields.C === LOCKED) return undefined;
      throw error;
    }
    const columns = columnsOf(answer.find((each) => typeOf(each) === "T") as Buffer);
    const parsers = columns.map(({ type }) => pg.types.getTypeParser(type, "text"));
    const texts = rowsIn(answer);
    const rows = texts.map((values) =>
      Object.fromEntries(values.map((value, at) => [columns[at]?.name, value === null ? null : parsers[at]?.(value)])),
    );
    const text = JSON.stringify([columns.map((column) => column.name), texts]);
    return { rows, hash: createHash("sha256").update(text).digest("base64"), bytes: text.length };
  }

  async #rows(sql: string): Promise<(string | null)[][]> {
    return rowsIn(await this.#backend.query(this.#prefix + sql));
  }
}
