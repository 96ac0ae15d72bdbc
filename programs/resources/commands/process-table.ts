// The processes that one execution has started, as the system would list and signal them.
import { constants } from "node:os";
import { MAX_PID } from "../../process/process.ts";

export interface Entry {
  readonly pid: number;
  readonly group: number;
  readonly line: string;
  parent(): number;
  /** One that has died is there until its parent has heard of that. */
  exists(): boolean;
  signal(name: string): void;
}

/** It leaves room for the IDs that the program has after its crashes. */
const FIRST_PID = MAX_PID + 1000;

const NO_SUCH_PROCESS = -constants.errno.ESRCH;

export const isRunsPid = (pid: number): boolean => Math.abs(pid) >= FIRST_PID;

export function signalName(signal: number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0];
}

export class ProcessTable {
  readonly #entries: Entry[] = [];

  get existing(): Entry[] {
    return this.#entries.filter((entry) => entry.exists());
  }

  /** A process joins the group of the one that `startedBy` names. With none, it leads a group of its own. */
  add(entry: Omit<Entry, "pid" | "group">, startedBy: number | undefined): Entry {
    const pid = FIRST_PID + this.#entries.length;
    const group = startedBy === undefined ? pid : (this.#entries[startedBy - FIRST_PID]?.group ?? startedBy);
    const added = { ...entry, pid, group };
    this.#entries.push(added);
    return added;
  }

  /** As the system call does it: a negative ID names a group. Returns 0, or libuv's number of the error. */
  kill(pid: number, signal: number): number {
    const name = signalName(signal);
    if (name === undefined && signal !== 0) return -constants.errno.EINVAL;
    const targets = this.existing.filter((entry) => entry.pid === pid || entry.group === -pid);
    for (const target of name ? targets : []) target.signal(name as string);
    return targets.length > 0 ? 0 : NO_SUCH_PROCESS;
  }
}
