import { getEventListeners } from "node:events";
import type { CancelSource } from "../../models/status.ts";
import { withFrames } from "../../sandbox/call-sites.ts";
import { SignalWatch } from "./signal-watch.ts";
import type { ProcessCore } from "./supervisor.ts";

/** The cancel as one process sees it: its signal, and the signals that the program has combined with that. */
export class Cancel {
  /** Set once the cancel has arrived. It survives a crash. */
  source: CancelSource | undefined;
  /** What `world.stopWith` was given. It takes the signal's place. */
  stop: (() => void) | undefined;
  /** Set while the stop's request has no answer, so that the ledger does not have the cancel yet. */
  #isDeferred = false;
  readonly #process: ProcessCore;
  readonly #watch = new SignalWatch();
  readonly #kept: unknown[] = [];
  #controller: AbortController | undefined;

  constructor(process: ProcessCore) {
    this.#process = process;
  }

  /** Aborts when the cancel arrives. A signal is costly, so it is made on demand. */
  signal(): AbortSignal {
    if (this.#controller === undefined) {
      this.#controller = new AbortController();
      this.#process.leaks.watchSignal(this.#controller.signal);
      this.#watch.read = true;
      if (this.source && this.#process.application.cancelGate.waitsFor !== "stop") this.arrive(this.source);
    }
    return this.#controller.signal;
  }

  arrive(source: CancelSource): void {
    this.source = source;
    if (this.stop) return void this.stop();
    const name = source === "parent-timeout" ? "TimeoutError" : "AbortError";
    this.#controller?.abort(withFrames(0, () => new DOMException(`This operation was aborted (${source})`, name)));
  }

  /** Unlike `source`, this counts as a look by the program, whose future then depends on when the cancel came. */
  get arrived(): boolean {
    this.#watch.read = true;
    return this.source !== undefined;
  }

  get isInLedger(): boolean {
    return this.arrived && !this.#isDeferred;
  }

  /** Call it in the cancel's step. If that is a call of `stop`, the ledger loses it until the returned function is called. */
  defer(): (() => void) | undefined {
    const set = (deferred: boolean): void => {
      this.#isDeferred = deferred;
      this.#process.submit({ type: "defer-cancel", deferred });
    };
    if (this.stop === undefined) return undefined;
    set(true);
    return () => set(false);
  }

  /** What the signal has been aborted with. */
  get reason(): unknown {
    return this.#controller?.signal.reason;
  }

  /** Whether the code that has run since the last call could tell an abort before it from one after it. */
  couldTell(): boolean {
    return this.#watch.poll(this.#process.leaks.signals) || this.stop !== undefined;
  }

  /** Whether a cancel that came now would call a listener. */
  get hasListener(): boolean {
    const signals = this.#controller ? [this.#controller.signal, ...this.#keptSignals()] : [];
    return signals.some((signal) => !signal.aborted && getEventListeners(signal, "abort").length > 0);
  }

  /** Keeps a signal, or a request that follows one, from the garbage collector. */
  keep(value: unknown): void {
    this.#kept.push(value);
  }

  /** After a crash, the program gets a new signal. */
  forgetSignal(): void {
    this.#controller = this.stop = undefined;
  }

  close(): void {
    // Node never collects a timeout's or a combined signal that has a listener, and through it would keep the whole run.
    for (const signal of this.#keptSignals()) {
      for (const listener of getEventListeners(signal, "abort"))
        signal.removeEventListener("abort", listener as () => void);
    }
    this.#kept.length = 0;
  }

  #keptSignals(): AbortSignal[] {
    return this.#kept.filter((value) => value instanceof AbortSignal);
  }
}
