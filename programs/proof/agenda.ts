// The order in which a proof takes its work, and which of it falls to one part of a split proof.
//
// Invariants:
// - All the histories with the cancel between steps come first, and then those with an offset. Each are taken shortest first.
// - Tasks are taken in the order of their ranks, and a rank does not depend on the split. So the first find of the whole
//   search is the find with the lowest rank among the parts.
// - Every part takes the first tasks, until there are enough to deal out. What follows from a task is its owner's.
import { createHash } from "node:crypto";
import type { Part } from "../../checker/finding.ts";
import type { Branch, Hearing } from "./branch.ts";

/** The tasks that there must be for each part before they are dealt out. */
const HAND = 16;

/** A step that sets the process going, yet to be followed. */
export interface Task {
  readonly branch: Branch;
  /** With none, the task is to try each offset at a midpoint. */
  readonly hearing?: Hearing;
  /** Set to take this step in its interrupted form, with this reaction. */
  readonly interrupting?: Branch["history"];
  /** Whether it starts a history of its own, and does not just lengthen its parent's. */
  readonly forks: boolean;
  readonly parent?: Task;
  /** Its place among its parent's tasks. */
  readonly place: readonly number[];
}

interface Entry {
  readonly task: Task;
  readonly generation: number;
  /** For a task with offsets: the generation in which its step was interrupted. */
  readonly since: number;
  /** A number that all the parts agree on, for a task that all of them take. */
  serial: number | undefined;
}

export class Agenda {
  /** Whether the histories with no offset are all done. */
  offsets = false;
  /** Whether any work has been left to other parts. */
  split = false;
  size = 0;
  readonly #part: Part;
  readonly #hash = createHash("sha256");
  /** By generation. */
  #queues: Entry[][] = [[]];
  #later: Entry[][] = [];
  #generation = 0;
  #next = 0;
  #serials = 0;
  #dealt = false;
  #current: Entry | undefined;

  constructor(part: Part = { index: 1, count: 1 }) {
    this.#part = part;
  }

  /** Equal for parts that began with the same tasks, and so have dealt out the same ones. */
  get fingerprint(): string {
    return this.#hash.copy().digest("hex").slice(0, 16);
  }

  /** The rank of the task at hand. Ranks compare as words do. */
  get rank(): number[] {
    const places: number[] = [];
    for (let task = this.#current?.task; task; task = task.parent) places.unshift(...task.place);
    const { generation = -1, since = 0 } = this.#current ?? {};
    return [Number(this.offsets), generation, -since, ...places];
  }

  /** Every run of up to this many steps has been covered. Without `withOffsets`: every one that has no offset. */
  depth(withOffsets: boolean): number {
    const pending = this.offsets && !withOffsets ? [] : this.#queues.slice(this.#generation);
    const waiting = [...pending, ...(withOffsets ? this.#later : [])].flat();
    return waiting.reduce((least, { task }) => Math.min(least, task.branch.depth), Number.POSITIVE_INFINITY);
  }

  /** Adds a task that follows from the one at hand. `offset` is the number of its offset, if it is one. */
  add(task: Task, offset?: number): void {
    const { generation = -1, since = 0, serial } = this.#current ?? { serial: 0 };
    const dealt = offset !== undefined && serial !== undefined;
    if (dealt && !this.#isOurs(serial + offset)) return;
    const postponed = task.interrupting !== undefined && !this.offsets;
    const entry: Entry = {
      task,
      generation: generation + 1,
      since: postponed ? generation + 1 : since,
      serial: dealt || serial === undefined ? undefined : this.offsets ? serial : this.#serials++,
    };
    const queues = postponed ? this.#later : this.#queues;
    while (queues.length <= entry.generation) queues.push([]);
    queues[entry.generation]?.push(entry);
    this.size += 1;
  }

  /** The next task. Without `withOffsets`, only those that have none. */
  take(withOffsets: boolean): Task | undefined {
    while (this.#next === (this.#queues[this.#generation]?.length ?? 0)) {
      this.#queues[this.#generation++] = [];
      this.#next = 0;
      if (this.#generation >= this.#queues.length) {
        if (this.offsets || !withOffsets) return undefined;
        [this.offsets, this.#queues, this.#generation] = [true, this.#later, 0];
      }
      if (!this.offsets && !this.#dealt) this.#deal();
    }
    this.size -= 1;
    this.#current = this.#queues[this.#generation]?.[this.#next++];
    return this.#current?.task;
  }

  #deal(): void {
    const queue = this.#queues[this.#generation] ?? [];
    const { count } = this.#part;
    if (count === 1) return;
    this.#hash.update(queue.map(({ task }) => task.hearing).join());
    if (queue.length < HAND * count) return;
    this.#dealt = true;
    // Each round starts one further on, since alike tasks come at even intervals.
    const ours = queue.filter((_, index) => this.#isOurs(index + Math.floor(index / count)));
    for (const entry of ours) entry.serial = undefined;
    this.size -= queue.length - ours.length;
    this.#queues[this.#generation] = ours;
  }

  #isOurs(turn: number): boolean {
    const { index, count } = this.#part;
    this.split ||= count > 1;
    return turn % count === index - 1;
  }
}
