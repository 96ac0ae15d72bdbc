// Brings the real engine to the state after a list of operations, as cheaply as it can.
//
// Putting rows back is quick, and building a database is slow. So once a program's migrations have changed the schema,
// the state after them becomes the *baseline* to which later runs are reset, if they began in the same way.
import type { Server } from "./backend.ts";
import { Host } from "./host.ts";
import type { Applied, Operation, Requests, Script, Started } from "./operations.ts";
import { Sessions } from "./sessions.ts";
import { SYNC, split, typeOf } from "./wire.ts";

interface Baseline {
  /** How many operations lead to it, and the ID of the last. */
  readonly length: number;
  readonly id: string | undefined;
  readonly readings: Sessions["readings"];
}

/** The operations of the sessions that are still open after these. */
function ofOpenSessions(operations: readonly Applied[]): Applied[] {
  const closed = operations.flatMap(({ operation }) => (operation.type === "close" ? [operation.session] : []));
  return operations.filter(({ operation }) => !closed.includes(operation.session));
}

/** Leaves a session with the same prepared statements, and writes nothing. */
function withoutWrites({ operation, trace }: Applied): Operation {
  if (operation.type !== "run" || trace.wrote === undefined) return operation;
  const parses = split(Buffer.from(operation.batch, "latin1")).messages.filter((each) => typeOf(each) === "P");
  return { ...operation, batch: Buffer.concat([...parses, SYNC]).toString("latin1") };
}

const isRepeatable = ({ operation, trace }: Applied): boolean =>
  operation.type === "run" && !(trace.wrote && trace.keepsState);

export class Engine implements Requests {
  readonly #server: Server;
  #setup: readonly Script[] = [];
  #date = "";
  #host!: Host;
  #sessions!: Sessions;
  #baseline!: Baseline;
  /** The IDs of baselines whose sessions could not be brought back. */
  readonly #unusable = new Set<string | undefined>();

  constructor(server: Server) {
    this.#server = server;
  }

  async start(setup: readonly Script[], date: number): Promise<Started> {
    [this.#setup, this.#date] = [setup, new Date(date).toISOString()];
    await this.#sessions?.clear();
    await this.#build();
    return { version: this.#host.version, tables: (await this.#sessions.read()).tables };
  }

  async apply(...[reset, earlier, operation, date]: Parameters<Requests["apply"]>): ReturnType<Requests["apply"]> {
    const from = reset ? await this.#reset(earlier) : 0;
    const sessions = this.#sessions;
    const migrated = reset ? earlier.findLastIndex(({ trace }) => trace.wrote === "schema") : earlier.length;
    let differs = false;
    for (const [index, { id, operation: repeated, date: then, trace }] of earlier.entries()) {
      if (index < from) continue;
      const outcome = await sessions.apply(repeated, then, trace.unread);
      differs ||= outcome.trace.fingerprint !== trace.fingerprint;
      if (index < migrated || !sessions.hasNewSchema || !sessions.areIdle || this.#unusable.has(id)) continue;
      if (ofOpenSessions(earlier.slice(0, index + 1)).every(isRepeatable)) await this.#save(id);
    }
    return { outcome: await sessions.apply(operation, date), differs };
  }

  async #build(): Promise<void> {
    this.#host = await Host.build(this.#server, this.#setup, this.#date);
    this.#sessions = new Sessions(this.#server, this.#host);
    await this.#save(undefined);
  }

  async #save(id: string | undefined): Promise<void> {
    const sessions = this.#sessions;
    await this.#host.save();
    [sessions.hasNewSchema, sessions.written] = [false, new Set()];
    this.#baseline = { length: sessions.count, id, readings: sessions.readings };
  }

  /** Returns how many of the operations need not be applied. */
  async #reset(operations: readonly Applied[]): Promise<number> {
    const { length, id } = this.#baseline;
    await this.#sessions.clear();
    if (!this.#sessions.hasNewSchema && operations[length - 1]?.id === id && (await this.#restore())) {
      if (length === 0 || (await this.#reopen(operations.slice(0, length)))) return length;
      this.#unusable.add(id);
      await this.#sessions.clear();
    }
    await this.#build();
    return 0;
  }

  #restore(): Promise<boolean> {
    const { written } = this.#sessions;
    this.#sessions.written = new Set();
    return this.#host.restore(written);
  }

  /** Gives the sessions that were open at the baseline their settings, locks and prepared statements. */
  async #reopen(operations: readonly Applied[]): Promise<boolean> {
    const sessions = this.#sessions;
    for (const each of ofOpenSessions(operations)) {
      const { answer, trace } = await sessions.apply(withoutWrites(each), each.date, []);
      const isAlike = each.trace.wrote ? !answer?.error : trace.fingerprint === each.trace.fingerprint;
      if (answer === undefined || !isAlike) return false;
    }
    [sessions.count, sessions.readings] = [operations.length, this.#baseline.readings];
    sessions.unread = operations.at(-1)?.trace.unread ?? [];
    return sessions.areIdle && !sessions.hasNewSchema && this.#restore();
  }
}
