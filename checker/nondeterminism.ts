// Every search assumes that the same steps lead to the same state. Each part checks what it can see:
// - `reexecute` compares the enabled steps with those of the run that it follows.
// - `shrink` compares a property's answer. It must accept steps that are gone, since it deletes steps on purpose.
// - A program compares what its code asked for within a step (programs/).
// - Statecharts store each transition and never compute it in a later run, so `ActorTable` runs each twice at once.
import { RunError } from "./run-error.ts";
import type { Scene } from "./scene.ts";
import type { StepName } from "./step.ts";

/** The same steps led somewhere else when they were taken again, so no search of this system can be trusted. */
export class NondeterminismError extends RunError {
  /** `difference` says what changed, as a clause with no full stop: "it once sent a request, and then did not". */
  constructor(steps: readonly StepName[], difference?: string, scene?: Scene) {
    const explanation =
      `The system behaved differently on the same schedule${difference === undefined ? "" : `: ${difference}`}. ` +
      "Does it keep state between runs, or use randomness other than Math.random and randomUUID? " +
      "If a program's modules keep state, load them with world.import.";
    super(explanation, { kind: "difference", signature: "difference", steps, explanation, scene });
  }
}
