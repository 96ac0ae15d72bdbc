// What passes between SQLite's drivers and the resource that follows their statements.

/** A connection, whichever driver it has. Its functions are not watched, and the program does not hear of them. */
export interface SqliteConnection {
  /** Whether it was opened outside the run, and so keeps its rows from one run to the next. */
  readonly isLasting: boolean;
  /** Integers come as bigints. */
  query(sql: string, ...parameters: unknown[]): Record<string, unknown>[];
  inTransaction(): boolean;
  /** The path in the run of a file that SQLite has open. */
  pathOf(file: string): string | undefined;
  /** Whether the main program that opened it has exited. */
  isOrphaned(): boolean;
  close(): void;
}

export interface SqliteWatcher {
  /** `action` runs one statement. */
  run<T>(sql: string, parameters: unknown, action: () => T): T;
  /** The database has been replaced as a whole. */
  reload(): void;
  /** Call it while the connection is still open, before it is closed. */
  settle(): void;
  closed(): void;
}

export interface SqliteWorld {
  watch(connection: SqliteConnection): SqliteWatcher;
}
