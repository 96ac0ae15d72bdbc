import { freemem, totalmem } from "node:os";
import { setImmediate } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import type { Progress, VerifyOptions } from "../finding.ts";
import type { StateGraph } from "../space.ts";
import { type Deadline, hasPassed, overtime, timeUpReason } from "./deadline.ts";

// Kept from load time, since programs under test run on a fake clock.
const nextTurn = setImmediate;
const now = performance.now.bind(performance);
const PAUSE_INTERVAL_MS = 40;
const MEGABYTE = 2 ** 20;
/** The most of the heap's limit that is for young objects, which cannot hold what a search keeps. V8 does not tell it. */
const YOUNG_GENERATION = (Number.parseInt(process.versions.node, 10) < 23 ? 48 : 192) * MEGABYTE;

export const INTERRUPTED = "The search was interrupted.";

export type PacerOptions = Pick<VerifyOptions, "signal" | "onProgress" | "deadline">;

/** When to pause next, and what was reported last. All the pacers of one check share it. */
interface Pulse {
  due: number;
  latest: Progress;
}

/**
 * Lets a long search report progress, and tells it when to stop. Between two pieces of work, a search does this:
 *
 * @example
 * if (pacer.due) await pacer.pause(progress);
 * if (pacer.stopped) return { cut: pacer.stopped };
 */
export class Pacer {
  readonly #options: PacerOptions;
  readonly #pulse: Pulse;

  constructor(
    options: PacerOptions,
    pulse: Pulse = { due: now() + PAUSE_INTERVAL_MS, latest: { search: "exhaustive", count: 0, unit: "states" } },
  ) {
    this.#options = options;
    this.#pulse = pulse;
  }

  /** Why the search must stop now, if it must: an interrupt, or the end of its time. Use it as the `cut`, unchanged. */
  get stopped(): string | undefined {
    if (this.interrupted) return INTERRUPTED;
    return hasPassed(this.deadline) ? this.timeUp : undefined;
  }

  get interrupted(): boolean {
    return this.#options.signal?.aborted ?? false;
  }

  get deadline(): Deadline | undefined {
    return this.#options.deadline;
  }

  /** What `stopped` is once the time is up. Undefined with no time limit. */
  get timeUp(): string | undefined {
    return this.deadline && timeUpReason(this.deadline);
  }

  /** A pacer for a part of the work, which has a deadline of its own. */
  until(deadline: Deadline | undefined): Pacer {
    return new Pacer({ ...this.#options, deadline }, this.#pulse);
  }

  /** A pacer for shrinking, which may go on after the search has had its share of the time. */
  overtime(): Pacer {
    return this.until(overtime(this.deadline));
  }

  /** Whether it is time for `pause`. */
  get due(): boolean {
    return now() > this.#pulse.due;
  }

  /** Reports the latest progress again, so that synchronous work is not taken to be stuck. */
  heartbeat(): void {
    if (!this.due) return;
    this.#options.onProgress?.(this.#pulse.latest);
    this.#pulse.due = now() + PAUSE_INTERVAL_MS;
  }

  /** Reports progress and lets the event loop run, so that an interrupt can arrive. */
  async pause(progress = this.#pulse.latest): Promise<void> {
    this.#pulse.latest = progress;
    this.#options.onProgress?.(progress);
    await nextTurn();
    this.#pulse.due = now() + PAUSE_INTERVAL_MS;
  }
}

export interface Limits {
  readonly states: number;
  /** New actor snapshots. Each costs real XState transitions, so a context that grows runs into this first. */
  readonly snapshots: number;
  /** Characters of new keys, which bounds contexts and inboxes that grow longer. */
  readonly characters: number;
}

export interface SpaceOptions {
  readonly limits: Limits;
  readonly pacer: Pacer;
  readonly maxDepth?: number;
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
    const { stopped } = this.pacer;
    if (stopped !== undefined) return stopped;
    if (states > limits.states) return this.#stopped(`its limit of ${count(limits.states)} states`);
    if (snapshots - this.#start.snapshots > limits.snapshots)
      return this.#stopped(`its limit of ${count(limits.snapshots)} actor snapshots`);
    if (characters - this.#start.characters > limits.characters)
      return this.#stopped(`its limit of ${count(limits.characters)} characters of stored context`);
    return undefined;
  }

  /** The reason to stop for lack of memory, given that `needed` more bytes may be asked for at once. */
  lowOnMemory(needed: number): string | undefined {
    const reason = lowOnMemory(needed);
    return reason && `${reason} ${this.#space.growth()}`;
  }

  #stopped(limit: string): string {
    return `The search stopped at ${limit}. ${this.#space.growth()}`;
  }
}

/** The reason to stop for lack of memory, if there is one. A search that stores what it has seen asks after each pause. */
export function lowOnMemory(needed = 0): string | undefined {
  const heap = getHeapStatistics();
  const usable = Math.max(heap.heap_size_limit - YOUNG_GENERATION, heap.heap_size_limit / 4);
  const heapFull = heap.used_heap_size > usable * 0.7;
  const machineFull = needed > 32 * MEGABYTE && freeMemory() < needed + 256 * MEGABYTE;
  return heapFull || machineFull ? "The search stopped at the end of the available memory." : undefined;
}

/** Within a container's limit, if there is one. Only on Linux does `freemem` count what caches would give back. */
function freeMemory(): number {
  const allowed = (process.constrainedMemory() || totalmem()) - process.memoryUsage.rss();
  return process.platform === "linux" ? Math.min(allowed, freemem()) : allowed;
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}
