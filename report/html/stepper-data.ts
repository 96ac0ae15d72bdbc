// What a page carries for its stepper, as JSON.

/** A value over time: each step at which it changes, with its new value. Step 0 is the start. */
export type Changes<T> = readonly (readonly [step: number, value: T])[];

/** One drawn run. Many counterexamples of the matrix are the same run, and share one. */
export interface Film {
  /** The number of its sequence diagram. */
  readonly diagram: number;
  readonly captions: readonly string[];
  readonly heading: string;
  readonly fields: readonly { readonly group: string; readonly name: string; readonly changes: Changes<string> }[];
  readonly actors: readonly Actor[];
}

export interface Actor {
  readonly name: string;
  readonly machine: string;
  readonly changes: Changes<readonly string[]>;
}

/** One counterexample or witness. `film` and `charts` are places in the lists of `StepperData`. */
export interface Run {
  readonly suite: string;
  readonly property: string;
  readonly role: string;
  readonly explanation: string;
  readonly command?: string | undefined;
  readonly warning?: string | undefined;
  readonly film: number;
  readonly charts: number;
}

export interface StepperData {
  readonly runs: readonly Run[];
  readonly films: readonly Film[];
  /** For each system, its machines with the numbers of their pictures. */
  readonly charts: readonly (readonly (readonly [machine: string, picture: number])[])[];
}
