import type { AnyStateMachine } from "xstate";
import type { Caveat } from "./caveat.ts";
import type { Property } from "./property.ts";
import type { Coverage, Lines, Scene } from "./scene.ts";
import type { Level } from "./search/levels.ts";
import type { Planner } from "./search/planner.ts";
import type { Proof, ProofOptions } from "./search/proof.ts";
import type { Space } from "./space.ts";
import type { Path, Step, StepName } from "./step.ts";

/** Anything that can be checked: it starts in a state, lists the named steps enabled there, and takes one. */
export interface System<V> {
  /** Starts one check, with caches and coverage of its own. */
  open(): Session<V>;
}

/** A run, paused between two steps. Valid only during the scheduler call that it is given to. */
export interface Point<V> {
  /** Enabled here, in an order that depends on the run so far and on nothing else. Simpler steps come first. */
  readonly steps: readonly Step[];
  /** See `StateGraph.beyondBounds`. */
  readonly beyondBounds?: boolean;
  /** The view stays valid after the run has gone on. */
  view(): V;
  /** `evaluate(property, view())`, perhaps from a cache. */
  test(property: Property<V>): boolean;
  /** Equal for two points exactly when the same runs can follow them. Absent when the system cannot tell. */
  key?(): string;
  /** The `onDemand` steps, enabled after `depth` steps of this run, that the last step showed could make a difference. */
  readonly demanded?: readonly { readonly depth: number; readonly step: Step }[];
  /** The step that led here. Only in a run with `narrate`. At the first point its text is empty. */
  scene(): Scene;
}

/** Picks one of `point.steps`, or returns undefined to end the run. Search, shrinking and replay are all schedulers. */
export type Scheduler<V> = (point: Point<V>) => Step | undefined;

export interface RunOptions {
  readonly narrate?: boolean;
  /** The system may answer from what earlier runs did. With `mostly`, it still runs its code for some runs, to compare. */
  readonly fromMemory?: "mostly" | "always";
  /** The steps that the run is to replay. A system may offer them even where its options keep them out of a search. */
  readonly replays?: readonly StepName[];
  /** Whether the system is to behave as it did when counterexample format 1 was written. */
  readonly asFormat1?: boolean;
}

/** One check of a system: how to run it, how to search it, what its verdicts may claim, and how to show it. */
export interface Session<V> {
  /**
   * One run from the start. Calls the scheduler at every point, the first and the last included, until it picks
   * nothing. The same picks must give the same run. Runs of one session never overlap.
   */
  run(scheduler: Scheduler<V>, options?: RunOptions): void | Promise<void>;
  /** Gives back whatever runs have borrowed, such as globals. The session can still be used afterwards. */
  close?(): void;
  /** The states as a graph. Without it or `prove`, exhaustive search executes every schedule. */
  readonly space?: Space<V>;
  /** An exhaustive search of its own, with one result for each property. Resolves to undefined if it cannot be used. */
  prove?(properties: readonly Property<V>[], options: ProofOptions): Promise<Proof[] | undefined>;
  /** For a system that counts faults: the level that a search covers by trying every run. */
  topLevel?(): Level;
  /** Plans the random runs for one property, in place of the default planner. */
  planner?(): Planner;
  /** For a system that runs the user's code: the lines that made the requests of the last step, as a text to compare. */
  linesAt?(point: Point<V>): string | undefined;
  /** Replaces the default effort of a search, for a system whose runs are slow or long. */
  readonly effort?: Partial<Effort>;
  /** What the runs so far have shown about the limits of a verdict. */
  caveats(): readonly Caveat[];
  /** Why the result for one property means nothing, even if it has a counterexample or witness, which is `path`. */
  objection?(property: Property<V>, path: Path | undefined): string | undefined;
  /** Says what the suite names that no run so far has had. It is an error, unless a further run has it. */
  mistake?(): string | undefined;
  /** Likely mistakes in the user's suite that the runs so far have shown. They change no verdict. */
  warnings?(): readonly string[];
  readonly display: Display;
  /** For a session that leaves out steps that change no state: the same system with those steps, which a monitor needs. */
  withAllSteps?(): Session<V>;
  /** Set if this stands for many systems. Then `run` is not called: a run's first step names the member that it is of. */
  readonly family?: Family<V>;
}

/** One system for each generated value. */
export interface Family<V> {
  draw(seed: number): Member<V>;
  /** The member that a run's first step names, or else a sentence on why there is none. */
  find(step: StepName | undefined): Member<V> | string;
  /** Adds a member's coverage and warnings to those of the family. */
  searched(session: Session<V>): void;
}

export interface Member<V> {
  readonly value: unknown;
  /** The value as reports show it. */
  readonly text: string;
  readonly step: StepName;
  open(): Session<V>;
  /** The members with simpler values, the simplest first. */
  simpler(): Iterable<Member<V>>;
  /** Throws an `InputError` if the value has been changed. */
  audit(): void;
}

/** The session on which a property is searched and replayed. */
export function sessionFor<V>(session: Session<V>, { watches }: Property<V>): Session<V> {
  return (watches && session.withAllSteps?.()) ?? session;
}

/** What reports show of a session. No search reads it. */
export interface Display {
  /** The columns of a story. */
  readonly lanes: readonly string[];
  /** The statecharts that scenes refer to, by name. */
  machines(): Readonly<Record<string, AnyStateMachine>>;
  /** The states and transitions that no run reached. Undefined for a system that does not measure this. */
  coverage(): Coverage[] | undefined;
  /** The same for the lines of the user's code. */
  lines?(): Lines[];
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
