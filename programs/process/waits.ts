import type { AnswerWake, Call, Offer, Story } from "../seam.ts";
import type { ProcessCore } from "./supervisor.ts";

export interface Settle<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

export interface OfferOptions {
  /** Real work to finish before the answer is heard. */
  prepare?(): Promise<void>;
  /** It is called only while a story is told. */
  story?(): Story;
}

export interface WaitOptions<T> extends OfferOptions {
  /** An abort rejects the wait with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** For a story: what is not sent if the signal has already aborted. */
  unsent?(): string;
  /** Settles the wait, or leaves it open for a later answer. */
  hear(wake: AnswerWake, settle: Settle<T>): void;
  /** Is given a function that ends the wait as an abort would. */
  started?(abandon: (reason: unknown) => void): void;
  /** Called when that function or the signal has ended the wait. */
  abandoned?(): void;
}

interface OpenWait {
  hear(wake: AnswerWake): void;
  readonly prepare: (() => Promise<void>) | undefined;
  /** Undefined for an offer that survives a crash. */
  readonly close: (() => void) | undefined;
}

/** The offers and calls of a process that are still open. Each ends with an answer, a withdrawal or a crash. */
export class Waits {
  readonly #process: ProcessCore;
  readonly #open = new Map<number, OpenWait>();
  #count = 0;

  constructor(process: ProcessCore) {
    this.#process = process;
  }

  /** Calls `take` when one of the ways is taken. Returns a function that withdraws the offer. */
  offer(offer: Offer, take: (wake: AnswerWake) => void, options: OfferOptions = {}): () => void {
    const wait = ++this.#count;
    const close = (): boolean => this.#open.delete(wait);
    const mayRepeat = offer.ways.some(({ fault }) => fault === "duplicate");
    const hear = (wake: AnswerWake): void => {
      if (!mayRepeat) close();
      take(wake);
    };
    this.#register(wait, hear, offer.lasting ? undefined : close, options);
    this.#submit(offer, wait, options);
    return () => {
      if (close()) this.#process.submit({ type: "withdraw", wait });
    };
  }

  /** Returns a rejected promise if the signal has already aborted. `unsent` then names the request, for the story. */
  refuseAborted(signal: AbortSignal | undefined, unsent?: () => string): Promise<never> | undefined {
    if (!signal?.aborted) return undefined;
    const { contexts, faults } = this.#process;
    if (contexts.narrated && unsent) this.#process.tell(`${unsent()} is not sent, because its signal has aborted`);
    faults.abortReasons.push(signal.reason);
    contexts.capture()?.run?.sawAbort(signal.reason);
    return Promise.reject(signal.reason);
  }

  /** The same as a promise, which a signal can end. With a signal that has already aborted, nothing is submitted. */
  start<T>(request: Offer | Call, options: WaitOptions<T>): Promise<T> {
    const { signal, hear, started, abandoned } = options;
    const refusal = this.refuseAborted(signal, options.unsent);
    if (refusal) return refusal;
    const { contexts, faults } = this.#process;
    const wait = ++this.#count;
    const run = contexts.capture()?.run;
    const promise = new Promise<T>((resolve, reject) => {
      const close = (): void => {
        this.#open.delete(wait);
        signal?.removeEventListener("abort", abort);
      };
      const settle: Settle<T> = {
        resolve: (value) => {
          close();
          resolve(value);
        },
        reject: (error) => {
          close();
          reject(error);
        },
      };
      const abandon = (reason: unknown): void => {
        if (!this.#open.has(wait)) return;
        faults.abortReasons.push(reason);
        run?.sawAbort(reason, { request, byItself: contexts.capture()?.run === run });
        settle.reject(reason);
        abandoned?.();
        this.#process.submit({ type: "withdraw", wait });
      };
      const abort = (): void => abandon(signal?.reason);
      started?.(abandon);
      signal?.addEventListener("abort", abort);
      this.#register(wait, (wake) => hear(wake, settle), close, options);
    });
    this.#submit(request, wait, options);
    return promise;
  }

  /** Whether any is open that would end with a crash. */
  get any(): boolean {
    for (const { close } of this.#open.values()) if (close) return true;
    return false;
  }

  get anyAtAll(): boolean {
    return this.#open.size > 0;
  }

  get(wait: number): OpenWait | undefined {
    return this.#open.get(wait);
  }

  /** Ends a wait without telling the code that began it. One that survives a crash stays. */
  drop(wait: number): void {
    const close = this.#open.get(wait)?.close;
    close?.();
    if (close) this.#process.submit({ type: "withdraw", wait });
  }

  /** Gives up the waits without telling the program, as the death of its process would. */
  clear(): void {
    for (const wait of this.#open.values()) wait.close?.();
  }

  #register(wait: number, hear: OpenWait["hear"], close: OpenWait["close"], { prepare }: OfferOptions): void {
    const { contexts } = this.#process;
    const context = contexts.capture();
    this.#open.set(wait, { hear: (wake) => contexts.within(context, () => hear(wake)), prepare, close });
  }

  #submit(request: Offer | Call, wait: number, { story }: OfferOptions): void {
    this.#process.submit(Object.assign(request, { wait }), this.#process.contexts.narrated ? story?.() : undefined);
  }
}
