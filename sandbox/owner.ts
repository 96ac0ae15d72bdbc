// Knows whose code is running: a program's, or the host's (the checker, a test runner). Async hooks tag each promise,
// timer and handle with the owner of the code that made it, and its callbacks then run as that owner.
import { AsyncResource, createHook, executionAsyncResource } from "node:async_hooks";
import type { ChildProcess } from "node:child_process";
import type { Server, Socket } from "node:net";
import { isPromise } from "node:util/types";
import type { Caveat } from "../checker/caveat.ts";
import type { SqliteWorld } from "./disk/sqlite-world.ts";
import type { Address } from "./network/addresses.ts";
import type { HttpRequest } from "./network/request.ts";
import { notePlace } from "./own-code.ts";

/** Where a program's HTTP requests go in place of a network. */
export interface HttpWorld {
  /** Stands in for the global `fetch`. */
  fetch(input: string | URL | Request, init: RequestInit): Promise<Response>;
  /** The same, for a request that another client has already put together. */
  send(request: HttpRequest, signal: AbortSignal): Promise<Response>;
  /** Ends the check if a server outside the run listens at this path of a socket. */
  refuseTakenSocket(path: string): void;
  /** What a socket would emit for a rejection of `send`. Undefined if the connection would just end. */
  socketError(error: unknown): Error | undefined;
}

/** What a call is meant to do on the disk. Only a rename has two paths. */
export interface Change {
  readonly verb: "write" | "append" | "rename" | "remove";
  readonly paths: readonly string[];
}

/** One change in the ledger. It may take several calls, as through a descriptor or a stream. */
export interface Write {
  dispatch(): void;
  /** In place of `dispatch`, for a call that would change nothing as the disk is now. It counts only if it commits. */
  defer(): void;
  /** `times`: how often the same bytes have now been appended, or else 1. */
  commit(times: number): void;
}

/** A file that was given or written. There is a new one for each change. */
export interface KnownFile {
  readonly path: string;
  /** Whether a package's code made it, and may have named it by a count that outlives the run. */
  readonly byPackage: boolean;
  /** For a file that is as it was given: its name in the `files` option. */
  readonly given: string | undefined;
  readonly content: string | Uint8Array;
}

/** The files of one execution. */
export interface RunFiles {
  list(): KnownFile[];
  /** Keeps only this share of the last write's bytes. Undefined once that write is safe. */
  readonly cutLastWrite: ((share: number) => void) | undefined;
}

/** Where a program's calls on the disk are timed and noted. */
export interface DiskWorld {
  /** Calls `then` in a step of its own, which stands for an asynchronous call. */
  later(label: string, path: string, story: string, then: () => void): void;
  /** Records nothing yet. Undefined if the change is to stay out of the ledger. */
  begin(change: Change): Write | undefined;
  /** Follows each change, whether or not it is in the ledger. */
  changed(files: RunFiles): void;
}

/** Where a program's commands go. Each function takes and returns what the native one beneath `node:child_process` does. */
export interface CommandWorld {
  spawn(child: ChildProcess, options: never): number;
  spawnSync(options: never): object;
  /** Returns undefined if the run has no such process, and could have none. */
  kill(pid: number, signal: number): number | undefined;
}

/** Where a program's sockets and servers go. Each function gets the arguments of Node's own. */
export interface SocketWorld {
  connect(socket: Socket, args: readonly unknown[]): void;
  /** For `tls.connect`. */
  connectSecurely(args: readonly unknown[]): Socket;
  listen(server: Server, args: readonly unknown[]): void;
  /** Whether a server of the run listens there, or has done so. */
  serves(address: Address): boolean;
}

/** A main program that a run has started. */
export interface OwnProcess {
  /** Once it is false, nothing that its code still does has any effect. */
  readonly alive: boolean;
  readonly pid: number;
  /** Its own members of `process`. */
  readonly members: Record<string, unknown>;
  readonly env: NodeJS.ProcessEnv;
  readonly console: Console;
  exit(code: unknown): never;
}

/** The resources that stand in for parts of Node. */
export interface Intercepts {
  readonly commands: CommandWorld;
  readonly sockets: SocketWorld;
  readonly http: HttpWorld;
  readonly disk: DiskWorld;
  readonly sqlite: SqliteWorld;
}

export interface RandomSource {
  /** At least 0, and less than 1. */
  number(source: "Math.random" | "randomInt"): number;
  uuid(): string;
  bytes(count: number): Uint8Array;
}

/** What a suite gives its runs in place of the machine's own. */
export interface Given {
  readonly env: Readonly<Record<string, string>>;
  readonly files: Readonly<Record<string, string | Uint8Array>>;
  readonly addons: readonly string[];
}

/** Keeps the running code from the real disk, variables and native code. */
export interface Seal {
  readonly owner: Owner;
  /** Set for a package that the owner loads, and all that this schedules. It has real timers, and takes no steps. */
  readonly loading: boolean;
}

/** The process of a program. It owns the code that it starts, and all that this code goes on to schedule. */
export interface Owner {
  /** One of its microtasks (a promise reaction, `queueMicrotask` or `nextTick`) is about to run, within a step. */
  beforeMicrotask(resource: object): void;
  /** Is shown every async resource that its code makes. */
  readonly contexts?: { carry(resource: object): void };
  /** Its code made a timer, or a handle or request for real I/O. */
  created(type: string, resource: object): void;
  /** Its code is about to run outside any step: through `resource`, or else through a promise from elsewhere. */
  woken(resource?: object): void;
  /** Its code threw, or rejected a promise, and nothing caught that. */
  escaped(how: "unhandledRejection" | "uncaughtException", error: unknown): void;
  /** Its code did something that ends the check. */
  refuse(what: string, advice: string): never;
  /** Whether it has been refused something. */
  readonly refused: boolean;
  /** Whether its execution is over. */
  readonly closed: boolean;
  readonly settings: Given;
  /** Is told what its code looked for, and would have found outside a run. */
  readonly withheld: { variable(name: string, loading: boolean): void; file(path: string, loading: boolean): void };
  readonly intercepts: Intercepts;
  caveat(caveat: Caveat): void;
  /** Returns the index of the value that the search picks. */
  choose(label: string, values: readonly string[]): number;
  /** The virtual date, for a file's times. It does not count as a look at the clock. */
  fileTime(): number;
  /** Its code tried to use something that is not simulated, so nothing holds. Returns the error to give that code. */
  refuseProtocol(what: string): Error;
  /** `cleanUp` runs, as the host's code, at a crash or when the execution is over. Returns a function that calls it off. */
  onDeath(cleanUp: () => void): () => void;
  /** Is told of what its run could leave open. */
  readonly leaks: {
    watchDerived(signal: AbortSignal, sources: readonly AbortSignal[]): void;
    watch(leak: { kind: "body"; text: string }, isOpen: () => boolean): void;
  };
  /** Virtual milliseconds since it started. */
  elapsed(): number;
  /** The virtual date, in milliseconds since 1970. */
  date(): number;
  /** The main program whose code is running, if it is not the owner's own. */
  readonly main?: OwnProcess | undefined;
  /** Stands in for `process.pid`. */
  readonly pid: number;
  /** Stands in for `Math.random` and the random functions of `crypto`. */
  readonly random: RandomSource;
  /** Keeps a value from the garbage collector while it runs. */
  keep<T>(value: T): T;
}

const OWNER = Symbol("stopcheck.owner");
const LOADS_FOR = Symbol("stopcheck.loads-for");
const MICROTASK = Symbol("stopcheck.microtask");
const SYNCHRONOUS = Symbol("stopcheck.synchronous");

/** A Blob is read at once, and so is HTTP on a socket in memory. Their callbacks are not I/O, nor a turn of the event loop. */
const IN_MEMORY = new Set(["BLOBREADER", "HTTPCLIENTREQUEST", "HTTPINCOMINGMESSAGE"]);

interface Tagged {
  [OWNER]?: Owner;
  [LOADS_FOR]?: Owner;
  [MICROTASK]?: true;
  [SYNCHRONOUS]?: true;
}

/** Overrides the owner for a stretch of synchronous code. `null` is the host. */
let scope: Owner | null | undefined;
/** While `scope` is the host: the owner whose package is loading. */
let loadsFor: Owner | undefined;
/** True from the start of a step until the event loop goes on to any other callback. */
let withinStep = false;
let tracking = false;

/** Whose code is running. The host, such as a test runner, has no owner, and gets the real timers and globals. */
export function currentOwner(): Owner | undefined {
  if (scope !== undefined) return scope ?? undefined;
  if (!tracking) return undefined;
  const resource: Tagged = executionAsyncResource();
  return resource[OWNER];
}

function currentLoader(): Owner | undefined {
  if (scope !== undefined) return loadsFor;
  const resource: Tagged | undefined = tracking ? executionAsyncResource() : undefined;
  return resource?.[LOADS_FOR];
}

/** Undefined for the host's code. */
export function currentSeal(): Seal | undefined {
  const running = currentOwner();
  const owner = running ?? currentLoader();
  return owner && { owner, loading: running === undefined };
}

/** Whether an async resource was made outside every seal. */
export const isHosts = (resource: Tagged): boolean => !resource[OWNER] && !resource[LOADS_FOR];

function within<T>(owner: Owner | null, action: () => T, loader?: Owner): T {
  const outer = scope;
  const outerLoader = loadsFor;
  scope = owner;
  loadsFor = loader;
  try {
    return action();
  } finally {
    scope = outer;
    loadsFor = outerLoader;
  }
}

/** Loads a package as the host, since it outlives the run, but under the owner's seal. */
export function asLoaderFor<T>(owner: Owner | undefined, action: () => T): T {
  return within(null, action, owner);
}

export function asHost<T>(action: () => T): T {
  return within(null, action);
}

/** Runs the owner's code. The microtasks that follow are part of the step. */
export function asStep(owner: Owner, action: () => void): void {
  withinStep = true;
  within(owner, action);
}

/** It is never turned off, since something outside may wake a run's code long after its check. */
export function track(): void {
  tracking = true;
  hooks.enable();
}

/** What Node queues for `nextTick` and `queueMicrotask`. It reads the callback after the `before` hook. */
interface Microtask {
  callback(...args: unknown[]): void;
}

/** Node would report its error with no context, and leave the other microtasks until after the step. `process.exit` throws one too. */
function catchIn(microtask: Microtask, owner: Owner): void {
  const { callback } = microtask;
  microtask.callback = (...args) => {
    try {
      callback(...args);
    } catch (error) {
      owner.escaped("uncaughtException", error);
    }
  };
}

/** An error thrown from these callbacks would end the process. */
const hooks = createHook({
  init(_id: number, type: string, _trigger: number, resource: Tagged): void {
    const owner = currentOwner();
    if (owner) resource[OWNER] = owner;
    else {
      const loader = currentLoader();
      if (loader) resource[LOADS_FOR] = loader;
    }
    owner?.contexts?.carry(resource);
    if (owner && type === "PROMISE") notePlace();
    if (type === "PROMISE") return;
    if (type === "TickObject" || type === "Microtask") resource[MICROTASK] = true;
    else if (IN_MEMORY.has(type)) resource[SYNCHRONOUS] = true;
    else if (!(resource instanceof AsyncResource)) owner?.created(type, resource);
  },
  before(): void {
    const resource: Tagged = executionAsyncResource();
    const owner = resource[OWNER];
    // Node's own promises and those of other realms are not instances of Promise.
    if (resource instanceof Promise || resource[MICROTASK] || isPromise(resource)) {
      if (owner && resource[MICROTASK]) catchIn(resource as Microtask, owner);
      if (withinStep) owner?.beforeMicrotask(resource);
      else owner?.woken();
    } else if (!resource[SYNCHRONOUS] && !(resource instanceof AsyncResource)) {
      withinStep = false;
      owner?.woken(resource);
    }
  },
});
