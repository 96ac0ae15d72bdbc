import { InputError, isInputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import { origin } from "./call-sites.ts";

const wordings = {
  threw: ["threw", " If that is one of its normal endings, catch it."],
  unhandledRejection: ["left a rejection unhandled, which would end a Node process:", ""],
  uncaughtException: ["threw from a callback, where nothing catches it:", ""],
} as const;

/** How an error left the program's code. */
export type Escape = keyof typeof wordings;

/** The error that ends the check when `cause` has left the program's code. */
export function programError(how: Escape, cause: unknown): InputError {
  if (isInputError(cause)) return cause;
  const [verb, advice] = wordings[how];
  const what =
    cause instanceof Error ? `${cause.name}: ${cause.message.slice(0, 500)}${origin(cause.stack)}` : brief(cause);
  return new InputError(`The program ${verb} ${what.replace(/\.$/, "")}.${advice}`, { cause });
}
