// The two sides of a process: the application that runs in it, and the supervisor that runs it.
import type { Caveat } from "../../checker/caveat.ts";
import type { Clause } from "../../checker/scene.ts";
import type { InputError } from "../../checker/support/errors.ts";
import type { Given, Intercepts } from "../../sandbox/owner.ts";
import type { RealIoRecord } from "../../sandbox/real-io.ts";
import type { Timers } from "../../sandbox/time/timers.ts";
import type { Origin, ProcessRequest, Story, Wake } from "../seam.ts";
import type { Contexts } from "./contexts.ts";
import type { Faults } from "./endings.ts";
import type { Leaks } from "./leaks.ts";

/** What a program's cancel has to wait for. Its warm-up finds that out, and all its executions share it. */
export interface CancelGate {
  waitsFor: "set-up" | "stop" | undefined;
  isSettled: boolean;
}

/** The lines of libraries whose timers do nothing but close a connection. A program's first runs find them. */
export interface IdlePoolLines {
  readonly lines: Set<string>;
  isSettled: boolean;
}

/** How a part of the application follows its process. */
export interface Hooks {
  /** Is shown each wake that begins a step, before the program hears it. */
  beforeWake?(wake: Wake): void;
  /** Is shown each request before it is submitted. */
  beforeRequest?(request: ProcessRequest): void;
  /** Called when a step has nothing left to run. */
  afterStep?(): void;
  /** Why a run that is left waiting may be so through no fault of the program's, in words that follow "The program". */
  whyStuck?(): string | undefined;
}

/** What the resources do for the process, beside standing in for parts of Node. Each comes from one resource. */
export interface Services extends Intercepts {
  /** The message of an error, without the values of the requests that were made. */
  withoutValues(message: string): string;
  /** Callbacks that a crash or the end has cut off, and that are still called once nothing is being checked. */
  readonly unfinished: ReadonlySet<() => void>;
}

/** What runs in a process. There is one for each execution, and it outlives crashes. */
export interface Application {
  /** Called at the start and after each crash. The run ends when its promise settles. */
  main(): unknown;
  readonly hooks: readonly Hooks[];
  readonly services: Services;
  readonly given: Given;
  /** Whether the run replays a file of format 1, and needs the world as it was then. */
  readonly asFormat1: boolean;
  readonly cancelGate: CancelGate;
  readonly idlePools: IdlePoolLines;
  /** What its resources serve. The process only passes these on. */
  readonly protocols: readonly object[];
  /** Finds a module, and returns the function that evaluates it afresh as a main program. `path` is relative to the file `from`. */
  findMain(path: string, from: string | undefined): { readonly file: string; evaluate(): Promise<unknown> };
  /** Is told when a file of the user's reads the date. */
  readsDate(file: string): void;
}

/** A process as its own parts see it. */
export interface ProcessCore {
  readonly application: Application;
  readonly contexts: Contexts;
  readonly faults: Faults;
  readonly leaks: Leaks;
  readonly timers: Timers;
  submit(request: ProcessRequest, story?: Story): void;
  caveat(caveat: Caveat): void;
  tell(clause: string): void;
  fail(error: InputError): void;
}

/** What a process needs from whoever runs it. */
export interface Supervisor {
  readonly realIo: RealIoRecord;
  /** Whether the run's story is being told. Only then does a request say where in the code it was made. */
  readonly narrated: boolean;
  /** Hands a request to the environment. Returns the wakes that answer it at once. */
  submit(request: ProcessRequest, origin?: Origin): readonly Wake[];
  /** Adds a clause to the story of the step. `run` is the label of the other run that it is about. */
  tell(clause: Clause, run?: string): void;
  /** For a story: the promise that the program is most likely blocked on was made here. */
  blockedAt(place: string | undefined): void;
  /** The program has read this time from a clock. */
  readClock(now: number): void;
  /** Returns the wakes that come before the microtask which is about to run. */
  beforeMicrotask(): readonly Wake[] | undefined;
  /** The program has resolved or rejected. */
  ended(): void;
  /** The program cannot be checked. This ends the check, whatever the program catches. */
  fail(error: InputError): void;
  caveat(caveat: Caveat): void;
}
