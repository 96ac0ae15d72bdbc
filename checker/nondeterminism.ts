import { InputError } from "./errors.ts";
import { type StepName, stepLabel } from "./step.ts";

/** A longer schedule is shown with its middle left out. */
const MAX_LISTED_STEPS = 40;

/** A schedule on one line, for messages. */
export function scheduleText(names: readonly StepName[]): string {
  const steps = names.map((name, index) => `${index + 1}. ${stepLabel(name)}`);
  if (steps.length > MAX_LISTED_STEPS) steps.splice(MAX_LISTED_STEPS / 2, steps.length - MAX_LISTED_STEPS, "...");
  return `Schedule: ${steps.join("; ") || "(no steps)"}`;
}

/** The same steps led somewhere else when they were taken again, so no search of this system can be trusted. */
export class NondeterminismError extends InputError {
  /** `difference` says what changed, as a clause with no full stop: "it once sent a request, and then did not". */
  constructor(steps: readonly StepName[], difference?: string) {
    super(
      `The system behaved differently on the same schedule${difference === undefined ? "" : `: ${difference}`}. ` +
        `Does it keep state between runs, or use randomness other than Math.random and randomUUID? ${scheduleText(steps)}`,
    );
  }
}
