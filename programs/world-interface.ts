import type { Readable, Writable } from "node:stream";
import type { Status } from "../models/status.ts";
import type { Callback } from "./seam.ts";

/** How one request is sent. */
export interface CallOptions {
  /** The idempotency key. Without one, every request is new to the provider. */
  readonly key?: string;
  /** If it is already aborted, nothing is sent. If it aborts later, the wait ends but the request stays on its way. */
  readonly signal?: AbortSignal;
  /** `false` for a call that changes nothing, such as a search. The first request for an ID decides. Default true. */
  readonly effect?: boolean;
  /** Called when a `webhook` provider answers "accepted". The call goes on waiting for its callback. */
  readonly onAccepted?: () => void;
}

/** How a pause ends and is shown. */
export interface PauseOptions {
  /** An abort rejects the pause with the signal's reason. */
  readonly signal?: AbortSignal;
  /** The column that its step has in a story. Default `agent`. */
  readonly lane?: string;
  /** What the story says after the lane's name, such as "replies". It is not part of the step's name. */
  readonly text?: string;
}

export interface StartOptions {
  /** What the module finds in `process.argv`, after its own path. */
  readonly args?: readonly string[];
  /** Whether its streams are those of a terminal, at which `stdin.write("\x03")` is Ctrl-C. */
  readonly terminal?: boolean;
}

/** A module that runs as a main program. */
export interface StartedProgram {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Its handlers run within the same step. With none, it dies. Default `SIGTERM`. */
  kill(signal?: NodeJS.Signals): void;
  /** Its exit code or, as in a shell, 128 and the number of the signal that ended it. */
  readonly exited: Promise<number>;
}

/**
 * All that a program can touch. Each run has a new one. Its functions need no `this`.
 *
 * A request that gets no answer rejects with the signal's reason, or with an error whose `name` is `TimeoutError`,
 * `ProviderError` (it proves nothing) or `DeclinedError` (this request will never commit).
 */
export interface World {
  /** Aborts when the cancel arrives. */
  readonly signal: AbortSignal;
  /** Dispatches a request for the operation `id` and resolves to its receipt. A retry uses the same `id`. */
  readonly call: (id: string, options?: CallOptions) => Promise<string>;
  /** Asks whether the operation has committed. Resolves to its receipt, or to `undefined` for "not found". */
  readonly lookup: (id: string, options?: Pick<CallOptions, "signal">) => Promise<string | undefined>;
  /** Asks the provider to stop the operation. Only `fenced` means that it has not happened and never will. */
  readonly fence: (
    id: string,
    options?: Pick<CallOptions, "signal">,
  ) => Promise<"fenced" | "too-late" | "acknowledged" | "unsupported">;
  /** Gets an authorization and asks the provider to undo the operation. A repeat gets the first answer. */
  readonly compensate: (
    id: string,
    options?: Pick<CallOptions, "signal">,
  ) => Promise<"compensated" | "compensation-failed">;
  /** Records what the program says about the operation. */
  readonly report: (id: string, status: Status) => void;
  /** An effect with no provider, such as a write to your own database. It commits here and now. */
  readonly effect: (id: string) => void;
  /** Says that work which ends in `effect(id)` is sent off now. Without this, each effect is its own dispatch. */
  readonly dispatch: (id: string) => void;
  /** Adds a fact of your own to `marks`, for your predicates to read. */
  readonly mark: (name: string) => void;
  /** A scheduling point: resolves in a step of its own, so anything else may happen first. */
  readonly pause: (label: string, options?: PauseOptions) => Promise<void>;
  /** As `pause`, but its step runs `work` with real I/O and real time, to its end. `work` must not use the world. */
  readonly io: <T>(label: string, work: () => T | PromiseLike<T>) => Promise<T>;
  /** Returns one of the values at once; the search tries each. Nothing else happens in between. */
  readonly choose: <const T>(label: string, values: readonly T[]) => T;
  /** A message between parts of your own system. `deliver` runs when it arrives: late, never (`drop`) or again (`duplicate`). */
  readonly send: (label: string, deliver: () => unknown) => void;
  /** Listens for a `webhook` provider's callbacks, also after the run has ended. Async handlers can overlap. */
  readonly onCallback: (handler: (callback: Callback) => unknown) => void;
  /** The provider over HTTP. GET and HEAD are lookups; other methods are dispatches. The `route` option maps them. */
  readonly fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /**
   * Imports one of your modules, by a path relative to the calling file or by its URL. It and your modules under it are
   * evaluated afresh in each run and after each crash. Packages in `node_modules` load once.
   *
   * @example
   * const { answer } = await world.import<typeof import("./agent.ts")>("./agent.ts");
   */
  // biome-ignore lint/suspicious/noExplicitAny: with no type argument it is untyped, like an `import()` of a computed path.
  readonly import: <T = any>(path: string | URL) => Promise<T>;
  /** Runs a module, given as for `import`, as a main program: with its own modules, arguments, streams, signals and exit. */
  readonly start: (path: string | URL, options?: StartOptions) => StartedProgram;
  /**
   * Runs `work` in one fixed order, with no cancel and no fault. Its requests stay out of the ledger, and what it leaves open
   * is no leak. After a crash it runs as ordinary steps.
   */
  readonly setup: <T>(work: () => T | PromiseLike<T>) => Promise<T>;
  /** The cancel is a call of `stop`, and `signal` never aborts. No cancel comes before this call. */
  readonly stopWith: (stop: () => unknown) => void;
  /** Resolves when nothing is left to happen but intervals, unref'd timers and what set-up left waiting. */
  readonly idle: () => Promise<void>;
  /**
   * Runs work that the cancel is not meant for, such as another user's turn, and returns its promise. Its `signal` never
   * aborts. Its requests reach the provider as operations of its own, and stay out of `ledger.calls`.
   */
  readonly otherRun: <T>(label: string, work: (signal: AbortSignal) => T | PromiseLike<T>) => Promise<T>;
  /** Empty when a run starts, and all that the program keeps through a `crash`. */
  readonly durable: Map<string, unknown>;
}
