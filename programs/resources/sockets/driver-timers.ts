// The timers of a database's driver. It may batch its writes with immediates, whose orders would multiply a proof.
// A pool closes an idle connection with a timer, which is neither a wait nor a leak. The warm-up finds the lines of libraries
// whose timers do nothing but that.
import { bound } from "../../../checker/caveat.ts";
import { libraryLine } from "../../../sandbox/call-sites.ts";
import type { ProcessRequest, Wake } from "../../seam.ts";
import type { Port } from "../port.ts";

/** The requests that are no work. */
const TIDYING: readonly ProcessRequest["type"][] = ["clear-timer", "change-timer", "read-clock", "show"];

const QUICK = bound("quick-immediates", "each step ahead of a library's setImmediate is a fault");

export class DriverTimers {
  /** Set once the program has connected to something outside the run. */
  isWatching = false;
  readonly #port: Port;
  readonly #lines = new Map<number, string>();
  /** About the timers of the step under way, which the environment has yet to hear of. */
  readonly #requests: ProcessRequest[] = [];
  /** The line of the timer whose step is under way, for as long as that step has done no work. */
  #firing: string | undefined;
  #hasClosed = false;

  constructor(port: Port) {
    this.#port = port;
  }

  sawClose(): void {
    this.#hasClosed = true;
  }

  beforeWake(wake: Wake): void {
    this.#firing = wake.type === "timer" ? this.#lines.get(wake.timer) : undefined;
    this.#hasClosed = false;
  }

  beforeRequest(request: ProcessRequest): void {
    if (!TIDYING.includes(request.type)) this.#firing = undefined;
    if (!this.isWatching || request.type !== "start-timer") return;
    const line = libraryLine();
    if (!line) return;
    const { timer, delay } = request;
    const { lines, isSettled } = this.#port.process.application.idlePools;
    const hurry = { type: "change-timer", timer, changes: { quick: true } } as const;
    if (delay === undefined) {
      this.#port.caveat(QUICK);
      this.#requests.push(hurry);
    } else if (lines.has(line)) this.#requests.push({ type: "park-timer", timer });
    else if (!isSettled) {
      this.#lines.set(timer, line);
      // A poller would set it afresh for ever, before it could show what it does.
      this.#requests.push(hurry);
    }
  }

  afterStep(): void {
    if (this.#firing && this.#hasClosed) this.#port.process.application.idlePools.lines.add(this.#firing);
    for (const request of this.#requests.splice(0)) this.#port.process.submit(request);
  }
}
