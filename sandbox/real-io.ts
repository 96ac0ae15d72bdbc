import { clearTimeout, setTimeout } from "node:timers";
import { InputError } from "../checker/support/errors.ts";
import { calledLibrary, here, origin, ownCaller, stackHere } from "./call-sites.ts";
import { drained } from "./drain.ts";
import { packageOf } from "./modules/resolve.ts";
import { isHosts } from "./owner.ts";

/** Types of async resource that synchronous calls make too. They count as I/O only if they call back. */
const DORMANT = /REQUEST$|^(MESSAGEPORT|ZLIB|TTYWRAP|PIPEWRAP|SIGNALWRAP|DNSCHANNEL|ELDHISTOGRAM)$/;
/** Types of async resource that are sure to call back, and so are worth waiting for. */
const AWAITED = /REQ(CALLBACK|PROMISE|WRAP)?$/;
const IO_LIMIT_MS = 1000;
const WORK_LIMIT_MS = 10_000;

/** What the executions of a session share about real I/O. */
export interface RealIoRecord {
  /** The first thing seen that the scheduler does not control, in words that follow "The program". */
  uncontrolled: string | undefined;
  /** The first real I/O that the user's own code started, and not a library, in the same words. */
  own?: string;
  /** The first protocol that was refused, in the same words. */
  refused?: string;
  /** The package that tried to use it, if the user's code did not do so itself. */
  refusedIn?: string | undefined;
  /** The real milliseconds to wait the first time that a run is left with nothing to do, the second time, and so on. */
  readonly idleWaits: number[];
  /** What is left of the real milliseconds for all waiting. */
  millisecondsLeft: number;
}

export function newRecord(idleWaits: number[]): RealIoRecord {
  return { uncontrolled: undefined, idleWaits, millisecondsLeft: 5000 };
}

/**
 * Notices what one execution does beyond the scheduler's control. That always casts doubt on the search, since one
 * order of it is all that a run sees. It is still waited for, so that violations which come after it are found.
 */
export class RealIo {
  readonly #record: RealIoRecord;
  /** What each real resource is, and where it was made. */
  readonly #origins = new Map<object, string>();
  readonly #pending = new Set<object>();
  #fresh: object[] = [];
  #wake: (() => void) | undefined;

  constructor(record: RealIoRecord) {
    this.#record = record;
  }

  /** Whether `settle` has anything to do. */
  get busy(): boolean {
    return this.#fresh.length > 0 || this.#pending.size > 0;
  }

  created(type: string, resource: object): void {
    // Node makes one for each file call with a callback, and for each command. The run answers it, and it is never sent.
    if (type === "FSREQCALLBACK" || type === "PROCESSWRAP") return;
    const what = `started real I/O (${type})${this.#record.uncontrolled === undefined ? here() : ""}`;
    this.#origins.set(resource, what);
    if (DORMANT.test(type)) this.#fresh.push(resource);
    else this.#record.uncontrolled ??= what;
    if (AWAITED.test(type)) this.#pending.add(resource);
    if (!DORMANT.test(type) && this.#record.own === undefined && ownCaller("through Node"))
      this.#record.own = `started real I/O (${type})${here()}`;
  }

  /** The program has tried to use something that is not simulated. Returns the error to give it. */
  refuse(what: string, { stack } = stackHere()): Error {
    const record = this.#record;
    if (record.refused === undefined) record.refusedIn = packageOf(calledLibrary(stack) ?? "")?.name;
    record.refused ??= `tried to use ${what}${origin(stack)}, which stopcheck does not simulate and has refused`;
    // This says more than the handle that Node made on the way here.
    record.uncontrolled = record.own = record.refused;
    return new Error(
      `Refused by stopcheck, which does not simulate ${what}. Replace its module with the modules option`,
    );
  }

  woken(resource: object | undefined): void {
    this.#record.uncontrolled ??=
      (resource && this.#origins.get(resource)) ?? "awaited a promise that something outside the run settled";
    if (resource) this.#pending.delete(resource);
    this.#fresh = this.#fresh.filter((other) => other !== resource);
    this.#wake?.();
  }

  /** Waits for the real I/O that is under way, within limits. */
  async settle(): Promise<void> {
    while (this.busy) {
      // Node's crypto jobs are asynchronous when they have been given a callback.
      for (const resource of this.#fresh.splice(0)) if ("ondone" in resource) this.#pending.add(resource);
      const [first] = this.#pending;
      if (first === undefined) return;
      this.#record.uncontrolled ??= this.#origins.get(first);
      if (!(await this.#wait(IO_LIMIT_MS))) this.#pending.clear();
    }
  }

  /** For a run that has not ended and has nothing to do. Waits a little, and says whether something outside woke it. */
  awaitWakeUp(): Promise<boolean> | false {
    const record = this.#record;
    const ms = record.uncontrolled === undefined ? record.idleWaits.shift() : IO_LIMIT_MS / 4;
    return ms === undefined ? false : this.#wait(ms);
  }

  async #wait(ms: number): Promise<boolean> {
    const record = this.#record;
    if (record.millisecondsLeft <= 0) return false;
    const start = performance.now();
    const woken = await new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, ms, false);
      this.#wake = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
    this.#wake = undefined;
    await drained();
    record.millisecondsLeft -= performance.now() - start;
    return woken;
  }
}

/** Runs the work of a `world.io` in real time, for up to 10 seconds. */
export async function perform<T>(label: string, work: () => T | PromiseLike<T>): Promise<PromiseSettledResult<T>> {
  let timer: NodeJS.Timeout | undefined;
  const tooLong = new Promise<never>((_, reject) => {
    const message = `The work of world.io(${JSON.stringify(label)}) took over ${WORK_LIMIT_MS / 1000} seconds.`;
    timer = setTimeout(() => reject(new InputError(message)), WORK_LIMIT_MS);
  });
  const [result] = await Promise.race([Promise.allSettled([(async () => work())()]), tooLong]).finally(() =>
    clearTimeout(timer),
  );
  return result;
}

const POLL_MS = 5;
/** The host's calls that have been waited for in vain. Node also lists requests that it made and never sent. */
const givenUp = new WeakSet<object>();

/**
 * Waits for the host's calls on the disk. A logger that is still opening its file would keep what a run gives it, and write
 * that for real once the file is open.
 */
export async function hostDiskIsIdle(): Promise<void> {
  const underWay = (): object[] =>
    Reflect.get(process, "_getActiveRequests")().filter(
      (each: object) => each.constructor.name.startsWith("FSReq") && isHosts(each) && !givenUp.has(each),
    );
  for (let waited = 0; waited < IO_LIMIT_MS / 2; waited += POLL_MS) {
    if (underWay().length === 0) return;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  for (const each of underWay()) givenUp.add(each);
}
