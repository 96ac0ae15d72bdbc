import { remove, type Stage } from "../scheduler/stage.ts";
import type { Offer } from "../scheduler/steps.ts";

/** What the world rejects with. A program that ends with one has not thrown unexpectedly. */
export class WorldError extends Error {
  constructor(name: "TimeoutError" | "ProviderError" | "DeclinedError", message: string) {
    // Searches make very many of these, and a stack would only show the scheduler.
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = limit;
    this.name = name;
  }
}

/** What a wait gives if its signal has aborted before it begins. */
export function abortedAlready(stage: Stage, signal: AbortSignal | undefined): Promise<never> | undefined {
  if (!signal?.aborted) return undefined;
  stage.abortReasons.push(signal.reason);
  return Promise.reject(signal.reason);
}

/** A promise that the program holds. It ends with an answer, an abort, a timeout or a crash. */
export class Wait<T> {
  readonly promise: Promise<T>;
  open = true;
  readonly #stage: Stage;
  /** The steps that make sense only while it is open. */
  readonly #offers: Offer[] = [];
  #resolve!: (value: T) => void;
  #reject!: (error: unknown) => void;
  #unlisten: (() => void) | undefined;

  /** `aborted` runs when the signal ends the wait. The signal must not be aborted yet. */
  constructor(stage: Stage, signal: AbortSignal | undefined, aborted?: () => void) {
    this.#stage = stage;
    this.promise = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    stage.waits.add(this.#close);
    if (signal === undefined) return;
    const listener = (): void => {
      stage.abortReasons.push(signal.reason);
      this.reject(signal.reason);
      aborted?.();
    };
    signal.addEventListener("abort", listener);
    this.#unlisten = () => signal.removeEventListener("abort", listener);
  }

  /** Withdraws the offer when the wait ends. */
  tie(offer: Offer): void {
    this.#offers.push(offer);
  }

  resolve(value: T): void {
    if (this.open) this.#resolve(value);
    this.#close();
  }

  reject(error: unknown): void {
    if (this.open) this.#reject(error);
    this.#close();
  }

  readonly #close = (): void => {
    if (!this.open) return;
    this.open = false;
    this.#unlisten?.();
    this.#stage.waits.delete(this.#close);
    for (const offer of this.#offers) {
      remove(this.#stage.due, offer);
      remove(this.#stage.timeouts, offer);
    }
  };
}
