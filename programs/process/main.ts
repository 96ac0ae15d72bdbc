// A main program within a process: the module of `world.start`, or of a command. It has its own `process`, and its own end.
//
// JavaScript cannot drop one program's pending callbacks. So when it dies its waits and timers are withdrawn, and whatever its
// code still does in that step is ignored.
import { AsyncResource } from "node:async_hooks";
import { Console } from "node:console";
import { EventEmitter } from "node:events";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { runExitHooks, separateExitHooks } from "../../sandbox/exit-hooks.ts";
import { separateProcesses } from "../../sandbox/own-process.ts";
import type { ProcessRequest, Wake } from "../seam.ts";
import type { MainProgram } from "./contexts.ts";
import type { Process } from "./process.ts";

export type Ending =
  { readonly code: number; readonly signal?: undefined } | { readonly code?: undefined; readonly signal: string };

export interface Launch {
  readonly pid: number;
  readonly env: NodeJS.ProcessEnv;
  /** Beside `argv`, these have at least its three streams. */
  readonly members: { stdin: Readable; stdout: Writable; stderr: Writable } & Record<string, unknown>;
  evaluate(): Promise<unknown>;
}

/** A process that does not handle one of these goes on. */
const HARMLESS = ["SIGCHLD", "SIGCONT", "SIGURG", "SIGWINCH", "SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU"];

export const isFatal = (signal: string): boolean => !HARMLESS.includes(signal);

export const signalNumber = (signal: string): number => Reflect.get(constants.signals, signal);

/** What a shell would report. */
export const statusOf = ({ code, signal }: Ending): number => code ?? 128 + signalNumber(signal);

/** Node's code for a top-level `await` that nothing is left to settle. */
const UNSETTLED = 13;

/** Unwinds the stack of the code that called `process.exit`. */
class Exit extends Error {}

export class Main implements MainProgram {
  alive = true;
  readonly pid: number;
  readonly env: NodeJS.ProcessEnv;
  readonly members: Launch["members"];
  /** Each says whether something that is not a wait or a timer keeps it running. */
  readonly holds = new Set<() => boolean>();
  /** They are called when it dies, as code of no main program. */
  readonly onEnd = new Set<(ending: Ending) => void>();
  readonly #process: Process;
  readonly #scope: AsyncResource;
  readonly #waits = new Map<number, boolean>();
  readonly #timers = new Set<number>();
  #console: Console | undefined;
  #hasLoaded = false;
  #isExiting = false;
  /** Set while its listeners deal with an uncaught error. */
  #isHandling = false;

  constructor(process: Process, { pid, env, members, evaluate }: Launch) {
    separateProcesses();
    separateExitHooks();
    this.#process = process;
    this.pid = pid;
    this.env = env;
    this.members = Object.assign(members, { _events: Reflect.get(new EventEmitter(), "_events"), _eventsCount: 0 });
    this.#scope = process.contexts.start({ main: this }, () => new AsyncResource("MainProgram"));
    process.mains.add(this);
    process.onDeath(() => {
      this.alive = false;
    });
    const load = async (): Promise<void> => {
      if (this.alive) await evaluate();
      this.#hasLoaded = true;
    };
    this.run(() =>
      globalThis.process.nextTick(() => load().catch((error) => process.escaped("uncaughtException", error, this))),
    );
  }

  get console(): Console {
    this.#console ??= new Console({ stdout: this.members.stdout, stderr: this.members.stderr, ignoreErrors: false });
    return this.#console;
  }

  /** Whether Node would keep it running. */
  get isBusy(): boolean {
    const { waits, timers } = this.#process;
    for (const [wait, keeps] of this.#waits) if (keeps && waits.get(wait)) return true;
    for (const timer of this.#timers) if (timers.hasRef(timer)) return true;
    return [...this.holds].some((holds) => holds());
  }

  /** Runs its code. What that throws is its own uncaught error. */
  run(action: () => void): void {
    try {
      if (this.alive) this.#scope.runInAsyncScope(action);
    } catch (error) {
      this.#process.escaped("uncaughtException", error, this);
    }
  }

  signal(signal: string): void {
    const isHandled = signal !== "SIGKILL" && this.listensFor(signal);
    if (isHandled) this.run(() => emit(signal, signal, signalNumber(signal)));
    if (isHandled || !isFatal(signal)) return;
    if (signal !== "SIGKILL") this.run(() => runExitHooks(null, signal));
    this.#end({ signal });
  }

  /** It has nothing left to do. */
  finish(): void {
    this.run(() => emit("beforeExit", this.#code()));
    // That listener may be async, and give it more to do.
    this.run(() => queueMicrotask(() => this.isBusy || this.#exit(this.#hasLoaded ? undefined : UNSETTLED)));
  }

  exit(code: unknown): never {
    this.#exit(code);
    throw new Exit("The program has exited.");
  }

  sawRequest(request: ProcessRequest): void {
    if (request.type === "start-timer") this.#timers.add(request.timer);
    else if ("ways" in request)
      this.#waits.set(request.wait, request.type !== "offer" || request.awaited !== undefined);
  }

  awaits(wake: Wake): boolean {
    return wake.type === "timer" ? this.#timers.has(wake.timer) : wake.type === "answer" && this.#waits.has(wake.wait);
  }

  escaped(how: "unhandledRejection" | "uncaughtException", error: unknown): boolean {
    if (!this.alive || error instanceof Exit) return true;
    const event = [how, "uncaughtException"].find((name) => this.listensFor(name));
    // Its listener must not hide a mistake in the code, or in the suite.
    if (event === undefined ? !this.#process.isNormalEnd(error) : this.#process.faults.isBug(error)) return false;
    const listeners = event === undefined || this.#isHandling ? undefined : this.#listenersFor(event);
    this.#isHandling = true;
    if (listeners) this.run(() => listeners.forEach((listener) => void listener.call(process, error, how)));
    else this.run(() => this.#exit(1));
    this.#isHandling = false;
    return true;
  }

  #listenersFor(event: string): ((...args: unknown[]) => unknown)[] {
    return [Object(this.members._events)[event] ?? []].flat();
  }

  listensFor(event: string): boolean {
    return this.#listenersFor(event).length > 0;
  }

  /** `process.exitCode` cannot be replaced, so the main programs of a run share it. */
  #code(): number {
    return Number(process.exitCode ?? 0) & 255;
  }

  #exit(code: unknown): void {
    if (!this.alive) return;
    if (code !== undefined && code !== null) process.exitCode = code as number;
    const wasExiting = this.#isExiting;
    this.#isExiting = true;
    if (!wasExiting) this.run(() => emit("exit", this.#code()));
    this.run(() => runExitHooks(this.#code(), null));
    const ending = { code: this.#code() };
    process.exitCode = undefined;
    this.#end(ending);
  }

  #end(ending: Ending): void {
    if (!this.alive) return;
    const { contexts, waits, timers } = this.#process;
    this.alive = false;
    contexts.start({ main: undefined }, () => {
      for (const wait of this.#waits.keys()) waits.drop(wait);
      for (const timer of this.#timers) timers.drop(timer);
      for (const listener of this.onEnd) listener(ending);
    });
  }
}

const emit = (event: string, ...args: unknown[]): unknown => (process as NodeJS.EventEmitter).emit(event, ...args);
