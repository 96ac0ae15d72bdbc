// What a page carries for its stepper, as JSON.
import type { Excerpt } from "../../drawn-run.ts";

/** A value over time: each step at which it changes, with its new value. Step 0 is the start. */
export type Changes<T> = readonly (readonly [step: number, value: T])[];

/** What the stepper shows at each step of a run. Counterexamples with the same steps and states share one. */
export interface Playback {
  /** The number of its sequence diagram. */
  readonly diagram: number;
  readonly captions: readonly string[];
  readonly heading: string;
  readonly fields: readonly { readonly group: string; readonly name: string; readonly changes: Changes<string> }[];
  readonly actors: readonly Actor[];
  /** Only for a run that has lines of the user's code, or waits. */
  readonly program?: ProgramPlayback | undefined;
}

export interface ProgramPlayback {
  /** The start, and then each step. Each place is a FILE:LINE. */
  readonly steps: readonly {
    readonly places: readonly string[];
    readonly waiting: readonly string[];
    /** The places of the waits. */
    readonly waitsAt: readonly string[];
  }[];
  readonly excerpts: readonly (readonly [place: string, excerpt: Excerpt])[];
}

export interface Actor {
  readonly name: string;
  readonly machine: string;
  readonly changes: Changes<readonly string[]>;
}

/** One counterexample or witness. `meaning`, `playback` and `charts` are indexes into the lists of `StepperData`. */
export interface StepperRun {
  /** Its address, from the `#` on. */
  readonly link: string;
  readonly suite: string;
  readonly property: string;
  readonly role: string;
  readonly explanation: string;
  readonly command?: string | undefined;
  readonly warning?: string | undefined;
  readonly meaning: number;
  readonly playback: number;
  readonly charts: number;
}

export interface StepperData {
  readonly runs: readonly StepperRun[];
  /** What a property requires, and the usual cure of a violation. */
  readonly meanings: readonly { readonly means?: string | undefined; readonly cure?: string | undefined }[];
  readonly playbacks: readonly Playback[];
  /** For each system, its machines with the numbers of their pictures. */
  readonly charts: readonly (readonly (readonly [machine: string, picture: number])[])[];
}
