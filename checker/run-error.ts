import { PredicateError } from "./property.ts";
import type { Scene } from "./scene.ts";
import { type StepName, stepLabel } from "./step.ts";
import { InputError } from "./support/errors.ts";

/** A longer schedule is shown with its middle left out. */
const MAX_LISTED_STEPS = 40;

/** A schedule on one line, for messages. */
function scheduleText(names: readonly StepName[]): string {
  const steps = names.map((name, index) => `${index + 1}. ${stepLabel(name)}`);
  if (steps.length > MAX_LISTED_STEPS) steps.splice(MAX_LISTED_STEPS / 2, steps.length - MAX_LISTED_STEPS, "...");
  return `Schedule: ${steps.join("; ") || "(no steps)"}`;
}

/** An error whose message ends with the steps that led to it. */
export class ScheduledError extends InputError {
  readonly #problem: string;

  constructor(problem: string, steps: readonly StepName[], options?: ErrorOptions) {
    super(`${problem} ${scheduleText(steps)}`, options);
    this.#problem = problem;
  }

  /** The message without its schedule. */
  get problem(): string {
    return this.#problem;
  }
}

/** The error of a property's function, with the steps that led to it. Any other error is returned as it is. */
export function withSchedule(error: unknown, steps: readonly StepName[]): unknown {
  return error instanceof PredicateError ? new ScheduledError(error.message, steps, { cause: error.cause }) : error;
}

/** `throw`: the checked code threw, or left a rejection unhandled. `difference`: two runs of one schedule differed. */
export type ErrorKind = "throw" | "difference";

export interface RunErrorDetails {
  readonly kind: ErrorKind;
  /** The steps that lead to it. It happens during the last one. */
  readonly steps: readonly StepName[];
  /** Equal for the same error on another schedule, so that shrinking does not drift to a different one. */
  readonly signature: string;
  /** The problem as a story ends with it. It holds no absolute path, since it is saved. */
  readonly explanation: string;
  /** The FILE:LINE of the user's code that threw it. */
  readonly place?: string | undefined;
  /** The last step as far as it got, in a narrated run whose scheduler was not shown that. */
  readonly scene?: Scene | undefined;
}

/** An error of the checked system on one schedule. A session throws it from `run`, and it is then a counterexample. */
export class RunError extends ScheduledError {
  readonly #details: RunErrorDetails;

  constructor(problem: string, details: RunErrorDetails, options?: ErrorOptions) {
    super(problem, details.steps, options);
    this.#details = details;
  }

  get details(): RunErrorDetails {
    return this.#details;
  }

  /** The same error on other steps. */
  withSteps(steps: readonly StepName[]): RunError {
    return new RunError(this.problem, { ...this.#details, steps }, { cause: this.cause });
  }
}

/** Resolves to the `RunError` that the work ends with, if any. Other errors pass through. */
export async function runErrorOf(work: () => unknown): Promise<RunError | undefined> {
  try {
    await work();
    return undefined;
  } catch (error) {
    if (error instanceof RunError) return error;
    throw error;
  }
}
