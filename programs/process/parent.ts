import { AsyncResource } from "node:async_hooks";
import type { Context } from "./contexts.ts";
import { type Launch, Main } from "./main.ts";
import type { Process } from "./process.ts";

/** The code that has started another process or opened a socket. Those outlive it, so their steps are not its own. */
export class Parent {
  /** False once it has exited, been killed or crashed. */
  alive = true;
  readonly pid: number;
  readonly #process: Process;
  readonly #main: Main | undefined;
  readonly #outside: Context | undefined;
  readonly #scope = new AsyncResource("Parent");

  constructor(process: Process) {
    const context = process.contexts.capture();
    this.#process = process;
    this.#main = context?.main as Main | undefined;
    this.#outside = context && { ...context, main: undefined };
    this.pid = process.pid;
    const die = (): void => {
      this.alive = false;
    };
    process.onDeath(die);
    this.#main?.onEnd.add(die);
  }

  /** Runs the parent's code, such as a listener, unless it has died. */
  inside(action: () => void): void {
    if (!this.alive) return;
    try {
      this.#scope.runInAsyncScope(action);
    } catch (error) {
      this.#process.contexts.within(this.#outside, () => this.#process.escaped("uncaughtException", error, this.#main));
    }
  }

  /** For a story: the code that the returned function runs counts as coming from the line that is running now. */
  fromHere(): (action: () => void) => void {
    const { contexts } = this.#process;
    const trail = contexts.narrated && contexts.capture()?.trail;
    return (action) => (trail ? contexts.within({ ...contexts.current, trail }, action) : action());
  }

  /** Runs code that acts for the other process. */
  outside<T>(action: () => T): T {
    return this.#process.contexts.within(this.#outside, action);
  }

  /** While this is true, a parent that is a main program does not end by itself. */
  keepAlive(isWaiting: () => boolean): void {
    this.#main?.holds.add(isWaiting);
  }

  /** `path` is relative to the file `from`, or else to the suite's. */
  start(path: string, from: string | undefined, args: readonly string[], launch: Omit<Launch, "evaluate">): Main {
    const { file, evaluate } = this.#process.application.findMain(path, from);
    Object.assign(launch.members, { argv: [process.execPath, file, ...args], execArgv: [], ppid: this.pid });
    return new Main(this.#process, { ...launch, evaluate });
  }
}
