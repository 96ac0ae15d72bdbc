import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import { Piscina } from "piscina";
import { InputError, messageOf } from "../checker/errors.ts";
import { counted } from "../report/terminal.ts";
import { ownExtension } from "./modules.ts";
import { Pulse } from "./pulse.ts";
import type { News, Tasks } from "./tasks.ts";
import type { Reply, Request } from "./worker.ts";

/** How long users' code may go without progress, unless told otherwise. */
export const STALL_SECONDS = 10;
/** Loading compiles and imports whole frameworks, so it gets this many times as long. */
const LOADING_FACTOR = 3;
/** How long an interrupted task has to hand in what it found. */
const GRACE_SECONDS = 2;
const TICKS_PER_SECOND = 10;

export interface PoolOptions {
  readonly workers: number;
  readonly stallSeconds?: number;
  /** Asks running tasks to finish up. Those that do not, or have not started, reject with `Interrupted`. */
  readonly signal?: AbortSignal;
}

export class Interrupted extends Error {}

function stalled(pulse: Pulse, seconds: number): InputError {
  const limit = counted(seconds, "second");
  const hint = "If it is only slow, raise --stall-limit.";
  if (pulse.phase === "loading") return new InputError(`Loading did not finish within ${limit}. ${hint}`);
  const { schedule } = pulse;
  const where = schedule ? ` It got stuck after step ${schedule.steps} of this schedule: ${schedule.labels}.` : "";
  return new InputError(
    `The code made no progress for ${limit} and was stopped. Is there an endless loop?${where} ${hint}`,
  );
}

/** A worker that died, in words for the user whose code ended it. */
function death(error: unknown): InputError {
  const message = messageOf(error);
  if (message.startsWith("worker exited")) return new InputError("The checked code called process.exit().");
  const outOfMemory = Object(error).code === "ERR_WORKER_OUT_OF_MEMORY";
  return new InputError(outOfMemory ? "The checked code used up the memory." : `Uncaught error: ${message}`, {
    cause: error,
  });
}

const entry = new URL(ownExtension === ".ts" ? "worker-source.mjs" : "worker.js", import.meta.url);

/** Worker threads. They keep the main thread free to hear Ctrl-C and to end code that never pauses. */
export class Pool {
  readonly #options: PoolOptions;
  readonly #threads: Piscina;
  readonly #active = new Map<Pulse, AbortController>();

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#threads = new Piscina({
      filename: entry.href,
      minThreads: 0,
      maxThreads: options.workers,
      idleTimeout: 60_000,
      atomics: "disabled",
      recordTiming: false,
    });
    // A thread died with no task: at its start, or of a stray timer. A task that waits for it would wait for ever.
    this.#threads.on("error", (error) => {
      for (const [pulse, kill] of this.#active) if (pulse.phase === "queued") kill.abort(death(error));
    });
  }

  /** Runs a task. Bad input, an endless loop and a dead thread are all an `InputError`. */
  async run<K extends keyof Tasks>(
    task: K,
    input: Parameters<Tasks[K]>[0],
    onNews: (news: News) => void = () => {},
  ): Promise<Awaited<ReturnType<Tasks[K]>>> {
    if (this.#options.signal?.aborted) throw new Interrupted();
    const pulse = new Pulse();
    const { port1: inbox, port2: port } = new MessageChannel();
    const kill = new AbortController();
    const watchdog = this.#watch(pulse, kill);
    this.#active.set(pulse, kill);
    inbox.on("message", onNews);
    try {
      const request: Request = { task, input, pulse: pulse.buffer, port };
      const reply: Reply = await this.#threads
        .run(request, { transferList: [port], signal: kill.signal })
        .catch((error) => {
          throw kill.signal.aborted ? kill.signal.reason : death(error);
        });
      if ("refusal" in reply) throw new InputError(reply.refusal);
      return reply.output as Awaited<ReturnType<Tasks[K]>>;
    } finally {
      clearInterval(watchdog);
      this.#active.delete(pulse);
      for (let last = receiveMessageOnPort(inbox); last; last = receiveMessageOnPort(inbox)) onNews(last.message);
      inbox.close();
    }
  }

  /** Works through the items, no more at once than there are threads. The outputs are in the items' order. */
  async each<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
    const outputs: R[] = [];
    const queue = items.entries();
    const drain = async (): Promise<void> => {
      for (const [index, item] of queue) outputs[index] = await work(item);
    };
    await Promise.all(Array.from({ length: this.#options.workers }, drain));
    return outputs;
  }

  /** Counts ticks rather than reading a clock, so that a suspended process is not taken for a stuck one. */
  #watch(pulse: Pulse, kill: AbortController): NodeJS.Timeout {
    const { signal, stallSeconds = STALL_SECONDS } = this.#options;
    let [seen, silence, waited] = [0, 0, 0];
    return setInterval(() => {
      const { beats, phase } = pulse;
      silence = beats === seen && phase !== "queued" ? silence + 1 : 0;
      seen = beats;
      const limit = phase === "loading" ? stallSeconds * LOADING_FACTOR : stallSeconds;
      if (silence >= limit * TICKS_PER_SECOND) kill.abort(stalled(pulse, limit));
      if (!signal?.aborted) return;
      pulse.requestStop();
      if (phase !== "running" || ++waited > GRACE_SECONDS * TICKS_PER_SECOND) kill.abort(new Interrupted());
    }, 1000 / TICKS_PER_SECOND);
  }

  async close(): Promise<void> {
    await this.#threads.destroy();
  }
}

/** Runs `use` with a pool, and ends its threads afterwards. */
export async function withPool<T>(options: PoolOptions, use: (pool: Pool) => Promise<T>): Promise<T> {
  const pool = new Pool(options);
  try {
    return await use(pool);
  } finally {
    await pool.close();
  }
}
