import { AsyncResource } from "node:async_hooks";
import { clearTimeout } from "node:timers";

/** The fields of Node's timers that the clock relies on. They are the same from Node 20 on; `adopt` checks them. */
interface Timeout extends NodeJS.Timeout {
  _idleTimeout: number;
  _timerArgs: unknown[] | undefined;
  _repeat: number | null;
  _destroyed: boolean;
}

interface Immediate {
  _onImmediate: (...args: unknown[]) => void;
  _argv: unknown[] | undefined;
  _destroyed: boolean;
}

export interface Timer {
  /** In milliseconds. An immediate has none. */
  readonly delay?: number;
  readonly deadline: number;
  cleared(): boolean;
  fire(): void;
}

const NEVER = 2 ** 31 - 1;

function isTimeout(resource: object): resource is Timeout {
  return "_onTimeout" in resource && "_idleTimeout" in resource && "_destroyed" in resource && "_repeat" in resource;
}

function isImmediate(resource: object): resource is Immediate {
  return "_onImmediate" in resource && "_argv" in resource && "_destroyed" in resource;
}

/**
 * Virtual time. It takes over Node's own timer objects as they are made, rather than replacing `setTimeout`, so it also
 * has those of `node:timers/promises`, of `AbortSignal.timeout` and of references that a library took when it loaded.
 */
export class Clock {
  now = 0;
  /** By deadline, then by age. */
  #timers: Timer[] = [];
  #immediates: Timer[] = [];
  readonly #adopted = new Set<object>();

  /** Call it while the timer is being constructed. False if the resource is not a timer that the clock understands. */
  adopt(resource: object): boolean {
    if (isTimeout(resource)) this.#adoptTimeout(resource);
    else if (isImmediate(resource)) this.#adoptImmediate(resource);
    else return false;
    this.#adopted.add(resource);
    return true;
  }

  has(resource: object): boolean {
    return this.#adopted.has(resource);
  }

  /** The timer that is due first. */
  nextTimer(): Timer | undefined {
    return firstLive(this.#timers);
  }

  nextImmediate(): Timer | undefined {
    return firstLive(this.#immediates);
  }

  /** Forgets every timer, so that none keeps the process alive. */
  clear(): void {
    for (const resource of this.#adopted) if (isTimeout(resource)) clearTimeout(resource);
    this.#timers = [];
    this.#immediates = [];
  }

  #adoptTimeout(timeout: Timeout): void {
    const delay = Math.trunc(timeout._idleTimeout);
    const scope = new AsyncResource("VirtualTimer");
    let current: Timer | undefined;
    const arm = (): Timeout => {
      const timer: Timer = {
        delay,
        deadline: this.now + delay,
        cleared: () => timeout._destroyed || current !== timer,
        fire: () => {
          this.now = timer.deadline;
          current = undefined;
          if (timeout._repeat) arm();
          scope.runInAsyncScope(timeout._onTimeout, timeout, ...(timeout._timerArgs ?? []));
        },
      };
      current = timer;
      this.#timers.splice(this.#timers.findLastIndex((other) => other.deadline <= timer.deadline) + 1, 0, timer);
      return timeout;
    };
    timeout._idleTimeout = NEVER;
    timeout.refresh = arm;
    arm();
  }

  #adoptImmediate(immediate: Immediate): void {
    const { _onImmediate: callback, _argv: args = [] } = immediate;
    const scope = new AsyncResource("VirtualTimer");
    let state: "queued" | "passed" | "over" = "queued";
    const clear = (): true => {
      state = "over";
      return true;
    };
    // Once the real queue has passed it, all that `clearImmediate` does is read one of these fields.
    immediate._onImmediate = () => {
      if (state === "queued") state = "passed";
      for (const field of ["_destroyed", "_onImmediate"])
        Object.defineProperty(immediate, field, { get: clear, set() {} });
    };
    this.#immediates.push({
      deadline: this.now,
      cleared: () => state === "over" || (state === "queued" && immediate._destroyed),
      fire: () => {
        state = "over";
        scope.runInAsyncScope(callback, immediate, ...args);
      },
    });
  }
}

function firstLive(timers: Timer[]): Timer | undefined {
  while (timers[0]?.cleared()) timers.shift();
  return timers[0];
}
