// Carries facts about the running code along the promises and timers that it makes, as AsyncLocalStorage would. It
// adds no microtask, since saved counterexamples count them, and does nothing until there is a fact to carry.
import { executionAsyncResource } from "node:async_hooks";
import { Trail } from "./places.ts";

/** Stacks cost time and memory, so a narrated run that makes more promises than this keeps no more of them. */
const MAX_TRAILS = 100_000;

export interface Context {
  /** Where the code came from. Only in a narrated run. */
  readonly trail?: Trail | undefined;
}

export class Contexts {
  readonly narrated: boolean;
  readonly #ofResource: WeakMap<object, Context> | undefined;
  /** Overrides the context of the resource that is running, for a stretch of synchronous code. */
  #entered: { readonly resource: object; readonly context: Context | undefined } | undefined;
  #trails = 0;

  constructor(narrated: boolean) {
    this.narrated = narrated;
    this.#ofResource = narrated ? new WeakMap() : undefined;
  }

  /** The context for whatever the running code starts now. Undefined if there is nothing to carry. */
  capture(): Context | undefined {
    if (this.#ofResource === undefined) return undefined;
    const resource = executionAsyncResource();
    const context = this.#entered?.resource === resource ? this.#entered.context : this.#ofResource.get(resource);
    if (!this.narrated) return context;
    return { ...context, trail: ++this.#trails > MAX_TRAILS ? undefined : new Trail(context?.trail) };
  }

  /** Call it as the running code makes a promise, a timer or any other async resource. */
  carry(resource: object): void {
    const context = this.capture();
    if (context) this.#ofResource?.set(resource, context);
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
