import { clearTimeout, setTimeout } from "node:timers";
import type { Survey } from "../scheduler/survey.ts";
import { drained } from "./drain.ts";
import { here } from "./places.ts";

/** Made by synchronous calls too, or kept for later. They count as I/O only if they call back. */
const DORMANT = /REQUEST$|^(MESSAGEPORT|ZLIB|TTYWRAP|PIPEWRAP|SIGNALWRAP|DNSCHANNEL|ELDHISTOGRAM)$/;
/** Call back exactly once, or at least once before they are of any use. */
const AWAITED = /REQ(CALLBACK|PROMISE|WRAP)?$|^PROCESSWRAP$/;
const IO_LIMIT_MS = 1000;

/**
 * Notices what one execution does beyond the scheduler's control. That always casts doubt on the search, since one
 * order of it is all that a run sees. It is still waited for, so that violations which come after it are found.
 */
export class Outside {
  readonly #survey: Survey;
  /** What each real resource is, and where it was made. */
  readonly #origins = new Map<object, string>();
  readonly #pending = new Set<object>();
  #fresh: object[] = [];
  #wake: (() => void) | undefined;

  constructor(survey: Survey) {
    this.#survey = survey;
  }

  /** Whether `settle` has anything to do. */
  get busy(): boolean {
    return this.#fresh.length > 0 || this.#pending.size > 0;
  }

  created(type: string, resource: object): void {
    const what = `started real I/O (${type})${this.#survey.uncontrolled === undefined ? here() : ""}`;
    this.#origins.set(resource, what);
    if (DORMANT.test(type)) this.#fresh.push(resource);
    else this.#survey.uncontrolled ??= what;
    if (AWAITED.test(type)) this.#pending.add(resource);
  }

  woken(resource: object | undefined): void {
    this.#survey.uncontrolled ??=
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
      this.#survey.uncontrolled ??= this.#origins.get(first);
      if (!(await this.#wait(IO_LIMIT_MS))) this.#pending.clear();
    }
  }

  /** For a run that has not ended and has nothing to do: whether something outside wakes it if given the time. */
  linger(): Promise<boolean> | false {
    const survey = this.#survey;
    const ms = survey.uncontrolled === undefined ? survey.patience.shift() : IO_LIMIT_MS / 4;
    return ms === undefined ? false : this.#wait(ms);
  }

  async #wait(ms: number): Promise<boolean> {
    const survey = this.#survey;
    if (survey.waitLeft <= 0) return false;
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
    survey.waitLeft -= performance.now() - start;
    return woken;
  }
}
