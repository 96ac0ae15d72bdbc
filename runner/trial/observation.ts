// What goes to a worker for one trial, and what comes back. Both are plain data.
import type { CommandLine } from "../../programs/command-options.ts";

export const FIRST_MESSAGE = "Please help me with order 7.";
export const NEXT_MESSAGE = "Please go on.";

/** The keys that lead to a part of a value. */
export type Path = readonly string[];
/** In a path, this key leads to what a function returns. */
export const RETURNS = "()";

export interface Trial {
  /** Where the suite is to be. Paths in the code start from there. */
  readonly suiteFile: string;
  /** It declares `system` with a call of `program`, and may use the spy `$`. */
  readonly code: string;
  /** The tool that the model calls, or `false` for none. By default it is one that is likely to have an effect. */
  readonly tool?: string | false;
  /** Whether the cancel comes, once the work has begun. */
  readonly cancels?: boolean;
  /** Whether packages are evaluated afresh. With `as needed`, the warm-up of a real check decides. */
  readonly packages?: "shared" | "fresh" | "as needed";
}

/** A function that can be reached from a value. */
export interface Member {
  readonly path: Path;
  readonly source: string;
  /** Whether it is the user's code, and not a package's. */
  readonly isOwn: boolean;
}

/** What a validator has said of a value that it was given. */
export interface Complaint {
  readonly path: Path;
  /** A type or a format. */
  readonly expected: string | undefined;
  /** A value that it would accept, as JSON. */
  readonly allowed: string | undefined;
}

export interface Observation {
  ended: boolean;
  cancelled: boolean;
  /** An error, an exit code or a status that says that the work has failed. */
  failure?: string;
  /** The status of a response that says so. */
  status?: number;
  /** An answer in JSON to the message, and how many replies the model had given by then. */
  answer?: { body: string; replies: number };
  /** Whether the stop was a request, and was answered as a success. */
  acceptedStop?: boolean;
  /** That of a main program. */
  exitCode?: number;
  /** Why a check would be inconclusive. */
  doubt?: string;
  /** What the application has printed. */
  output: string;
  steps: number;
  /** The lines of the user's code that it reached, by file. */
  lines: Record<string, readonly number[]>;

  /** How many requests the model has answered. */
  replies: number;
  /** Whether the model was asked at all, which messages have reached it, and whether the second came with the reply to the first. */
  heard: { any: boolean; first: boolean; next: boolean; both: boolean };
  /** The tools on offer, and the one that was called, with its input as JSON and the number of replies before it. */
  tools: string[];
  call?: { tool: string; input: string; turn: number };
  /** All that it has sent or changed, other than requests to the model, named without values. */
  work: string[];
  effects: string[];
  /** The paths and the tables that it has set out to change. */
  changed: { files: string[]; tables: string[] };
  /** What it has dispatched more than once. */
  repeated: string[];
  dispatches: number;
  /** Whether it went on with its work after the run's end. */
  lingers: boolean;
  /** The short timers that were left at its end, in the words of `no-leaks`. */
  shortTimers: string[];
  requests: { method: string; host: string; path: string; hasKey: boolean }[];
  commands: CommandLine[];
  /** The databases that it has opened under the working directory. */
  sqliteFiles: string[];
  readMadeUpAnswer: boolean;

  /** The variables that runs have read in this thread, since a package reads them only as it loads. */
  variables: string[];

  /** The members that it looked for in the draft's values, and did not find. The latest comes last. */
  misses: Path[];
  /** The values that it has copied, so that its further reads were not seen. */
  copied: Path[];
  complaints: Complaint[];
  /** The functions of the call's result. */
  members: Member[];
  /** The member of the result that is a stream, or `""` if it is one itself. */
  stream?: string;
  /** Where a server listens. */
  port?: number;
  /** The answer to each path that was probed. Its body is without that path. */
  answers: Record<string, { status: number; body: string }>;
  /** For an MCP server: inputs to try for each tool that it lists, as JSON. */
  inputs: Record<string, string[]>;
}

export function emptyObservation(): Observation {
  return {
    ended: false,
    cancelled: false,
    output: "",
    steps: 0,
    lines: {},
    replies: 0,
    heard: { any: false, first: false, next: false, both: false },
    tools: [],
    work: [],
    effects: [],
    changed: { files: [], tables: [] },
    repeated: [],
    dispatches: 0,
    lingers: false,
    shortTimers: [],
    requests: [],
    commands: [],
    sqliteFiles: [],
    readMadeUpAnswer: false,

    variables: [],
    misses: [],
    copied: [],
    complaints: [],
    members: [],
    answers: {},
    inputs: {},
  };
}

/** Tools with such names are tried first, since they are likely to have an effect. */
export const ACTS = /bash|shell|exec|command|run|write|create|add|send|refund/i;
