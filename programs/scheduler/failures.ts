import { InputError, isInputError } from "../../checker/errors.ts";
import { type StepName, stepLabel } from "../../checker/step.ts";
import { brief } from "../../checker/validate.ts";
import { WorldError } from "../members/wait.ts";
import { origin } from "../runtime/places.ts";
import type { Stage } from "./stage.ts";

/** The most steps that an error message lists. */
const LISTED = 40;

const BUGS = ["ReferenceError", "SyntaxError", "RangeError", "AssertionError", "TypeError"];

/** A decline, a retry that came too soon, and an error. The other statuses mean that a request or a route is wrong. */
const FAULT_STATUSES: readonly unknown[] = [402, 409, 500];

/** How hand-written errors name a timeout or one of those statuses, or quote the world's own errors. */
const FAULT_WORDS =
  /\btime(d ?)?out\b|\b(HTTP|status)\D{0,12}(402|409|500)\b|The provider (answered|declined)|fetch failed/i;
const CANCEL_WORDS = /abort|cancel|\bstop|interrupt/i;

/** Where HTTP clients put the status in their errors. */
function httpStatus(error: { status?: unknown; statusCode?: unknown; response?: { status?: unknown } }): unknown {
  return error.status ?? error.statusCode ?? error.response?.status;
}

/** Whether a program may end with this error: it stands for the cancel, a timeout, or an answer of the provider. */
export function isExpected(error: unknown, stage: Stage, depth = 0): boolean {
  const { cancelled } = stage.ledger;
  if (error instanceof WorldError || stage.abortReasons.includes(error)) return true;
  if (isInputError(error)) return false;
  if (typeof error !== "object" || error === null) return cancelled && CANCEL_WORDS.test(String(error));
  const { name, message, cause, errors }: Partial<AggregateError> = error;
  if (/Abort|Cancel|Timeout|Connection|Network/.test(`${name} ${error.constructor?.name}`)) return true;
  if (FAULT_STATUSES.includes(httpStatus(error))) return true;
  const says = (words: RegExp): boolean => !BUGS.includes(String(name)) && words.test(String(message));
  if (says(FAULT_WORDS) || (cancelled && says(CANCEL_WORDS))) return true;
  const inner = (other: unknown): boolean => depth < 5 && isExpected(other, stage, depth + 1);
  return (cause !== undefined && inner(cause)) || (Array.isArray(errors) && errors.length > 0 && errors.every(inner));
}

const wordings = {
  threw: ["threw", " If that is one of its normal endings, catch it."],
  unhandledRejection: ["left a rejection unhandled, which would end a Node process:", ""],
  uncaughtException: ["threw from a callback, where nothing catches it:", ""],
} as const;

export function failure(how: keyof typeof wordings, cause: unknown): InputError {
  if (isInputError(cause)) return cause;
  const [verb, advice] = wordings[how];
  const what =
    cause instanceof Error ? `${cause.name}: ${cause.message.slice(0, 500)}${origin(cause.stack)}` : brief(cause);
  return new InputError(`The program ${verb} ${what.replace(/\.$/, "")}.${advice}`, { cause });
}

export function unrepeatable(difference: string): InputError {
  return new InputError(
    `The program behaved differently on the same schedule: ${difference}. Does it keep state between runs, or use randomness other than Math.random and randomUUID?`,
  );
}

/** A schedule on one line, for messages. */
export function scheduleText(names: readonly StepName[]): string {
  const steps = names.map((name, index) => `${index + 1}. ${stepLabel(name)}`);
  if (steps.length > LISTED) steps.splice(LISTED / 2, steps.length - LISTED, "...");
  return `Schedule: ${steps.join("; ") || "(no steps)"}`;
}
