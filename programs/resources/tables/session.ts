// One connection to a database, as the ledger and the story have it. An engine says what it has observed:
//
//   const statement = session.send(sql, parameters);   when the program sends it
//   session.ran(statement, changes);                   when the engine has run it, or `failed`
//   session.begin();                                   if a transaction is open after it
//   session.commit();  or  session.rollback();         if none is: also after a statement that was its own transaction
import type { Gist } from "../../../checker/scene.ts";
import type { Port } from "../port.ts";
import { textOf } from "./snapshot.ts";

/** What a statement has done to one table, through triggers and cascades too. */
export interface Change {
  readonly verb: "insert" | "update" | "delete";
  readonly table: string;
  readonly rows: number;
}

export interface Statement {
  readonly sql: string;
  /** Equal for the same statement with the same parameters, in the same run. */
  readonly key: () => string;
  readonly beforeCancel: boolean;
}

interface Effect {
  readonly call: string;
  /** Set for an insert, which alone can be a duplicate. */
  readonly key: string | undefined;
  readonly statement: Statement;
  readonly change: Change;
}

const LITERAL =
  /"(?:[^"]|"")*"|--.*|\/\*[\s\S]*?\*\/|\b[Ee]'(?:[^'\\]|\\[\s\S]|'')*'|'(?:[^']|'')*'|(\$\w*\$)[\s\S]*?\1|\b\d{4,}\b/g;
const MAX_TOLD = 120;

/** A statement on one short line, without its comments, strings and long numbers. */
export function sqlText(sql: string): string {
  const masked = sql.replace(LITERAL, (text) => (text.startsWith('"') ? text : /^[-/]/.test(text) ? " " : "?"));
  const line = masked.replace(/\s+/g, " ").replace(/^ |[ ;]+$/g, "");
  return line.length > MAX_TOLD ? `${line.slice(0, MAX_TOLD - 1)}…` : line;
}

const changeText = ({ verb, table, rows }: Change): string =>
  `${verb}s ${rows} row${rows === 1 ? "" : "s"} ${{ insert: "into", update: "of", delete: "from" }[verb]} ${table}`;

/** The lane of a story in which statements run. */
export const DATABASE = "database";

export class Session {
  readonly #port: Port;
  readonly #isRecord: (table: string) => boolean;
  /** How often each insert has been committed to the database. */
  readonly #inserts: Map<string, number>;
  #uncommitted: readonly Effect[] = [];
  #transaction: object | undefined;

  constructor(port: Port, isRecord: (table: string) => boolean, inserts: Map<string, number>) {
    this.#port = port;
    this.#isRecord = isRecord;
    this.#inserts = inserts;
  }

  /** `parameters` is plain data, which may have bytes and bigints. */
  send(sql: string, parameters: unknown): Statement {
    const { run } = this.#port;
    return { sql, key: () => textOf([run, sql, parameters]), beforeCancel: !this.#port.process.cancel.isInLedger };
  }

  /** Each change outside `records.tables` is a dispatch, as of when the statement was sent. */
  ran(statement: Statement, changes: readonly Change[]): void {
    const port = this.#port;
    const made = changes.filter(({ rows }) => rows > 0);
    const dispatched = made.filter(({ table }) => !this.#isRecord(table));
    const [first, brief] = [dispatched[0], made.map(changeText).join(" and ")];
    const attempt = first && ({ subject: `${first.verb} ${first.table}`, role: "attempt" } as const);
    this.#tell(statement, brief && `, which ${brief}`, brief ? { brief, ...attempt } : {});
    for (const change of dispatched) {
      const { verb, table } = change;
      const call = `${verb} ${table}`;
      const early = statement.beforeCancel && port.process.cancel.isInLedger && { beforeCancel: true };
      port.record({ type: "dispatch", call, kind: "table", statusless: true, hasEffect: true, ...early });
      const key = verb === "insert" ? `${table} ${statement.key()}` : undefined;
      this.#uncommitted = [...this.#uncommitted, { call, key, statement, change }];
    }
  }

  /** `code` is the engine's name for the error. Its message may quote values. */
  failed(statement: Statement, code: string): void {
    this.#tell(statement, `, which fails with ${code}`);
  }

  /** A transaction is open, and a leak if it stays so. It may be called again meanwhile. */
  begin(): void {
    if (this.#transaction) return;
    const transaction = {};
    this.#transaction = transaction;
    this.#port.process.leaks.watch(
      { kind: "transaction", text: "an open transaction" },
      () => this.#transaction === transaction,
    );
  }

  /** Returns a function that forgets the changes which come after this call, for `ROLLBACK TO`. */
  savepoint(): () => void {
    const kept = this.#uncommitted;
    return () => {
      this.#uncommitted = kept;
    };
  }

  /** The changes since the last commit or rollback take effect. Show the new rows too, with `Database.show`. */
  commit(): void {
    this.commitOnly(() => true);
    this.#transaction = undefined;
  }

  /** The same for some of them, for an engine that observes which stand. It does not end the transaction. */
  commitOnly(stands: (statement: Statement, change: Change) => boolean): void {
    const standing = this.#uncommitted.filter(({ statement, change }) => stands(statement, change));
    for (const { call, key } of standing) {
      const times = key === undefined ? 1 : (this.#inserts.get(key) ?? 0) + 1;
      if (key !== undefined) this.#inserts.set(key, times);
      this.#port.commit(call, times);
    }
    this.#uncommitted = this.#uncommitted.filter((effect) => !standing.includes(effect));
  }

  /** Also for a connection that is closed, or lost in a crash. */
  rollback(): void {
    if (this.#transaction) this.#port.tell("rolls the transaction back", DATABASE);
    [this.#uncommitted, this.#transaction] = [[], undefined];
  }

  #tell({ sql }: Statement, outcome: string, gist?: Gist): void {
    if (!this.#port.narrated) return;
    const text = this.#port.withoutValues(sqlText(sql));
    const brief = `runs \`${text.replace(/(?<=^.{32}).{2,}/, "…")}\`${outcome}`;
    this.#port.tell(`runs \`${text}\`${outcome}`, DATABASE, { brief, ...gist });
  }
}
