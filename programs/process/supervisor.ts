// The two sides of a process: the application that runs in it, and the supervisor that runs it.
import type { Caveat } from "../../checker/caveat.ts";
import type { InputError } from "../../checker/support/errors.ts";
import type { Given, Intercepts } from "../../sandbox/owner.ts";
import type { RealIoRecord } from "../../sandbox/real-io.ts";
import type { Origin, ProcessRequest, Wake } from "../seam.ts";
import type { CancelGate } from "./cancel.ts";

/** The lines of libraries whose timers do nothing but close a connection. A program's first runs find them. */
export interface IdlePoolLines {
  readonly lines: Set<string>;
  isSettled: boolean;
}

/** What runs in a process. There is one for each execution, and it outlives crashes. */
export interface Application {
  /** Called at the start and after each crash. The run ends when its promise settles. */
  main(): unknown;
  readonly intercepts: Intercepts;
  readonly given: Given;
  readonly cancelGate: CancelGate;
  readonly idlePools: IdlePoolLines;
  /** What its resources serve. The process only passes these on. */
  readonly protocols: readonly object[];
  /** Finds a module, and returns the function that evaluates it afresh as a main program. `path` is relative to the file `from`. */
  findMain(path: string, from: string | undefined): { readonly file: string; evaluate(): Promise<unknown> };
  /** The message of an error, without the values of the requests that were made. */
  withoutValues(message: string): string;
  /** Is told when a file of the user's reads the date. */
  readsDate(file: string): void;
  /** Is shown each wake before the program hears it. */
  beforeWake(wake: Wake): void;
  /** Called when a step has nothing left to run. */
  afterStep(): void;
  /** Is shown each request before it is submitted. */
  beforeRequest(request: ProcessRequest): void;
  /** Callbacks that a crash or the end has cut off, and that are still called once nothing is being checked. */
  unfinished(): Iterable<() => void> | undefined;
  /** Why a run that is left waiting may be so through no fault of the program's, in words that follow "The program". */
  whyStuck(): string | undefined;
}

/** What a process needs from whoever runs it. */
export interface Supervisor {
  readonly realIo: RealIoRecord;
  /** Whether the run's story is being told. Only then does a request say where in the code it was made. */
  readonly narrated: boolean;
  /** Whether the run replays a file of format 1, in the world that it was saved in. */
  readonly asFormat1?: boolean;
  /** Hands a request to the environment. Returns the wakes that answer it at once. */
  submit(request: ProcessRequest, origin?: Origin): readonly Wake[];
  /** Adds a clause to the story of the step. It names its `lane`, if that is not the step's. */
  tell(clause: string, lane?: string, place?: string): void;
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
