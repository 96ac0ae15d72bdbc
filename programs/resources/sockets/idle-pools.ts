// A pool closes an idle connection with a timer, which is neither a wait nor a leak. The warm-up finds the lines of libraries
// whose timers do nothing but that.
import { libraryLine } from "../../../sandbox/call-sites.ts";
import type { ProcessRequest, Wake } from "../../seam.ts";
import type { Port } from "../port.ts";

/** The requests that are no work. */
const TIDYING: readonly ProcessRequest["type"][] = ["clear-timer", "ref-timer", "leave-timer", "read-clock", "show"];

export class IdlePools {
  /** Set once the program has connected to something outside the run. */
  isWatching = false;
  readonly #port: Port;
  readonly #lines = new Map<number, string>();
  #toPark: number[] = [];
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
    this.#firing = wake.type === "timer" && !this.#port.idlePools.isSettled ? this.#lines.get(wake.timer) : undefined;
    this.#hasClosed = false;
  }

  beforeRequest(request: ProcessRequest): void {
    if (!TIDYING.includes(request.type)) this.#firing = undefined;
    if (!this.isWatching || request.type !== "start-timer" || request.delay === undefined) return;
    const line = libraryLine();
    if (line && this.#port.idlePools.lines.has(line)) this.#toPark.push(request.timer);
    else if (line) this.#lines.set(request.timer, line);
  }

  afterStep(): void {
    if (this.#firing && this.#hasClosed) this.#port.idlePools.lines.add(this.#firing);
    for (const timer of this.#toPark.splice(0)) this.#port.parkTimer(timer);
  }
}
