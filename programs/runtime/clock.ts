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
  cleared(): boolean;
  fire(): void;
}

/** A timeout that is waiting. When it was set is known only within limits, since the steps before it took some time. */
interface Armed extends Timer {
  /** If those steps took no time. */
  readonly deadline: number;
  /** If they took as long as they could without another timer firing. */
  readonly latest: number;
  /** Timers of one era are a known time apart. */
  readonly era: number;
}

/** How long a slow step takes when no timer limits it: longer than any usual lease, token or cache entry lasts. */
const LONG = 31 * 24 * 3_600_000;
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
  #timers: Armed[] = [];
  #immediates: Timer[] = [];
  readonly #adopted = new Set<object>();
  #eras = 0;
  /** The era of the code that is running, and the latest that the time could be. */
  #era = 0;
  #latest = 0;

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

  /** The later timers that can fire first, because every timer ahead of them was set after a step that may have been slow. */
  overtaking(): Timer[] {
    const timers: Timer[] = [];
    let [era, latest] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
    for (const timer of this.#timers) {
      if (timer.cleared()) continue;
      if (timer.era < era && timer.deadline < latest) timers.push(timer);
      era = Math.min(era, timer.era);
      latest = Math.min(latest, timer.latest);
    }
    return timers.slice(1);
  }

  /** How far the clock can move with no timer firing. */
  get leeway(): number {
    const next = firstLive(this.#timers);
    return next ? Math.max(0, next.deadline - this.now - 1) : LONG;
  }

  /** Lets a long time pass, as if the process had been suspended. Timers that fall due meanwhile fire late. */
  suspend(): void {
    this.now += LONG;
  }

  /** Call it before each step of the program's code: unless a timer causes it, it came after an unknown wait. */
  beginStep(): void {
    this.#era = ++this.#eras;
    this.#latest = firstLive(this.#timers) ? this.#limit(Number.POSITIVE_INFINITY) : this.now;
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

  /** The time cannot be later than a timer that has yet to fire. */
  #limit(time: number): number {
    const limit = this.#timers.reduce(
      (least, timer) => (timer.cleared() ? least : Math.min(least, timer.latest)),
      time,
    );
    return Math.max(this.now, limit);
  }

  #adoptTimeout(timeout: Timeout): void {
    const delay = Math.trunc(timeout._idleTimeout);
    const scope = new AsyncResource("VirtualTimer");
    let current: Armed | undefined;
    const arm = (): Timeout => {
      const timer: Armed = {
        delay,
        deadline: this.now + delay,
        latest: this.#latest + delay,
        era: this.#era,
        cleared: () => timeout._destroyed || current !== timer,
        fire: () => {
          current = undefined;
          this.now = Math.max(this.now, timer.deadline);
          this.#era = timer.era;
          this.#latest = this.#limit(timer.latest);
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
    const [era, latest] = [this.#era, this.#latest];
    this.#immediates.push({
      cleared: () => state === "over" || (state === "queued" && immediate._destroyed),
      fire: () => {
        state = "over";
        this.#era = era;
        this.#latest = this.#limit(latest);
        scope.runInAsyncScope(callback, immediate, ...args);
      },
    });
  }
}

function firstLive<T extends Timer>(timers: T[]): T | undefined {
  while (timers[0]?.cleared()) timers.shift();
  return timers[0];
}
