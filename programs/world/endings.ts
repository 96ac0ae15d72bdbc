// Which rejections are a normal end of a program, and not a bug in it.
import { isInputError } from "../../checker/errors.ts";
import { withFrames } from "../process/call-sites.ts";
import type { Process } from "../process/process.ts";

/** What the world rejects with. A program that ends with one has not thrown unexpectedly. */
class WorldError extends Error {}

export function worldError(name: "TimeoutError" | "ProviderError" | "DeclinedError", message: string): Error {
  // Searches make very many of these, and a stack would only show the scheduler.
  return Object.assign(
    withFrames(0, () => new WorldError(message)),
    { name },
  );
}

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
export function isNormalEnd(error: unknown, process: Process, depth = 0): boolean {
  const cancelled = process.cancelSource !== undefined;
  if (error instanceof WorldError || process.waits.abortReasons.includes(error)) return true;
  if (isInputError(error)) return false;
  if (typeof error !== "object" || error === null) return cancelled && CANCEL_WORDS.test(String(error));
  const { name, message, cause, errors }: Partial<AggregateError> = error;
  if (/Abort|Cancel|Timeout|Connection|Network/.test(`${name} ${error.constructor?.name}`)) return true;
  if (FAULT_STATUSES.includes(httpStatus(error))) return true;
  const says = (words: RegExp): boolean => !BUGS.includes(String(name)) && words.test(String(message));
  if (says(FAULT_WORDS) || (cancelled && says(CANCEL_WORDS))) return true;
  const inner = (other: unknown): boolean => depth < 5 && isNormalEnd(other, process, depth + 1);
  return (cause !== undefined && inner(cause)) || (Array.isArray(errors) && errors.length > 0 && errors.every(inner));
}
