// One connection of a program: its statements as steps, in the order in which it sent them.
import type { Parent } from "../../process/parent.ts";
import type { Way } from "../../seam.ts";
import type { Port } from "../port.ts";
import type { Client } from "../protocol.ts";
import { type Change, DATABASE, type Session, type Statement, sqlText } from "../tables/session.ts";
import type { Batch } from "./client.ts";
import { changeKey, INTERRUPTIONS, type Interruption, type Operation, type Outcome } from "./engine/operations.ts";

/** What a connection needs of its database. */
export interface Shared {
  readonly port: Port;
  /** Undefined if the engine has failed. */
  apply(operation: Operation): Outcome | undefined;
  /** The changes that have been committed, by `changeKey`. */
  readonly committed: ReadonlySet<string>;
  /** How many rows a table had before the last operation. */
  rowsBefore(table: string): number;
  /** Runs all that needs no step, and offers the rest. */
  update(): void;
}

/** Why a connection's next statement cannot simply be run. */
export type Hindrance =
  | { readonly type: "overlap" | "granted" }
  | {
      readonly type: "lock" | "deadlock";
      readonly blockers: readonly number[];
      readonly limit: Interruption | undefined;
    };

/** `sender` is the code that it came from. */
type Item = { readonly sender: Parent } & (
  | { readonly type: "batch"; readonly batch: Batch; readonly statement: Statement }
  | { readonly type: "notification"; readonly bytes: string }
  | { readonly type: "end" }
);

const named = (numbers: readonly number[]): string =>
  `connection${numbers.length > 1 ? "s" : ""} ${numbers.join(" and ")}`;

export class Connection {
  readonly number: number;
  readonly #shared: Shared;
  readonly #session: Session;
  readonly #forgetChanges: () => void;
  readonly #queue: Item[] = [];
  /** The engine's number for each statement that has changed rows. */
  readonly #numbers = new Map<Statement, number>();
  /** Undefined once the program has gone. What it has sent is still run. */
  #client: Client | undefined;
  /** Undefined once the engine has had them. */
  #parameters: Readonly<Record<string, string>> | undefined;
  #offer: { readonly state: string; readonly withdraw: () => void } | undefined;
  #isWaiting = false;
  /** Set by a crash, after which what was sent is run within that step. */
  #runsAtOnce = false;

  constructor(shared: Shared, number: number, client: Client, session: Session, parameters: Record<string, string>) {
    [this.#shared, this.number, this.#client, this.#parameters] = [shared, number, client, parameters];
    this.#session = session;
    this.#forgetChanges = session.savepoint();
  }

  send(batch: Batch): void {
    const statement = this.#session.send(batch.sql, batch.values);
    this.#queue.push({ type: "batch", batch, statement, sender: this.#shared.port.parent() });
  }

  notify(bytes: string): void {
    if (this.#client) this.#queue.push({ type: "notification", bytes, sender: this.#shared.port.parent() });
  }

  /** `isGone`: the program no longer reads. */
  end(isGone: boolean): void {
    if (this.#client && this.#queue.at(-1)?.type !== "end")
      this.#queue.push({ type: "end", sender: this.#shared.port.parent() });
    if (isGone) this.#client = undefined;
  }

  /** The crash has ended its offer, unless that was made to last. */
  crash(): void {
    if (this.#client) this.#offer = undefined;
    const wasOpen = this.#client !== undefined;
    this.end(true);
    if (wasOpen && !this.#isWaiting && this.#queue.some(({ type }) => type === "batch")) {
      const label = `the statement on connection ${this.number}`;
      if (this.#shared.port.choose(label, ["is lost", "is run"]) === 0) this.#queue.splice(0, this.#queue.length - 1);
      else this.#runsAtOnce = true;
    }
  }

  /** Only a statement that waits for a lock is slow enough to be cancelled. */
  cancel(hindrance: Hindrance | undefined): void {
    if (hindrance?.type !== "lock" && hindrance?.type !== "deadlock") return;
    this.#withdraw();
    this.#take({ type: "interrupt", session: this.number, reason: "cancel" });
  }

  /** Deals with the next item if that needs no step, and returns whether it did. */
  advance(hindrance: Hindrance | undefined): boolean {
    const [item] = this.#queue;
    if (item === undefined || (hindrance && !(item.type === "end" && hindrance.type === "overlap"))) return false;
    const isStep =
      item.type === "batch" ? item.batch.executes && !this.#runsAtOnce : item.type !== "end" && this.#client;
    if (isStep) return false;
    this.#withdraw();
    this.#take();
    return true;
  }

  get hasStatement(): boolean {
    return this.#queue[0]?.type === "batch";
  }

  /** Makes the offer that fits, unless it is open already. */
  offer(hindrance: Hindrance | undefined): void {
    const [item] = this.#queue;
    const state = item && `${item.type} ${hindrance?.type} ${this.#client === undefined}`;
    if (state === this.#offer?.state) return;
    this.#withdraw();
    if (item === undefined || state === undefined) return;
    const { port } = this.#shared;
    const steps = this.#steps(item, hindrance);
    const awaited =
      hindrance?.type === "lock"
        ? ({ kind: "lock", text: `a lock of ${named(hindrance.blockers)}` } as const)
        : ({ kind: "statement", text: `a statement on ${named([this.number])}` } as const);
    const offer = {
      ways: steps.map(({ way }) => way),
      ...(this.#client ? item.type === "batch" && { awaited } : ({ lasting: true } as const)),
    };
    const take = ({ answer }: { readonly answer: string }): void => {
      this.#offer = undefined;
      this.#take(steps.find(({ way }) => way.step.action === answer)?.operation);
      this.#shared.update();
    };
    const story = (): { texts: string[] } => ({ texts: steps.map(({ text }) => text) });
    const withdraw = item.sender.outside(() => port.offer(offer, take, { story }));
    this.#offer = { state, withdraw: () => item.sender.outside(withdraw) };
  }

  #steps(item: Item, hindrance: Hindrance | undefined): { way: Way; text: string; operation?: Operation }[] {
    const [session, name] = [this.number, named([this.number])];
    const way = (action: string, how: Partial<Way> = { fair: true }): Way => ({
      step: { actor: DATABASE, action, connection: String(session) },
      ...how,
    });
    const interrupt = (reason: Interruption): Operation => ({ type: "interrupt", session, reason });
    if (item.type === "notification") return [{ way: way("notify"), text: `delivers a notification on ${name}` }];
    switch (hindrance?.type) {
      case undefined:
        return [{ way: way("run"), text: `turns to ${name}` }];
      case "overlap":
        return [];
      case "granted":
        return [{ way: way("run"), text: `gives ${name} its lock`, operation: { type: "resume", session } }];
      case "deadlock":
        return [{ way: way("deadlock"), text: `finds ${name} in a deadlock`, operation: interrupt("deadlock") }];
      case "lock": {
        const { limit } = hindrance;
        const text = `finds that ${name} has waited for as long as its ${limit}`;
        return limit ? [{ way: way("timeout", { fault: "timeout" }), text, operation: interrupt(limit) }] : [];
      }
    }
  }

  #withdraw(): void {
    this.#offer?.withdraw();
    this.#offer = undefined;
  }

  /** Deals with the first item. With an operation, that is a statement which has been waiting. */
  #take(operation?: Operation): void {
    const item = this.#queue[0] as Item;
    item.sender.outside(() => {
      if (item.type === "batch") return this.#run(item.batch, item.statement, operation);
      this.#queue.shift();
      if (item.type === "notification") return this.#client?.write(Buffer.from(item.bytes, "latin1"));
      if (this.#parameters === undefined) this.#shared.apply({ type: "close", session: this.number });
      this.#session.rollback();
      this.#client?.end();
      this.#client = undefined;
    });
  }

  #run(batch: Batch, statement: Statement, given: Operation | undefined): void {
    const [{ port }, session, parameters] = [this.#shared, this.#session, this.#parameters];
    this.#parameters = undefined;
    const outcome = this.#shared.apply(given ?? { type: "run", session: this.number, batch: batch.bytes, parameters });
    const answer = outcome?.answer;
    this.#isWaiting = outcome !== undefined && answer === undefined;
    if (!this.#isWaiting) this.#queue.shift();
    if (outcome === undefined) return;
    if (answer === undefined) {
      const blockers = outcome.waiters.find((waiter) => waiter.session === this.number)?.blockers ?? [];
      const sql = port.narrated ? port.withoutValues(sqlText(batch.sql)) : "";
      port.tell(`begins \`${sql}\`, which waits for a lock of ${named(blockers)}`, DATABASE);
      return;
    }
    // The engine cannot count the rows of a table that has been dropped.
    const counted = (change: Change): Change =>
      change.rows < 0 ? { ...change, rows: this.#shared.rowsBefore(change.table) } : change;
    const changes = answer.changes.map(counted);
    if (changes.length > 0) this.#numbers.set(statement, answer.statement);
    const stands = (made: Statement, change: Change): boolean =>
      this.#shared.committed.has(changeKey(this.#numbers.get(made) ?? 0, change));
    // A batch can fail in one statement and keep the changes of another, by a commit or a savepoint.
    const counts = !answer.error || changes.some((change) => answer.inTransaction || stands(statement, change));
    if (counts && (batch.executes || changes.length > 0)) session.ran(statement, changes);
    if (answer.error) session.failed(statement, errorName(answer.error, given));
    session.commitOnly(stands);
    if (answer.inTransaction) session.begin();
    else if (answer.rolledBack) session.rollback();
    else {
      this.#forgetChanges();
      session.commit();
    }
    this.#client?.write(Buffer.from(answer.bytes, "latin1"));
  }
}

const CONDITIONS: Readonly<Record<string, string>> = {
  "23502": "a null in a NOT NULL column",
  "23503": "a broken foreign key",
  "23505": "a duplicate key",
  "23514": "a broken check",
  "25P02": "a transaction that has failed already",
  "40001": "a serialization failure",
  "42P01": "an unknown table",
  "55P03": "a lock that is not available",
};

/** Postgres's own message may quote values. */
function errorName(code: string, operation: Operation | undefined): string {
  const words = operation?.type === "interrupt" ? `"${INTERRUPTIONS[operation.reason][1]}"` : CONDITIONS[code];
  return words ? `${words} (${code})` : `error ${code}`;
}
