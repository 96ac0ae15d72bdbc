// Takes over Node's own timer objects as they are made. Replacing `setTimeout` would miss `node:timers/promises`,
// `AbortSignal.timeout`, and the references that a library took when it loaded.
import { AsyncResource } from "node:async_hooks";
import { clearTimeout } from "node:timers";

/** What the timers of a process tell whoever decides when they fire. The process numbers its own timers. */
export type TimerRequest =
  /** `delay` is in milliseconds. A `setImmediate` has none. */
  | {
      readonly type: "start-timer";
      readonly timer: number;
      readonly delay: number | undefined;
      readonly repeats?: true;
    }
  | { readonly type: "clear-timer"; readonly timer: number }
  | { readonly type: "change-timer"; readonly timer: number; readonly changes: { readonly ref: boolean } };

/** The private fields of Node's timers that are used here. They are the same from Node 20 on; `adopt` checks them. */
interface Timeout extends NodeJS.Timeout {
  _idleTimeout: number;
  _timerArgs: unknown[] | undefined;
  _repeat: number | null;
  _destroyed: boolean;
}

interface Immediate extends NodeJS.Immediate {
  _onImmediate: (...args: unknown[]) => void;
  _argv: unknown[] | undefined;
  _destroyed: boolean;
}

interface Pending {
  readonly isImmediate?: boolean;
  cleared(): boolean;
  hasRef(): boolean;
  /** What the environment was last told of `hasRef`. */
  reportedRef?: boolean;
  fire(): void;
}

/** The longest delay that Node accepts. The real timer is given this, so that it never fires. */
const NEVER = 2 ** 31 - 1;

function isTimeout(resource: object): resource is Timeout {
  return "_onTimeout" in resource && "_idleTimeout" in resource && "_destroyed" in resource && "_repeat" in resource;
}

function isImmediate(resource: object): resource is Immediate {
  return "_onImmediate" in resource && "_argv" in resource && "_destroyed" in resource;
}

/** The timers of one process. The environment decides when each fires. */
export class Timers {
  readonly #submit: (request: TimerRequest) => void;
  readonly #adopted = new Set<object>();
  readonly #pending = new Map<number, Pending>();
  #count = 0;

  constructor(submit: (request: TimerRequest) => void) {
    this.#submit = submit;
  }

  /** Call it while the timer is being constructed. Returns false if the resource is not a timer. */
  adopt(resource: object): boolean {
    if (isTimeout(resource)) this.#adoptTimeout(resource);
    else if (isImmediate(resource)) this.#adoptImmediate(resource);
    else return false;
    this.#adopted.add(resource);
    return true;
  }

  /** How many are waiting to fire. */
  get size(): number {
    return this.#pending.size;
  }

  get hasImmediate(): boolean {
    return [...this.#pending.values()].some(({ isImmediate }) => isImmediate);
  }

  /** The number of the newest. */
  get count(): number {
    return this.#count;
  }

  /** Undefined for one that has fired or been cleared. */
  hasRef(timer: number): boolean | undefined {
    const pending = this.#pending.get(timer);
    return pending?.cleared() === false ? pending.hasRef() : undefined;
  }

  /** The timer never fires. */
  drop(timer: number): void {
    if (this.#pending.delete(timer)) this.#submit({ type: "clear-timer", timer });
  }

  has(resource: object): boolean {
    return this.#adopted.has(resource);
  }

  fire(timer: number): void {
    const pending = this.#pending.get(timer);
    this.#pending.delete(timer);
    pending?.fire();
  }

  /** Tells the environment of each clearing, `ref()` and `unref()`. Node has no hook for them, so call it after each step. */
  reportChanges(): void {
    for (const [timer, pending] of this.#pending) {
      const ref = pending.hasRef();
      if (pending.cleared()) {
        this.#pending.delete(timer);
        this.#submit({ type: "clear-timer", timer });
      } else if (ref !== (pending.reportedRef ?? true)) this.#submit({ type: "change-timer", timer, changes: { ref } });
      pending.reportedRef = ref;
    }
  }

  /** Forgets every timer, so that none keeps Node alive. */
  clear(): void {
    for (const resource of this.#adopted) if (isTimeout(resource)) clearTimeout(resource);
    this.#pending.clear();
  }

  #start(delay: number | undefined, pending: Pending, repeats = false): void {
    this.#pending.set(++this.#count, pending);
    this.#submit({ type: "start-timer", timer: this.#count, delay, ...(repeats && { repeats }) });
  }

  #adoptTimeout(timeout: Timeout): void {
    const delay = Math.trunc(timeout._idleTimeout);
    const scope = new AsyncResource("VirtualTimer");
    let starts = 0;
    const start = (): Timeout => {
      const nth = ++starts;
      const pending = {
        cleared: () => timeout._destroyed || starts !== nth,
        hasRef: () => timeout.hasRef(),
        fire: () => {
          if (timeout._repeat) scope.runInAsyncScope(start);
          scope.runInAsyncScope(timeout._onTimeout, timeout, ...(timeout._timerArgs ?? []));
        },
      };
      this.#start(delay, pending, Boolean(timeout._repeat));
      return timeout;
    };
    timeout._idleTimeout = NEVER;
    timeout.refresh = start;
    start();
  }

  #adoptImmediate(immediate: Immediate): void {
    const { _onImmediate: callback, _argv: args = [] } = immediate;
    const scope = new AsyncResource("VirtualTimer");
    let state: "queued" | "passed" | "cleared" = "queued";
    const clear = (): true => {
      state = "cleared";
      return true;
    };
    // Node's real queue soon passes it. From then on, all that `clearImmediate` does is read one of these fields.
    immediate._onImmediate = () => {
      state = "passed";
      for (const field of ["_destroyed", "_onImmediate"])
        Object.defineProperty(immediate, field, { get: clear, set() {} });
    };
    let ref = true;
    // Node's own `hasRef` is false for every immediate that its queue has passed.
    immediate.unref = () => {
      ref = false;
      return immediate;
    };
    this.#start(undefined, {
      isImmediate: true,
      hasRef: () => ref,
      cleared: () => state === "cleared" || (state === "queued" && immediate._destroyed),
      fire: () => scope.runInAsyncScope(callback, immediate, ...args),
    });
  }
}
