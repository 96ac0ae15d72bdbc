// Postgres as a resource. Every connection of a run, whatever its address, reaches one private database.
import { bound, doubt } from "../../../checker/caveat.ts";
import { InputError } from "../../../checker/support/errors.ts";
import { lazily } from "../../../checker/support/lazy.ts";
import { memo } from "../../../checker/support/memo.ts";
import { Hashed } from "../../hashed.ts";
import type { ProgramSettings } from "../../options.ts";
import { readSetup } from "../../postgres-option.ts";
import type { Attachment, Port, Resource } from "../port.ts";
import type { Client, Served } from "../protocol.ts";
import { namesOf } from "../tables/names.ts";
import { snapshotOf, type Table } from "../tables/snapshot.ts";
import { Database } from "../tables/tables.ts";
import { ClientReader, isPostgres } from "./client.ts";
import { Connection, type Hindrance, type Shared } from "./connection.ts";
import type { Applied, Operation, Outcome, TableRows } from "./engine/operations.ts";
import { Store, tableFrom } from "./store.ts";

const OVERLAP = doubt(
  "one-session",
  "Two connections to Postgres overlap, and PGlite has only one session, so one had to wait for the other. Install a Postgres server (apt install postgresql, or brew install postgresql), and stopcheck will use that.",
  { rank: 2 },
);
const DIFFERS = doubt(
  "database-differs",
  "Postgres did something else when it was given the same statements again, so they depend on something that stopcheck does not control, such as gen_salt() or a transaction's ID. Make that value in the program.",
  { rank: 1 },
);
const SEEDED = bound("seeded-sql", "random values in SQL are one seeded sequence");

const tablesOf = (read: ReadonlyMap<string, TableRows>): [string, Table][] =>
  [...read].map(([name, rows]) => [name, tableFrom(rows)]);

/** The database in one execution. */
class Run implements Shared {
  readonly port: Port;
  readonly committed = new Set<string>();
  readonly #store: Store;
  readonly #database: Database;
  readonly #path: Applied[] = [];
  readonly #connections: Connection[] = [];
  #tables: ReadonlyMap<string, Table>;
  #before: ReadonlyMap<string, Table> = new Map();
  #last: Outcome | undefined;

  constructor(port: Port, settings: ProgramSettings, store: Store) {
    [this.port, this.#store] = [port, store];
    this.#database = new Database(port, settings);
    this.#tables = new Map(tablesOf(store.started.tables));
    this.#database.show(this.#tables);
    if (store.failure) throw new InputError(store.failure);
  }

  /** Whether a statement is kept from PGlite's one session. */
  get hasOverlap(): boolean {
    return this.#connections.some((each) => each.hasStatement && this.#hindrance(each)?.type === "overlap");
  }

  accept(client: Client): Served {
    let connection: Connection | undefined;
    const reader = new ClientReader(client, {
      started: (parameters) => {
        connection = new Connection(this, this.#connections.length + 1, client, this.#database.connect(), parameters);
        return { number: this.#connections.push(connection), version: this.#store.started.version };
      },
      batch: (batch) => connection?.send(batch),
      terminated: () => connection?.end(false),
      cancels: (number) => {
        const other = this.#connections[number - 1];
        other?.cancel(this.#hindrance(other));
        client.end();
      },
    });
    return {
      data: (bytes) => {
        reader.read(bytes);
        this.update();
      },
      closed: () => {
        connection?.end(true);
        this.update();
      },
    };
  }

  crash(): void {
    for (const connection of this.#connections) connection.crash();
    this.update();
  }

  update(): void {
    if (this.port.process.closed) return;
    while (this.#connections.some((each) => each.advance(this.#hindrance(each))));
    for (const each of this.#connections) each.offer(this.#hindrance(each));
    if (this.hasOverlap) this.port.caveat(OVERLAP);
  }

  apply(operation: Operation): Outcome | undefined {
    const { port } = this;
    let outcome: Outcome;
    try {
      outcome = this.#store.apply(this.#path, operation, Math.floor(port.process.peekDate()));
    } catch (error) {
      port.process.fail(error);
      return undefined;
    }
    const { tables, names, notifications, unsupported } = outcome;
    [this.#last, this.#before] = [outcome, this.#tables];
    for (const key of outcome.committed) this.committed.add(key);
    if (outcome.readClock) port.process.date();
    if (outcome.drewRandom) port.caveat(SEEDED);
    if (this.#store.differs) port.caveat(DIFFERS);
    if (unsupported) {
      const text = `The program calls ${unsupported}(), which does nothing within a run, so what follows from it was not explored.`;
      port.caveat(doubt("unsupported-sql", text, { subject: unsupported }));
    }
    if (tables.size > 0 || names) {
      this.#tables = new Map([...this.#tables, ...tablesOf(tables)].filter(([name]) => names?.includes(name) ?? true));
      this.#database.show(this.#tables);
    }
    for (const { session, bytes } of notifications) this.#connections[session - 1]?.notify(bytes);
    return outcome;
  }

  rowsBefore(table: string): number {
    return this.#before.get(table)?.rows().length ?? 0;
  }

  #hindrance({ number }: Connection): Hindrance | undefined {
    const { waiters = [], holder = number } = this.#last ?? {};
    if (holder !== number) return { type: "overlap" };
    const waiter = waiters.find(({ session }) => session === number);
    if (waiter === undefined) return undefined;
    const awaited = new Set(waiter.blockers);
    for (const other of awaited)
      for (const next of waiters.find(({ session }) => session === other)?.blockers ?? []) awaited.add(next);
    return awaited.size === 0 ? { type: "granted" } : { ...waiter, type: awaited.has(number) ? "deadlock" : "lock" };
  }
}

function attach(port: Port, settings: ProgramSettings): Attachment {
  let run: Run | undefined;
  const begin = (): Run | undefined => {
    try {
      run ??= new Run(port, settings, storeFor(settings));
    } catch (error) {
      port.process.fail(error);
    }
    return run;
  };
  return {
    protocol: { recognises: isPostgres, accept: (client) => begin()?.accept(client) ?? { data() {}, closed() {} } },
    beforeWake({ type }) {
      if (type === "start" && settings.postgres) begin();
      if (type === "crash") run?.crash();
    },
    whyStuck: () => (run?.hasOverlap ? "waits for PGlite's one session" : undefined),
  };
}

const stores = new WeakMap<ProgramSettings, Store>();

/** The engine starts when it is first needed, and not when a suite is only loaded. */
const storeFor = (settings: ProgramSettings): Store =>
  memo(stores, settings, () => Store.for(readSetup(settings.postgres)));

export const postgres: Resource = {
  shows(settings) {
    if (settings.postgres === undefined) return {};
    const first = lazily(() => snapshotOf(tablesOf(storeFor(settings).started.tables), namesOf(settings)));
    return {
      tables: new Hashed(
        () => first().value(),
        () => first().toJSON(),
      ),
    };
  },
  open(settings) {
    // An earlier check may have lost its cluster, or read a setup that has changed since.
    stores.delete(settings);
    return (port) => attach(port, settings);
  },
};
