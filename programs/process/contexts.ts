// Carries facts about the running code along the promises and timers that it makes, as AsyncLocalStorage would. It
// adds no microtask, since saved counterexamples count them, and does nothing until there is a fact to carry.
import { executionAsyncResource } from "node:async_hooks";
import { inspect } from "node:util";
import type { OwnProcess } from "../../sandbox/owner.ts";
import type { Call, Offer, ProcessRequest, Wake } from "../seam.ts";
import { Trail, type UsersFiles } from "./places.ts";

/** Stacks cost time and memory, so a narrated run that makes more promises than this keeps no more of them. */
const MAX_TRAILS = 100_000;

/** Follows the work of one `world.otherRun`. */
export interface RunWatcher {
  readonly label: string;
  sawRequest(request: ProcessRequest): void;
  /** A signal has `ended` one of its waits or, without that, kept one from starting. */
  sawAbort(reason: unknown, ended?: { readonly request: Offer | Call; readonly byItself: boolean }): void;
}

export interface MainProgram extends OwnProcess {
  sawRequest(request: ProcessRequest): void;
  /** Whether the wake ends one of its waits or timers. */
  awaits(wake: Wake): boolean;
  /** Returns whether it has dealt with an error that nothing caught. */
  escaped(how: "unhandledRejection" | "uncaughtException", error: unknown): boolean;
}

export interface Context {
  /** The other run that the code works for. */
  readonly run?: RunWatcher | undefined;
  /** The main program that the code belongs to, if `world.start` or a command has started one. */
  readonly main?: MainProgram | undefined;
  /** Where the code came from. Only in a narrated run. */
  readonly trail?: Trail | undefined;
}

export class Contexts {
  readonly narrated: boolean;
  readonly files: UsersFiles = { suite: undefined, application: new Set() };
  #ofResource: WeakMap<object, Context> | undefined;
  /** Overrides the context of the resource that is running, for a stretch of synchronous code. */
  #entered: { readonly resource: object; readonly context: Context | undefined } | undefined;
  #trails = 0;
  /** In a narrated run, oldest first. */
  #promises: Promise<unknown>[] = [];

  constructor(narrated: boolean) {
    this.narrated = narrated;
    this.#ofResource = narrated ? new WeakMap() : undefined;
  }

  /** That of the running code. */
  get current(): Context | undefined {
    if (this.#ofResource === undefined) return undefined;
    const resource = executionAsyncResource();
    return this.#entered?.resource === resource ? this.#entered.context : this.#ofResource.get(resource);
  }

  /** The context for whatever the running code starts now. Undefined if there is nothing to carry. */
  capture(): Context | undefined {
    const context = this.current;
    if (!this.narrated) return context;
    return { ...context, trail: ++this.#trails > MAX_TRAILS ? undefined : new Trail(context?.trail, this.files) };
  }

  /** The user's line that led to the running code. It is known only in a narrated run. */
  place(): string | undefined {
    return this.narrated ? this.capture()?.trail?.place() : undefined;
  }

  /** Call it as the running code makes a promise, a timer or any other async resource. */
  carry(resource: object): void {
    const context = this.capture();
    if (context) this.#ofResource?.set(resource, context);
    if (context?.trail && !context.run && resource instanceof Promise) this.#promises.push(resource);
  }

  /** Runs the start of another run's work, or of a main program. All that it schedules belongs to that too. */
  start<T>(part: Pick<Context, "run" | "main">, action: () => T): T {
    this.#ofResource ??= new WeakMap();
    return this.within({ ...this.capture(), ...part }, action);
  }

  /** Where the newest promise was made that only the program's own code could settle, and has not. */
  blockedAt(): string | undefined {
    const pending = (promise: object): boolean =>
      /^[^{]*\{\s*<pending>/.test(inspect(promise, { depth: 0, customInspect: false }));
    const trailOf = (promise: object): Trail | undefined => this.#ofResource?.get(promise)?.trail;
    this.#promises = this.#promises.filter((promise) => pending(promise) && trailOf(promise)?.constructsPromise());
    return this.#promises.map((promise) => trailOf(promise)?.place()).findLast(Boolean);
  }

  within<T>(context: Context | undefined, action: () => T): T {
    if (this.#ofResource === undefined) return action();
    const outer = this.#entered;
    this.#entered = { resource: executionAsyncResource(), context };
    try {
      return action();
    } finally {
      this.#entered = outer;
    }
  }
}
