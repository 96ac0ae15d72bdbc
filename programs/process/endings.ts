// Which rejections are a normal end of a program. In a run with a cancel or a fault, any is, except an error of the
// language or a failed assertion that the world did not cause. In any other run none is. An error's words do not matter.
import { isInputError } from "../../checker/support/errors.ts";
import { withFrames } from "../../sandbox/call-sites.ts";
import type { Wake } from "../seam.ts";

const made = new WeakSet<object>();

/** Marks an error as caused by the world, so that it is never taken for a bug of the program. */
export function fromWorld<T extends Error>(error: T): T {
  made.add(error);
  return error;
}

export function worldError(name: string, message: string): Error {
  // Searches make very many of these, and a stack would only show the scheduler.
  const error = withFrames(0, () => new Error(message));
  return fromWorld(Object.assign(error, { name }));
}

export function timeoutError(kind: "dispatch" | "lookup" | "fence" | "compensate", call: string): Error {
  const message = kind === "dispatch" ? "request" : kind === "compensate" ? "undo" : kind;
  return worldError("TimeoutError", `The ${message} for ${call} timed out.`);
}

/** By name, since a test runner may give the program the classes of another realm. */
const BUGS = ["ReferenceError", "SyntaxError", "RangeError", "TypeError", "URIError", "AssertionError"];
const MAX_CAUSES = 5;

/** The errors that an error says it came from. */
function causesOf(error: unknown): unknown[] {
  const { cause, errors }: Partial<AggregateError> = Object(error);
  return [cause, ...(Array.isArray(errors) ? errors : [])].filter((other) => other !== undefined);
}

/** Whether the error passes the test, or has one that does among its causes. */
export function hasCause(error: unknown, test: (error: unknown) => boolean, depth = 0): boolean {
  return test(error) || (depth < MAX_CAUSES && causesOf(error).some((cause) => hasCause(cause, test, depth + 1)));
}

/** What has gone wrong so far in one execution, as its process heard it. */
export class Faults {
  /** The reasons of the signals that have ended a wait or kept it from starting. */
  readonly abortReasons: unknown[] = [];
  /** Whether any request has failed or been refused. */
  hadBadAnswer = false;
  /** Whether a request may have been left with its outcome unknown, other than by an abort. */
  hadUnknownOutcome = false;
  /** Whether the program was given a body that is cut off, or is an error page. Parsing that throws a `SyntaxError`. */
  hadGarbledBody = false;

  beforeWake(wake: Wake, isWaiting: boolean): void {
    if (wake.type === "crash" || (wake.type === "timer" && isWaiting)) this.hadUnknownOutcome = true;
    if (wake.type !== "answer") return;
    const provesNothing = wake.fault === "timeout" || wake.answer === "error" || wake.answer === "too-late";
    if (provesNothing || wake.fault || wake.answer === "declined") this.sawBadAnswer(provesNothing);
  }

  sawBadAnswer(provesNothing: boolean): void {
    this.hadBadAnswer = true;
    this.hadUnknownOutcome ||= provesNothing;
  }

  /** Wrapping a bug in another error does not hide it. */
  isBug(error: unknown, depth = 0): boolean {
    if (this.#isWorlds(error) || depth > MAX_CAUSES) return false;
    if (isInputError(error)) return true;
    const { name } = Object(error);
    if (!BUGS.includes(name)) return causesOf(error).some((cause) => this.isBug(cause, depth + 1));
    return !(name === "SyntaxError" && this.hadGarbledBody) && !this.comesFromWorld(error, depth);
  }

  /** Whether it is an error of the world or the reason of an abort, or has one among its causes. */
  comesFromWorld(error: unknown, depth = 0): boolean {
    return hasCause(error, (each) => this.#isWorlds(each), depth);
  }

  #isWorlds(error: unknown): boolean {
    return made.has(error as object) || this.abortReasons.includes(error);
  }
}
