// The timers of a database's driver. It may batch its writes with immediates, whose orders would multiply a proof.
// A pool closes an idle connection with a timer, which is neither a wait nor a leak. The warm-up finds the lines of libraries
// whose timers do nothing but that.
import { bound } from "../../../checker/caveat.ts";
import { libraryLine } from "../../../sandbox/call-sites.ts";
import type { ProcessRequest, Wake } from "../../seam.ts";
import type { Port } from "../port.ts";

/** The requests that are no work. */
const TIDYING: readonly ProcessRequest["type"][] = ["clear-timer", "ref-timer", "leave-timer", "read-clock", "show"];

const QUICK = bound("quick-immediates", "each step ahead of a library's setImmediate is a fault");

export class DriverTimers {
  /** Set once the program has connected to something outside the run. */
  isWatching = false;
  readonly #port: Port;
  readonly #lines = new Map<number, string>();
  readonly #toPark: number[] = [];
  readonly #toTry: number[] = [];
  readonly #toHurry: number[] = [];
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
    this.#firing =
      wake.type === "timer" && !this.#port.process.application.idlePools.isSettled
        ? this.#lines.get(wake.timer)
        : undefined;
    this.#hasClosed = false;
  }

  beforeRequest(request: ProcessRequest): void {
    if (!TIDYING.includes(request.type)) this.#firing = undefined;
    if (!this.isWatching || request.type !== "start-timer") return;
    const line = libraryLine();
    if (line && request.delay === undefined) this.#toHurry.push(request.timer);
    else if (line && this.#port.process.application.idlePools.lines.has(line)) this.#toPark.push(request.timer);
    else if (line && !this.#port.process.application.idlePools.isSettled) {
      this.#lines.set(request.timer, line);
      // A poller would set it afresh for ever, before it could show what it does.
      this.#toTry.push(request.timer);
    }
  }

  afterStep(): void {
    if (this.#firing && this.#hasClosed) this.#port.process.application.idlePools.lines.add(this.#firing);
    for (const timer of this.#toPark.splice(0)) this.#port.process.submit({ type: "park-timer", timer });
    if (this.#toHurry.length > 0) this.#port.caveat(QUICK);
    for (const timer of [...this.#toHurry.splice(0), ...this.#toTry.splice(0)])
      this.#port.process.submit({ type: "hurry-timer", timer });
  }
}
