// Applies operations to the real engine, one at a time.
//
// A backend that waits for a lock is stopped with a signal, and goes on only in an operation of its own. Otherwise two
// waiters would race once the lock is free. For the same reason the run chooses a deadlock's victim, and not the server.
import { setImmediate, setTimeout } from "node:timers/promises";
import { type Backend, isReady, type Server } from "./backend.ts";
import type { Host } from "./host.ts";
import type { Operation, Outcome, TableRows, Trace, Waiter } from "./operations.ts";
import { type Finished, forClient, lasts, noticesIn, Session } from "./session.ts";
import { SYNC, typeOf } from "./wire.ts";

const MAX_SECONDS = 8;
/** Within a millisecond of the run, each reading of the clock is a microsecond later, up to this many. */
const MAX_MICROSECONDS = 499;
const ALL = "*";

export class Sessions {
  /** The IDs of the tables that have been written to. Undefined if any may have been, as by a statement that failed. */
  written: Set<string> | undefined = new Set();
  hasNewSchema = false;
  /** How many operations have been applied. */
  count = 0;
  /** The date at which the clock was last read, and how often. */
  readings = { date: 0, count: 0 };
  unread: readonly string[] = [];
  readonly #server: Server;
  readonly #host: Host;
  readonly #open = new Map<number, Session>();
  readonly #spare: Backend[] = [];
  /** The start-up settings that a shared backend has now. */
  #greeted: string | undefined;
  #readsSchema = true;

  constructor(server: Server, host: Host) {
    this.#server = server;
    this.#host = host;
  }

  get areIdle(): boolean {
    return [...this.#open.values()].every(({ isIdle }) => isIdle);
  }

  /** With `unread`, no table is read, and those are taken to be the ones that could not be. */
  async apply(operation: Operation, date: number, unread?: readonly string[]): Promise<Outcome> {
    const session = await this.#sessionFor(operation);
    const number = ++this.count;
    const readings = date === this.readings.date ? this.readings.count : 0;
    const microseconds = String(Math.min(readings, MAX_MICROSECONDS)).padStart(3, "0");
    const time = new Date(date).toISOString().replace("Z", `${microseconds}Z`);
    const began = session.time ?? time;
    this.#server.setClock(`${session.running?.statement ?? number} ${began} ${time} `);
    const finished = await this.#perform(operation, session, number);
    const notices = finished?.notices ?? noticesIn(session.backend.received);
    const told = (kind: string): string[] | undefined => notices.find(([each]) => each === kind);
    if (told("clock")) this.readings = { date, count: readings + 1 };
    if (told("clock") && !session.isIdle) session.time = began;
    for (const [kind, , , id = ""] of notices) if (kind === "change") this.written?.add(id);
    if (finished?.answer.error || session.running) this.written = undefined;
    const wrote = told("schema") ? "schema" : told("tried") ? "tried" : told("change") && "rows";
    this.hasNewSchema ||= wrote === "schema";
    const mayHaveCommitted =
      finished && (session.isIdle || (!this.#server.isShared && finished.tags.includes("COMMIT")));
    const committed = mayHaveCommitted && session.hasChanges ? await this.#host.committed() : new Map<string, string>();
    if (session.isIdle) session.hasChanges = false;
    const stale = [...this.unread, ...committed.values(), ...(wrote === "schema" ? [ALL] : [])];
    this.#readsSchema ||= unread !== undefined && stale.includes(ALL);
    const read = unread ? { tables: new Map(), names: undefined, unread } : await this.read(stale);
    this.unread = read.unread;
    const trace: Trace = {
      fingerprint: finished?.fingerprint ?? "",
      wrote,
      keepsState: lasts(finished?.tags ?? []),
      unread: read.unread,
    };
    return {
      answer: finished?.answer,
      waiters: await this.#waiters(),
      committed: [...committed.keys()],
      tables: read.tables,
      names: read.names,
      notifications: mayHaveCommitted ? await this.#notifications(session) : [],
      holder: this.#server.isShared ? [...this.#open].find(([, each]) => each.holdsBackend)?.[0] : undefined,
      readClock: told("clock") !== undefined,
      drewRandom: told("random") !== undefined,
      unsupported: told("unsupported")?.[1],
      trace,
    };
  }

  /** A change of the schema may be committed by any session that is not idle, so all stays unread until each is. */
  async read(
    stale: readonly string[] = [ALL],
  ): Promise<Pick<Outcome, "tables" | "names"> & { readonly unread: readonly string[] }> {
    const tables = new Map<string, TableRows>();
    const unread = new Set(stale);
    if (unread.size === 0 || (this.#server.isShared && !this.areIdle))
      return { tables, names: undefined, unread: [...unread] };
    const listed = unread.has(ALL) || this.#readsSchema ? await this.#host.names() : undefined;
    const names = unread.has(ALL) ? listed : undefined;
    this.#readsSchema = false;
    if (names) unread.clear();
    if (names && !this.areIdle) unread.add(ALL);
    for (const name of names ?? [...unread]) {
      const rows = await this.#host.read(name);
      if (rows) tables.set(name, rows);
      unread[rows ? "delete" : "add"](name);
    }
    return { tables, names, unread: [...unread] };
  }

  /** Ends the sessions. Those that wait go first, or they would be granted their locks. */
  async clear(): Promise<void> {
    const open = [...this.#open].sort(([, a], [, b]) => Number(!a.running) - Number(!b.running));
    for (const [number, session] of open) await this.#close(number, session);
    if (this.#server.isShared) await this.#host.discard();
    [this.count, this.readings, this.unread, this.#greeted] = [0, { date: 0, count: 0 }, [], undefined];
  }

  async #sessionFor(operation: Operation): Promise<Session> {
    const { isShared } = this.#server;
    let session = this.#open.get(operation.session);
    if (session === undefined) {
      const parameters = (operation.type === "run" && operation.parameters) || {};
      const backend = this.#spare.pop() ?? (await this.#server.connect());
      session = new Session(backend, parameters, isShared ? `${operation.session}:` : undefined);
      this.#open.set(operation.session, session);
      if (!isShared) await session.greet();
    }
    if (isShared && operation.type === "run" && this.#greeted !== session.greeting) {
      await session.backend.query("set session authorization postgres; reset all; set timezone = 'UTC'");
      await session.greet();
      this.#greeted = session.greeting;
    }
    return session;
  }

  async #perform(operation: Operation, session: Session, number: number): Promise<Finished | undefined> {
    const { pid } = session.backend;
    if (operation.type === "close") return void (await this.#close(operation.session, session));
    if (operation.type === "run") session.send(operation.batch, number);
    else if (session.running === undefined)
      throw new Error("A statement that waited for a lock in an earlier run does not.");
    if (operation.type === "interrupt") process.kill(pid, "SIGINT");
    if (operation.type !== "run") process.kill(pid, "SIGCONT");
    if (await this.#isAnswered(session, operation.type !== "interrupt"))
      return session.finish(operation.type === "interrupt" ? operation.reason : undefined);
    process.kill(pid, "SIGSTOP");
    // What it sent before it began to wait is read in the next turn of the event loop.
    for (const _ of [1, 2]) await setImmediate();
    return undefined;
  }

  /** False if it waits for a lock. */
  async #isAnswered({ running, backend }: Session, mayWait: boolean): Promise<boolean> {
    const answered = running?.received.then(() => true);
    const deadline = performance.now() + MAX_SECONDS * 1000;
    const polls = mayWait && this.#open.size > 1 && !this.#server.isShared;
    for (let pause = polls ? 1 : 20; performance.now() < deadline; pause = Math.min(pause + 1, 20)) {
      if (await Promise.race([answered, setTimeout(pause, false)])) return true;
      if (polls && (await this.#host.blockers(backend.pid)).length > 0) return false;
    }
    throw new Error(`A statement has run in Postgres for over ${MAX_SECONDS} seconds.`);
  }

  async #close(number: number, session: Session): Promise<void> {
    if (session.running) this.written = undefined;
    if (session.keepsState) this.#greeted = undefined;
    this.#open.delete(number);
    if ((await session.close()) && !this.#server.isShared) this.#spare.push(session.backend);
  }

  async #waiters(): Promise<Waiter[]> {
    const waiters: Waiter[] = [];
    for (const [session, { running, backend, limit }] of this.#open) {
      const pids = running ? await this.#host.blockers(backend.pid) : undefined;
      const blockers = [...this.#open].flatMap(([other, each]) => (pids?.includes(each.backend.pid) ? [other] : []));
      if (pids) waiters.push({ session, blockers, limit });
    }
    return waiters;
  }

  /** A commit has signalled the listeners by the time that it is answered. Each sends its news before it answers a `Sync`. */
  async #notifications(sender: Session): Promise<Outcome["notifications"]> {
    const found: { session: number; bytes: string }[] = [];
    for (const [session, each] of this.#open) {
      if (each === sender || !each.listens || !each.isIdle || this.#server.isShared) continue;
      for (const news of await each.backend.exchange(SYNC, isReady))
        if (typeOf(news) === "A") found.push({ session, bytes: forClient(news).toString("latin1") });
    }
    return found;
  }
}
