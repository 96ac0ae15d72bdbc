import type { AnyMachineSnapshot } from "xstate";
import type { Ledger } from "./ledger.ts";
import type { CommandState, HistoryFault, Leak, OtherRun, Row, Wait } from "./program-facts.ts";

/** What a predicate sees of one state. Reading a part that the system does not have is an error. */
export interface View {
  /** In agent models, programs and traces, and in statecharts with `calls` or `cancel`. */
  readonly ledger: Ledger;
  /** Each actor's XState snapshot by name, in statechart systems and agent models. */
  readonly actors: Readonly<Record<string, AnyMachineSnapshot>>;
  /** In programs: what has been passed to `world.mark` so far, in order. */
  readonly marks: readonly string[];
  /** In programs: what it is left waiting for. Empty while it has code to run, or a `setImmediate` or 1 ms timer due. */
  readonly waits: readonly Wait[];
  /** In programs: whether it has been told to stop. If the stop is a request, `ledger.cancelled` waits for its answer. */
  readonly stopped: boolean;
  /** In programs: what the run has left behind. Empty until the step in which it ends is over. */
  readonly leaks: readonly Leak[];
  /** In programs: what has been wrong with the history in any request to the model so far. */
  readonly historyFaults: readonly HistoryFault[];
  /** In programs: the text of each file that was given or written, by its path from the working directory. */
  readonly files: Readonly<Record<string, string>>;
  /** In programs: the committed rows of each table, in a fixed order. A table that is not created yet has none. */
  readonly tables: Readonly<Record<string, readonly Row[]>>;
  /** In programs: each command that has been started, in order. */
  readonly processes: readonly CommandState[];
  /** In programs: the work that has been given to `world.otherRun`. */
  readonly otherRuns: readonly OtherRun[];
}
