import type { Path } from "../step.ts";

/** The result of an exhaustive search for one property. With neither `path` nor `cut`, it finished and found nothing. */
export interface Proof {
  readonly states: number;
  readonly schedules?: number;
  /** The counterexample or witness. */
  readonly path?: Path;
  /** Why the search is incomplete, and how many steps deep it is complete. */
  readonly cut?: string;
  readonly depth?: number;
  /** Whether the trigger of a `leadsTo` was ever true. */
  readonly triggered?: boolean;
}
