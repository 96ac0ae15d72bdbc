import type { AnyStateMachine } from "xstate";
import type { Property } from "./property.ts";
import type { Coverage, Scene } from "./scene.ts";
import type { Space } from "./space.ts";
import type { Step } from "./step.ts";

/** Anything that can be checked: it starts in a state, lists the named steps enabled there, and takes one. */
export interface System<V> {
  /** Starts one check, with caches and coverage of its own. */
  open(): Session<V>;
}

/** A run, paused between two steps. Valid only during the scheduler call that it is given to. */
export interface Point<V> {
  /** Enabled here, in an order that depends on the run so far and on nothing else. Simpler steps come first. */
  readonly steps: readonly Step[];
  view(): V;
  /** `evaluate(property, view())`, perhaps from a cache. */
  test(property: Property<V>): boolean;
  /** Equal exactly when two points have the same future. Absent when the system cannot tell. */
  key?(): string;
  /** The step that led here. Only in a run with `narrate`. At the first point its text is empty. */
  scene(): Scene;
}

/** Picks one of `point.steps`, or nothing to end the run. Search, shrinking and replay are all schedulers. */
export type Scheduler<V> = (point: Point<V>) => Step | undefined;

export interface Session<V> {
  /** The columns of a story. */
  readonly lanes: readonly string[];
  /**
   * One run from the start. Calls the scheduler at every point, the first and the last included, until it picks
   * nothing. The same picks must give the same run. Runs of one session never overlap.
   */
  run(scheduler: Scheduler<V>, options?: { readonly narrate?: boolean }): void | Promise<void>;
  /** The states as a graph. Without it, exhaustive search executes every schedule. */
  readonly space?: Space<V>;
  /** Replaces the defaults of a search, for a system whose runs are slow or long. */
  readonly defaults?: Partial<Effort>;
  /** The limits under which a `holds` is true. */
  bounds?(): string;
  /** Why the runs so far may have missed behaviour. With a doubt, nothing `holds` or has `passed`. */
  doubt?(): string | undefined;
  /** Why some runs so far were ended by the system's own limits. Then no search of it is exhaustive. */
  cutShort?(): string | undefined;
  /** Gives back whatever runs have borrowed, such as globals. The session can still be used afterwards. */
  close?(): void;
  /**
   * Called after a search. Throws an `InputError` if the system turned out to break the checker's assumptions.
   * `pulse` is for showing signs of life meanwhile.
   */
  audit?(pulse: () => void): void;
  coverage?(): Coverage[];
  /** The statecharts that scenes refer to. */
  machines?(): Readonly<Record<string, AnyStateMachine>>;
}

export interface Effort {
  /** Random runs for each property. */
  readonly runs: number;
  /** The longest run. */
  readonly maxSteps: number;
  /** The schedules that `auto` may execute for its proof, where there is no `space`. */
  readonly autoSchedules: number;
  /** The same for `exhaustive`. */
  readonly schedules: number;
  /** The runs that may be spent on looking for a shorter counterexample, where there is no `space`. */
  readonly shortenRuns: number;
}
