import type { AnyMachineSnapshot } from "xstate";
import type { Ledger } from "./ledger.ts";

/** What a predicate sees of one state. Reading a part that the system does not have is an error. */
export interface View {
  /** In agent models, programs and traces. */
  readonly ledger: Ledger;
  /** Each actor's XState snapshot by name, in statechart systems and agent models. */
  readonly actors: Readonly<Record<string, AnyMachineSnapshot>>;
  /** In programs: what has been passed to `world.mark` so far, in order. */
  readonly marks: readonly string[];
}
