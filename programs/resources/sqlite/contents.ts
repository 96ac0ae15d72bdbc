// Reads the tables of one SQLite database through a connection, and compares two readings.
import type { SqliteConnection } from "../../../sandbox/disk/sqlite-world.ts";
import type { Change } from "../tables/session.ts";
import { type Table, tableOf, textOf } from "../tables/snapshot.ts";

interface Shape {
  /** Its CREATE statement. */
  readonly definition: string;
  readonly isVirtual: boolean;
  /** The columns of its primary key. */
  readonly key: readonly string[];
}

export interface Content extends Shape, Table {
  /** The text of each row, by that of its key. */
  readonly texts: ReadonlyMap<string, string>;
}

/** By the name of the table. */
export type Contents = ReadonlyMap<string, Content>;

const ROWID = "stopcheck rowid";
const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;
const plain = (value: unknown): unknown =>
  typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;

export function changesBetween(table: string, before: Content | undefined, after: Content | undefined): Change[] {
  if (before === after) return [];
  let [added, updated] = [0, 0];
  for (const [key, text] of after?.texts ?? []) {
    const old = before?.texts.get(key);
    if (old === undefined) added++;
    else if (old !== text) updated++;
  }
  const removed = (before?.texts.size ?? 0) + added - (after?.texts.size ?? 0);
  // A row that takes another's place, by REPLACE or with a new key, adds none.
  const replaced = Math.min(added, removed);
  const counts = { insert: added - replaced, update: updated + replaced, delete: removed - replaced };
  return Object.entries(counts).flatMap(([verb, rows]) => (rows ? { verb: verb as Change["verb"], table, rows } : []));
}

export const areEqual = (a: Contents, b: Contents): boolean =>
  a.size === b.size && [...a].every(([name, one]) => one === b.get(name) || isSame(one, b.get(name)));

const isSame = (one: Content, other: Content | undefined): other is Content =>
  one.definition === other?.definition && one.identity() === other.identity();

export class Reader {
  readonly #connection: SqliteConnection;
  readonly #schema: string;

  /** `schema` is `main`, or the name under which the database is attached. */
  constructor(connection: SqliteConnection, schema: string) {
    this.#connection = connection;
    this.#schema = schema;
  }

  /** The tables that there are now. One of `known` is read again only if its definition has changed, or it `isSuspect`. */
  all(known: Contents, isSuspect: (name: string) => boolean): Contents {
    const sql = `SELECT name, sql, rootpage FROM ${quoted(this.#schema)}.sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'`;
    const listed = this.#connection.query(sql);
    const shadows = listed.some(({ rootpage }) => !rootpage)
      ? this.#names("SELECT name FROM pragma_table_list WHERE type = 'shadow' AND schema = ?")
      : [];
    const contents = new Map<string, Content>();
    for (const row of listed) {
      const [name, definition] = [String(row.name), String(row.sql)];
      if (shadows.includes(name)) continue;
      const old = known.get(name);
      if (old?.definition === definition) contents.set(name, isSuspect(name) ? this.#again(name, old) : old);
      else contents.set(name, this.#read(name, { definition, isVirtual: !row.rootpage, key: this.#keyOf(name) }));
    }
    return contents;
  }

  /**
   * The same tables after a statement that has changed `count` rows, by SQLite's own count. Once that many are found, the
   * other tables need no reading. `sql` only decides which are read first.
   */
  after(known: Contents, sql: string, count: number): Contents {
    const lower = sql.toLowerCase();
    const place = ([name]: [string, Content]): number => lower.indexOf(name.toLowerCase()) >>> 0;
    const contents = new Map(known);
    let left = count;
    for (const [name, old] of [...known].sort((a, b) => place(a) - place(b))) {
      if (left <= 0 && !old.isVirtual) continue;
      const now = this.#again(name, old);
      contents.set(name, now);
      // SQLite does not count the rows that REPLACE removes, and those come only beside an insert or an update.
      const changes = old.isVirtual ? [] : changesBetween(name, old, now);
      for (const { verb, rows } of changes) if (verb !== "delete" || changes.length === 1) left -= rows;
    }
    return contents;
  }

  #names(sql: string, ...first: string[]): string[] {
    return this.#connection.query(sql, ...first, this.#schema).map(({ name }) => String(name));
  }

  #keyOf(table: string): string[] {
    try {
      return this.#names("SELECT name FROM pragma_table_info(?, ?) WHERE pk > 0 ORDER BY pk", table);
    } catch {
      return [];
    }
  }

  #again(name: string, old: Content): Content {
    const now = this.#read(name, old);
    const isKept =
      now.texts.size === old.texts.size && [...now.texts].every(([key, text]) => old.texts.get(key) === text);
    return isKept ? old : now;
  }

  #read(name: string, { definition, isVirtual, key }: Shape): Content {
    const [more, order] = key.length > 0 ? ["", key.map(quoted).join()] : [`, _rowid_ AS "${ROWID}"`, "_rowid_"];
    let found: Record<string, unknown>[] = [];
    try {
      found = this.#connection.query(`SELECT *${more} FROM ${quoted(this.#schema)}.${quoted(name)} ORDER BY ${order}`);
    } catch (error) {
      // Its module may not be loaded yet.
      if (!isVirtual) throw error;
    }
    const texts = new Map<string, string>();
    const rows = found.map(({ [ROWID]: rowid, ...row }) => {
      for (const column in row) row[column] = plain(row[column]);
      let id = key.length > 0 ? textOf(key.map((column) => row[column])) : String(rowid);
      // A primary key may be NULL in several rows.
      if (texts.has(id)) id += texts.size;
      texts.set(id, textOf(row));
      return row;
    });
    return { definition, isVirtual, key, texts, ...tableOf(() => rows, [...texts.values()].join()) };
  }
}
