import type { RunErrorDetails } from "../../checker/run-error.ts";
import { withPlace } from "../../checker/scene.ts";
import { InputError, isInputError } from "../../checker/support/errors.ts";
import { brief } from "../../checker/support/validate.ts";
import { origin } from "../../sandbox/call-sites.ts";
import { placeIn } from "./places.ts";

const wordings = {
  threw: ["threw", " If that is one of its normal endings, catch it."],
  unhandledRejection: ["left a rejection unhandled, which would end a Node process:", ""],
  uncaughtException: ["threw from a callback, where nothing catches it:", ""],
} as const;

/** Of an error's message. Values are taken out before it is cut, so that none is left in half. */
const [SEARCHED, SHOWN] = [5000, 500];

/** How an error left the program's code. */
export type Escape = keyof typeof wordings;

/** Something has left the program's code that nothing catches. With its schedule, this becomes a `RunError`. */
export class EscapeError extends InputError {
  readonly details: Pick<RunErrorDetails, "signature" | "explanation" | "place">;

  constructor(message: string, details: EscapeError["details"], cause: unknown) {
    super(message, { cause });
    this.details = details;
  }
}

/**
 * The error that ends the check when `cause` has left the program's code. `hide` takes the values of requests out of a
 * text. `hint` follows the message. It is about this machine, so it is not saved.
 */
export function programError(how: Escape, cause: unknown, hide: (text: string) => string, hint: string): InputError {
  if (isInputError(cause)) return new InputError(cause.message + hint, { cause: cause.cause });
  const [verb, advice] = wordings[how];
  const error = cause instanceof Error ? cause : undefined;
  const text = error
    ? `${error.name}: ${hide(String(error.message).slice(0, SEARCHED)).slice(0, SHOWN)}`
    : hide(brief(cause));
  const sentence = (what: string): string => `The program ${verb} ${what.replace(/\.$/, "")}.${advice}`;
  const where = origin(error?.stack);
  // The message is left out of the signature, since it may count attempts or name the step.
  const signature = `${how} ${error ? error.name + where : text}`;
  const place = placeIn(error?.stack);
  const explanation = sentence(withPlace({ text, place }));
  return new EscapeError(sentence(text + where) + hint, { signature, explanation, place }, cause);
}
