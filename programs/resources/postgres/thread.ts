// The engine runs in a thread of its own, which no sandbox touches. Calls to it are synchronous, so that a crash can roll
// back, and a connection can close, within the step in which that happens.
import { channel } from "node:diagnostics_channel";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { InputError } from "../../../checker/support/errors.ts";
import { asHost } from "../../../sandbox/owner.ts";
import type { Reply } from "./engine/operations.ts";
import { ANSWERED, DEATH, DIED, type Requests } from "./engine/operations.ts";

const MAX_SECONDS = 120;

/** While this has been told true, the lack of steps is not taken for an endless loop. */
const loads = channel("stopcheck:load");

const threads = new Map<string, Thread>();

export class Thread {
  /** The ID of the operation that the engine has applied last, and that of its setup. */
  position: string | undefined;
  setup: string | undefined;
  readonly #port: MessagePort;
  readonly #worker: Worker;
  readonly #cells = new Int32Array(new SharedArrayBuffer(8));
  #failure: string | undefined;

  private constructor(env: NodeJS.ProcessEnv, wanted: string) {
    const { port1, port2 } = new MessageChannel();
    const workerData = { port: port2, cells: this.#cells, wanted };
    const options = { workerData, transferList: [port2], env, execArgv: [] };
    this.#port = port1;
    this.#worker = new Worker(new URL("./engine/main.js", import.meta.url), options).on("error", () => {});
    this.#worker.unref();
  }

  /** The checks of a thread share one, for as long as it works. */
  static shared(): Thread {
    return asHost(() => {
      const env = { ...process.env };
      const wanted = env.STOPCHECK_POSTGRES ?? "";
      const known = threads.get(wanted);
      const thread = known && known.failure === undefined ? known : new Thread(env, wanted);
      threads.set(wanted, thread);
      return thread;
    });
  }

  /** Why it cannot be used any more. */
  get failure(): string | undefined {
    if (this.#failure === undefined && Atomics.load(this.#cells, DIED) === 1) this.#end(DEATH);
    return this.#failure;
  }

  call<K extends keyof Requests>(name: K, ...args: Parameters<Requests[K]>): Awaited<ReturnType<Requests[K]>> {
    return asHost(() => {
      const reply: Reply = this.failure === undefined ? this.#ask(name, args) : { error: this.failure };
      if (reply.error === undefined) return reply.value as Awaited<ReturnType<Requests[K]>>;
      if (!reply.isUsable) this.#end(reply.error);
      throw new InputError(reply.error);
    });
  }

  #ask(name: string, args: unknown): Reply {
    Atomics.store(this.#cells, ANSWERED, 0);
    this.#port.postMessage([name, args]);
    const deadline = performance.now() + 1000 * MAX_SECONDS;
    let isSlow = false;
    // The notice of the answer before may come late, so being woken does not mean that this one is there.
    while (Atomics.load(this.#cells, ANSWERED) === 0 && performance.now() < deadline) {
      if (Atomics.wait(this.#cells, ANSWERED, 0, 500) !== "timed-out") continue;
      isSlow = true;
      loads.publish(true);
    }
    if (isSlow) loads.publish(false);
    return (
      receiveMessageOnPort(this.#port)?.message ?? { error: `Postgres has not answered in ${MAX_SECONDS} seconds.` }
    );
  }

  /** The cluster is removed when the thread's pipe to its watchdog closes. */
  #end(failure: string): void {
    this.#failure ??= failure;
    asHost(() => void this.#worker.terminate());
  }
}
