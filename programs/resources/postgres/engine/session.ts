// One connection of a program, on a backend of the real engine.
import { createHash } from "node:crypto";
import type { Change } from "../../tables/session.ts";
import { type Backend, isReady, rowsIn } from "./backend.ts";
import { NOTICE, ROLE } from "./instruments.ts";
import { type Answer, INTERRUPTIONS, type Interruption } from "./operations.ts";
import { literal, withClockCalls } from "./sql.ts";
import { errorMessage, FLUSH, fieldsOf, int32, message, SYNC, split, strings, typeOf } from "./wire.ts";

/** Is answered with `CloseComplete`, which shows where the answer to a `Flush` ends. */
const MARKER = message("C", "Pstopcheck");
/** Fails, so that a transaction which is waiting for its `Sync` does not commit. */
const ABORT = Buffer.concat([message("E", "stopcheck", int32(0)), SYNC]);

const NOT_SETTINGS = /^(user|database|options|replication|client_encoding|idle_.*|transaction_timeout)$/;
const LIMITS = ["lock_timeout", "statement_timeout"] as const;
const LONGEST = "24d";
const LASTING = /^(SET|LISTEN|PREPARE|DECLARE CURSOR)$/;

/** The notices of the instruments among these messages. */
export const noticesIn = (messages: readonly Buffer[]): string[][] =>
  messages.filter(isOurs).map((notice) => JSON.parse(fieldsOf(notice).M ?? ""));

const isOurs = (received: Buffer): boolean => typeOf(received) === "N" && received.includes(`\0C${NOTICE}\0`);

/** A notification names the sender's process, which differs from run to run. */
export const forClient = (received: Buffer): Buffer =>
  typeOf(received) === "A" ? message("A", int32(1), received.subarray(9)) : received;

/** The SQL that gives a backend the role and the settings of a start-up message. A role that `setup` did not make is ours. */
export function greeting(parameters: Readonly<Record<string, string>>): string {
  const options = [...(parameters.options ?? "").matchAll(/(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)/g)].map(
    ([, name = "", value = ""]) => [name.replaceAll("-", "_"), value.replace(/\\(.)/g, "$1")] as const,
  );
  const role = `select rolname from pg_roles where oid >= 16384 and not rolsuper and rolname = ${literal(parameters.user ?? "")}`;
  const settings = [...options, ...Object.entries(parameters)].filter(([name]) => !NOT_SETTINGS.test(name));
  // A pooler or a proxy may take parameters that Postgres does not know.
  const calls = settings.map(([name, value]) => {
    const isKnown = name.includes(".") ? "true" : `current_setting(${literal(name)}, true) is not null`;
    return `case when ${isKnown} then set_config(${literal(name)}, ${literal(value)}, false) end, `;
  });
  return `select ${calls.join("")}set_config('session_authorization', coalesce((${role}), '${ROLE}'), false)`;
}

function changesIn(notices: readonly string[][]): Change[] {
  const changes = new Map<string, Change>();
  for (const [kind, verb, table = "", , rows] of notices) {
    const key = `${verb} ${table}`;
    if (kind === "change")
      changes.set(key, { verb: verb as Change["verb"], table, rows: (changes.get(key)?.rows ?? 0) + Number(rows) });
  }
  return [...changes.values()];
}

export interface Finished {
  readonly answer: Answer;
  readonly notices: readonly string[][];
  readonly tags: readonly string[];
  readonly fingerprint: string;
}

export class Session {
  readonly backend: Backend;
  readonly greeting: string;
  /** The statement that has been sent and not answered. */
  running: { readonly statement: number; readonly received: Promise<Buffer[]>; readonly batch: string } | undefined;
  /** What `now()` gives in the transaction under way, once that has been read. */
  time: string | undefined;
  limit: Interruption | undefined;
  listens = false;
  /** Whether it has settings or locks of its own, or the like. Locks are looked for only on a shared backend. */
  keepsState = false;
  /** Whether it has made changes of which the log has yet to say if they stand. */
  hasChanges = false;
  /** Prepared statements get this before their names, where sessions share a backend. */
  readonly #prefix: string | undefined;
  #status = "I";
  /** Whether the backend's last word was `ReadyForQuery`. */
  #isSynced = true;
  /** After an error, the backend ignores all up to the next `Sync`. */
  #isSkipping = false;
  #hasLocks = false;
  #hasTimeouts = false;

  constructor(backend: Backend, parameters: Readonly<Record<string, string>>, prefix: string | undefined) {
    this.backend = backend;
    this.greeting = greeting(parameters);
    this.#prefix = prefix;
  }

  get isIdle(): boolean {
    return this.#status === "I" && this.#isSynced && !this.running;
  }

  get holdsBackend(): boolean {
    return !this.isIdle || this.keepsState || this.#hasLocks;
  }

  async greet(): Promise<void> {
    await this.backend.query(this.greeting).catch((error) => {
      throw new Error(`Postgres refuses a setting with which the program connects: ${error.message}.`);
    });
    await this.#inspect(this.greeting);
  }

  send(batch: string, statement: number): void {
    const messages = split(Buffer.from(batch, "latin1")).messages.flatMap((each) => this.#translate(each));
    this.running = { statement, batch, received: this.#exchange(messages) };
    this.running.received.catch(() => {});
  }

  /** Call it once `running` has been answered. With a `reason`, the engine has cancelled the statement in its name. */
  async finish(reason?: Interruption): Promise<Finished> {
    const { statement, batch, received } = this.running as NonNullable<Session["running"]>;
    const messages = await received;
    this.running = undefined;
    const notices = noticesIn(messages);
    const passed = messages
      .filter((each) => !isOurs(each))
      .map((each) => (reason && typeOf(each) === "E" ? errorMessage(INTERRUPTIONS[reason]) : forClient(each)));
    const tags = passed.filter((each) => typeOf(each) === "C").map((each) => strings(each, 1).texts[0] ?? "");
    const failure = passed.find((each) => typeOf(each) === "E");
    const error = failure && fieldsOf(failure).C;
    const changes = changesIn(notices);
    this.hasChanges ||= changes.some(({ rows }) => rows !== 0);
    this.listens ||= tags.includes("LISTEN");
    this.keepsState ||= lasts(tags) && this.isIdle;
    if (this.isIdle) this.time = undefined;
    await this.#inspect(batch);
    const answer = {
      ...{ statement, changes, error },
      bytes: Buffer.concat(passed).toString("latin1"),
      inTransaction: !this.isIdle,
      rolledBack: error !== undefined || tags.at(-1) === "ROLLBACK",
    };
    const rows = notices.filter(([kind]) => kind === "change").map((notice) => notice.at(-1));
    return { answer, notices, tags, fingerprint: createHash("sha1").update(`${error} ${rows}`).digest("base64") };
  }

  /** Rolls back what is open. Returns false if that took ending the backend. */
  async close(): Promise<boolean> {
    const { backend } = this;
    if (this.#prefix === undefined && (this.running || !this.#isSynced)) {
      const ended = backend.exchange(Buffer.alloc(0));
      try {
        for (const signal of ["SIGTERM", "SIGCONT"]) process.kill(backend.pid, signal);
      } catch {
        // One that was not being held may be gone already.
      }
      await ended;
      return false;
    }
    if (!this.#isSynced) await backend.exchange(ABORT, isReady);
    if (!this.isIdle) await backend.query("rollback");
    if (this.#prefix === undefined) await backend.query("discard all");
    else if (this.holdsBackend) await backend.query("close all; unlisten *; select pg_advisory_unlock_all()");
    return true;
  }

  /** Asks for what a batch may have changed, and cannot be asked once a statement waits. Its words only say when to ask. */
  async #inspect(batch: string): Promise<void> {
    if (!this.#isSynced || this.#status === "E") return;
    if (this.#prefix === undefined && (this.#hasTimeouts || /_timeout/i.test(batch))) await this.#disarmTimeouts();
    if (this.#prefix !== undefined && this.isIdle)
      this.#hasLocks = rowsIn(await this.backend.query("select from pg_locks where locktype = 'advisory'")).length > 0;
  }

  /** Real time must decide nothing, so each timeout that is set becomes the longest. The run says when one is reached. */
  async #disarmTimeouts(): Promise<void> {
    const names = [...LIMITS, "idle_in_transaction_session_timeout"];
    const values = rowsIn(await this.backend.query(names.map((name) => `show ${name};`).join(""))).flat();
    const armed = names.filter((_, index) => values[index] !== "0" && values[index] !== LONGEST);
    const scope = this.#status === "I" ? "" : "local";
    if (armed.length > 0)
      await this.backend.query(armed.map((name) => `set ${scope} ${name} = '${LONGEST}';`).join(""));
    this.#hasTimeouts = values.some((value) => value !== "0");
    this.limit = LIMITS.find((_, index) => values[index] !== "0");
  }

  #translate(sent: Buffer): Buffer[] {
    const type = typeOf(sent);
    const named = (name = ""): string => (this.#prefix ?? "") + name;
    if (type === "Q") return [message("Q", withClockCalls(strings(sent, 1).texts[0] ?? ""))];
    const { texts, rest } = strings(sent, type === "P" || type === "B" ? 2 : 1);
    const [first = "", second = ""] = texts;
    if (type === "B") return [message("B", first, named(second), rest)];
    if ((type === "D" || type === "C") && first.startsWith("S")) return [message(type, `S${named(first.slice(1))}`)];
    if (type !== "P") return [sent];
    const parse = message("P", named(first), withClockCalls(second), rest);
    // The unnamed statement has a name now, so the one before it has to be closed.
    return this.#prefix !== undefined && first === "" ? [message("C", `S${named()}`), parse] : [parse];
  }

  async #exchange(messages: readonly Buffer[]): Promise<Buffer[]> {
    const types = messages.map(typeOf).join("");
    const endsInFlush = types.endsWith("H");
    if (endsInFlush && this.#isSkipping) return [];
    // A batch that only prepares a statement need not keep a shared backend from other sessions.
    const addsSync = endsInFlush && this.#prefix !== undefined && this.#isSynced && !/[BE]/.test(types);
    const ending = addsSync ? [SYNC] : endsInFlush ? [MARKER, FLUSH] : [];
    const closes = messages.flatMap((each, index) =>
      typeOf(each) === "C"
        ? [this.#prefix !== undefined && types[index + 1] === "P" && isUnnamed(each, this.#prefix)]
        : [],
    );
    if (endsInFlush && !addsSync) closes.push(true);
    let left = closes.length;
    const isLast = (received: Buffer): boolean => {
      const type = typeOf(received);
      if (!endsInFlush || addsSync) return type === "Z" || type === "G";
      return type === "E" || (type === "3" && --left === 0);
    };
    const received = await this.backend.exchange(Buffer.concat([...messages, ...ending]), isLast);
    const last = received.at(-1) as Buffer;
    this.#isSynced = isReady(last);
    this.#isSkipping = typeOf(last) === "E";
    if (this.#isSynced) this.#status = last.toString("latin1", 5);
    return (addsSync ? received.slice(0, -1) : received).filter((each) => typeOf(each) !== "3" || !closes.shift());
  }
}

const isUnnamed = (close: Buffer, prefix: string): boolean => strings(close, 1).texts[0] === `S${prefix}`;

/** Whether the commands with these tags leave something in their session. */
export const lasts = (tags: readonly string[]): boolean => tags.some((tag) => LASTING.test(tag));
