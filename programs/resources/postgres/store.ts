import { memo } from "../../../checker/support/memo.ts";
import { EPOCH } from "../../../sandbox/time/clocks.ts";
import { hashOf } from "../../hashed.ts";
import { type Table, tableOf } from "../tables/snapshot.ts";
import type { Applied, Operation, Outcome, Script, Started, TableRows } from "./engine/operations.ts";
import { Thread } from "./thread.ts";

/** About how many bytes of answers are kept. Those that have not been used while half as many were added are dropped. */
const MAX_BYTES = 24 * 2 ** 20;
const BYTES_OF_OUTCOME = 1500;

/** Stands for an answer that depends on the date, and is kept under an ID that has the date too. */
const BY_DATE = "by date";

const tables = new WeakMap<TableRows, Table>();

/** A `Buffer` has lost its class on the way between the threads. */
function revived(value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value);
  return Array.isArray(value) ? value.map(revived) : value;
}

export function tableFrom(read: TableRows): Table {
  const rows = (): Record<string, unknown>[] =>
    read.rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, revived(value)])));
  return memo(tables, read, () => tableOf(rows, read.hash));
}

let latest: Store | undefined;

export class Store {
  readonly started: Started;
  /** Set once the engine has done something else with the same operations. */
  differs = false;
  readonly #thread: Thread;
  readonly #setup: readonly Script[];
  readonly #root: string;
  #recent = new Map<string, Outcome | typeof BY_DATE>();
  #older = new Map<string, Outcome | typeof BY_DATE>();
  #bytes = 0;

  private constructor(thread: Thread, setup: readonly Script[], root: string) {
    [this.#thread, this.#setup, this.#root] = [thread, setup, root];
    this.started = this.#start();
  }

  /** Suites with the same setup share one, if they follow each other. */
  static for(setup: readonly Script[]): Store {
    const [thread, root] = [Thread.shared(), hashOf(JSON.stringify(setup))];
    if (latest === undefined || latest.#thread !== thread || latest.#root !== root || latest.differs) {
      if (latest) [latest.#older, latest.#recent] = [new Map(), new Map()];
      latest = new Store(thread, setup, root);
    }
    return latest;
  }

  /** Why the engine cannot be used any more. */
  get failure(): string | undefined {
    return this.#thread.failure;
  }

  /** `path` has the operations of the run so far, and gets this one. */
  apply(path: Applied[], operation: Operation, date: number): Outcome {
    const plain = hashOf(`${path.at(-1)?.id ?? this.#root} ${JSON.stringify(operation)}`);
    const dated = `${plain} ${date}`;
    const found = this.#get(plain);
    let outcome = (found === BY_DATE ? this.#get(dated) : found) as Outcome | undefined;
    const isNew = outcome === undefined;
    outcome ??= this.#ask(path, operation, date);
    const id = outcome.readClock ? dated : plain;
    if (isNew) {
      this.#thread.position = id;
      if (outcome.readClock) this.#set(plain, BY_DATE);
      this.#set(id, outcome);
    }
    path.push({ id, operation, date, trace: outcome.trace });
    return outcome;
  }

  #start(): Started {
    this.#thread.setup = undefined;
    const started = this.#thread.call("start", this.#setup, EPOCH);
    [this.#thread.setup, this.#thread.position] = [this.#root, this.#root];
    return started;
  }

  #ask(path: readonly Applied[], operation: Operation, date: number): Outcome {
    const thread = this.#thread;
    if (thread.setup !== this.#root) this.#start();
    const done = path.findLastIndex(({ id }) => id === thread.position) + 1;
    const reset = done === 0 && thread.position !== this.#root;
    const { outcome, differs } = thread.call("apply", reset, path.slice(done), operation, date);
    this.differs ||= differs;
    return outcome;
  }

  #get(id: string): Outcome | typeof BY_DATE | undefined {
    const older = this.#recent.has(id) ? undefined : this.#older.get(id);
    if (older) this.#set(id, older);
    return this.#recent.get(id);
  }

  #set(id: string, outcome: Outcome | typeof BY_DATE): void {
    if (this.#bytes > MAX_BYTES / 2) [this.#older, this.#recent, this.#bytes] = [this.#recent, new Map(), 0];
    this.#recent.set(id, outcome);
    if (outcome === BY_DATE) return;
    this.#bytes += BYTES_OF_OUTCOME + (outcome.answer?.bytes.length ?? 0);
    for (const { bytes } of outcome.tables.values()) this.#bytes += 4 * bytes;
  }
}
