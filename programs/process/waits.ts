import type { AnswerWake, AwaitedRequest, ProcessRequest } from "../seam.ts";
import type { Contexts } from "./contexts.ts";

export interface Settle<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

export interface WaitOptions<T> {
  /** An abort rejects the wait with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** Settles the wait, or leaves it open for a later answer. */
  hear(wake: AnswerWake, settle: Settle<T>): void;
  /** Real work to finish before the answer is heard. */
  prepare?(): Promise<void>;
  /** Is given a function that ends the wait as an abort would. */
  started?(abandon: (reason: unknown) => void): void;
  /** Called when that function or the signal has ended the wait. */
  abandoned?(): void;
}

interface OpenWait {
  hear(wake: AnswerWake): void;
  readonly prepare: (() => Promise<void>) | undefined;
  close(): void;
}

function requestText(request: AwaitedRequest): string | undefined {
  if (request.type === "pause" || request.type === "read-body") return undefined;
  const noun = { dispatch: "request", "ask-model": "request", lookup: "lookup", fence: "fence", compensate: "undo" };
  return `the ${noun[request.type]} for ${request.call}`;
}

/** The promises that a program holds for its requests. Each ends with an answer, an abort or a crash. */
export class Waits {
  /** The reasons of the signals that have ended a wait or kept it from starting. */
  readonly abortReasons: unknown[] = [];
  readonly #submit: (request: ProcessRequest) => void;
  readonly #contexts: Contexts;
  readonly #open = new Map<number, OpenWait>();
  #count = 0;

  constructor(submit: (request: ProcessRequest) => void, contexts: Contexts) {
    this.#contexts = contexts;
    this.#submit = submit;
  }

  /** Returns a rejected promise if the signal has already aborted. `unsent` then names the request, for the story. */
  refuseAborted(signal: AbortSignal | undefined, unsent?: () => string | undefined): Promise<never> | undefined {
    if (!signal?.aborted) return undefined;
    const subject = this.#contexts.narrated ? unsent?.() : undefined;
    if (subject !== undefined) this.#submit({ type: "unsent", subject });
    this.abortReasons.push(signal.reason);
    this.#contexts.capture()?.run?.sawAbort(signal.reason);
    return Promise.reject(signal.reason);
  }

  /** Submits the request and waits for its answer. With a signal that has already aborted, nothing is submitted. */
  start<T>(request: AwaitedRequest, { signal, hear, prepare, started, abandoned }: WaitOptions<T>): Promise<T> {
    const refusal = signal?.aborted && this.refuseAborted(signal, () => requestText(request));
    if (refusal) return refusal;
    const wait = ++this.#count;
    const context = this.#contexts.capture();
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
        this.abortReasons.push(reason);
        context?.run?.sawAbort(reason, { request, byItself: this.#contexts.capture()?.run === context.run });
        settle.reject(reason);
        abandoned?.();
        this.#submit({ type: "abandon", wait });
      };
      const abort = (): void => abandon(signal?.reason);
      started?.(abandon);
      signal?.addEventListener("abort", abort);
      this.#open.set(wait, {
        hear: (wake) => this.#contexts.within(context, () => hear(wake, settle)),
        prepare,
        close,
      });
    });
    this.#submit(Object.assign(request, { wait }));
    return promise;
  }

  get size(): number {
    return this.#open.size;
  }

  get(wait: number): OpenWait | undefined {
    return this.#open.get(wait);
  }

  /** Gives up every wait without telling the program, as the death of its process would. */
  clear(): void {
    for (const wait of this.#open.values()) wait.close();
  }
}
