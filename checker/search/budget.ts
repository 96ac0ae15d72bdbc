import { freemem, totalmem } from "node:os";
import { setImmediate } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import type { Progress, VerifyOptions } from "../finding.ts";
import type { StateGraph } from "../space.ts";

// Kept from load time, since programs under test run on a fake clock.
const nextTurn = setImmediate;
const now = performance.now.bind(performance);
const PAUSE_INTERVAL_MS = 40;
const MEGABYTE = 2 ** 20;

export const INTERRUPTED = "The search was interrupted.";

/** Lets a long search report progress and notice an interrupt. */
export class Pacer {
  readonly #options: Pick<VerifyOptions, "signal" | "onProgress">;
  #due = now() + PAUSE_INTERVAL_MS;
  #latest: Progress = { search: "exhaustive", count: 0, unit: "states" };

  constructor(options: Pick<VerifyOptions, "signal" | "onProgress">) {
    this.#options = options;
  }

  get interrupted(): boolean {
    return this.#options.signal?.aborted ?? false;
  }

  /** Whether it is time for `pause`. */
  get due(): boolean {
    return now() > this.#due;
  }

  /** Reports the latest progress again, so that synchronous work is not taken to be stuck. */
  heartbeat(): void {
    if (!this.due) return;
    this.#options.onProgress?.(this.#latest);
    this.#due = now() + PAUSE_INTERVAL_MS;
  }

  /** Reports progress and lets the event loop run, so that an interrupt can arrive. */
  async pause(progress = this.#latest): Promise<void> {
    this.#latest = progress;
    this.#options.onProgress?.(progress);
    await nextTurn();
    this.#due = now() + PAUSE_INTERVAL_MS;
  }
}

export interface Limits {
  readonly states: number;
  /** New actor snapshots. Each costs real XState transitions, so a context that grows runs into this first. */
  readonly snapshots: number;
  /** Characters of new keys, which bounds contexts and inboxes that grow longer. */
  readonly characters: number;
}

/** Says when a search over a space has to stop, and why. */
export class Budget {
  readonly states: number;
  readonly pacer: Pacer;
  readonly #space: StateGraph;
  readonly #limits: Limits;
  readonly #start: ReturnType<StateGraph["load"]>;

  constructor(space: StateGraph, limits: Limits, pacer: Pacer) {
    this.states = limits.states;
    this.pacer = pacer;
    this.#space = space;
    this.#limits = limits;
    this.#start = space.load();
  }

  /** The reason to stop now, if there is one. Cheap enough to ask every few dozen states. */
  exceeded(states: number): string | undefined {
    const { snapshots, characters } = this.#space.load();
    const limits = this.#limits;
    if (this.pacer.interrupted) return INTERRUPTED;
    if (states > limits.states) return this.#stopped(`its limit of ${count(limits.states)} states`);
    if (snapshots - this.#start.snapshots > limits.snapshots)
      return this.#stopped(`its limit of ${count(limits.snapshots)} actor snapshots`);
    if (characters - this.#start.characters > limits.characters)
      return this.#stopped(`its limit of ${count(limits.characters)} characters of stored context`);
    return undefined;
  }

  /** The reason to stop for lack of memory, given that `needed` more bytes may be asked for at once. */
  lowOnMemory(needed: number): string | undefined {
    const heap = getHeapStatistics();
    // The limit counts the young generation too, which cannot hold what a search keeps.
    const heapFull = heap.used_heap_size > (heap.heap_size_limit - 48 * MEGABYTE) * 0.7;
    const machineFull = needed > 32 * MEGABYTE && freeMemory() < needed + 256 * MEGABYTE;
    return heapFull || machineFull ? this.#stopped("the end of the available memory") : undefined;
  }

  #stopped(limit: string): string {
    return `The search stopped at ${limit}. ${this.#space.growth()}`;
  }
}

/** Within a container's limit, if there is one. Only on Linux does `freemem` count what caches would give back. */
function freeMemory(): number {
  const allowed = (process.constrainedMemory() || totalmem()) - process.memoryUsage.rss();
  return process.platform === "linux" ? Math.min(allowed, freemem()) : allowed;
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}
