// What passes between a run and the engine's thread. The engine's state is a function of the operations so far.
import type { Row } from "../../../../models/program-facts.ts";
import type { Change } from "../../tables/session.ts";

export interface Script {
  /** Its path, as an error is to give it. */
  readonly name: string;
  readonly text: string;
}

/** Why a statement that waits for a lock fails, with Postgres's own code and words. */
export const INTERRUPTIONS = {
  deadlock: ["40P01", "deadlock detected"],
  lock_timeout: ["55P03", "canceling statement due to lock timeout"],
  statement_timeout: ["57014", "canceling statement due to statement timeout"],
  cancel: ["57014", "canceling statement due to user request"],
} as const;

export type Interruption = keyof typeof INTERRUPTIONS;

/** `session` is the number of a connection in its run. */
export type Operation = { readonly session: number } & (
  | {
      readonly type: "run";
      /** Messages up to one that asks for an answer, one character for each byte. */
      readonly batch: string;
      /** Those of the connection's start-up message, with its first batch. */
      readonly parameters?: Readonly<Record<string, string>> | undefined;
    }
  /** Lets a statement go on that has been granted its lock. */
  | { readonly type: "resume" }
  | { readonly type: "interrupt"; readonly reason: Interruption }
  | { readonly type: "close" }
);

export interface Answer {
  /** For the client, one character for each byte. */
  readonly bytes: string;
  /** The number of the operation that began the statement. */
  readonly statement: number;
  readonly changes: readonly Change[];
  /** The code of its error. */
  readonly error: string | undefined;
  readonly inTransaction: boolean;
  readonly rolledBack: boolean;
}

export interface Waiter {
  readonly session: number;
  /** The sessions that it waits for. With none, it has been granted its lock. */
  readonly blockers: readonly number[];
  /** The setting that limits its wait. */
  readonly limit: Interruption | undefined;
}

export interface TableRows {
  readonly rows: readonly Row[];
  /** Equal only for equal rows. */
  readonly hash: string;
  readonly bytes: number;
}

/** What it takes to bring the engine to the state after an operation again. */
export interface Trace {
  /** Differs if the operation has changed other rows, or has ended in another way. */
  readonly fingerprint: string;
  /** `rows`: it changed some. `tried`: it had a command such as `CREATE` that changed nothing. */
  readonly wrote: "schema" | "tried" | "rows" | undefined;
  /** Whether it changed a setting or the like, which lasts as long as the session. */
  readonly keepsState: boolean;
  /** The tables that could not be read yet, because a session has locked them. `*` is all. */
  readonly unread: readonly string[];
}

export interface Outcome {
  /** Missing if the statement waits for a lock, and for a `close`. */
  readonly answer: Answer | undefined;
  readonly waiters: readonly Waiter[];
  /** The changes that have just been committed, by `changeKey`. */
  readonly committed: readonly string[];
  /** The tables that have been read again. */
  readonly tables: ReadonlyMap<string, TableRows>;
  /** The names of all the tables, if the schema has changed. */
  readonly names: readonly string[] | undefined;
  readonly notifications: readonly { readonly session: number; readonly bytes: string }[];
  /** With PGlite: the session that has its one backend, and cannot let another use it. */
  readonly holder: number | undefined;
  readonly readClock: boolean;
  readonly drewRandom: boolean;
  /** A function that it called, and that does nothing within a run. */
  readonly unsupported: string | undefined;
  readonly trace: Trace;
}

export const changeKey = (statement: number | string, { verb, table }: Pick<Change, "verb" | "table">): string =>
  `${statement} ${verb} ${table}`;

/** An operation that has been applied before, with the run's date then. `id` stands for it and all those before it. */
export interface Applied {
  readonly id: string;
  readonly operation: Operation;
  readonly date: number;
  readonly trace: Trace;
}

export interface Started {
  readonly version: string;
  readonly tables: ReadonlyMap<string, TableRows>;
}

export interface Requests {
  /** Makes the database that each run starts from. */
  start(setup: readonly Script[], date: number): Promise<Started>;
  /**
   * Applies `earlier`, from the start if `reset` and else from where the engine is, and then the operation. `differs`: one
   * of the earlier ones did not do what it had done before.
   */
  apply(
    reset: boolean,
    earlier: readonly Applied[],
    operation: Operation,
    date: number,
  ): Promise<{ readonly outcome: Outcome; readonly differs: boolean }>;
}

/** The cells of the memory that the two threads share. */
export const [ANSWERED, DIED] = [0, 1];

/** A script of `postgres.setup` has failed, which leaves the server in working order. */
export class SetupError extends Error {}

export type Reply = { readonly value?: unknown; readonly error?: string; readonly isUsable?: boolean };

export const DEATH = "The private Postgres has stopped in the middle of the check.";
