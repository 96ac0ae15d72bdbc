import { distance } from "fastest-levenshtein";

/** Bad usage or input. The command line prints its message alone and exits with 2. */
export class InputError extends Error {
  override readonly name = "InputError";
}

/** Compares the name, so that it also recognises errors from a worker thread or from a second copy of this package. */
export function isInputError(error: unknown): error is InputError {
  return error instanceof Error && error.name === "InputError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Calls the user's code. What it throws becomes an `InputError`: "`subject` threw: ...". */
export function calling<T>(subject: string, code: () => T): T {
  try {
    return code();
  } catch (cause) {
    throw new InputError(`${subject} threw: ${messageOf(cause)}`, { cause });
  }
}

/** The name among `known` that was most likely meant. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const gap = (other: string): number => distance(name.slice(0, 200).toLowerCase(), other.toLowerCase());
  return known.find((other) => name.length > 2 && other.includes(name)) ?? known.toSorted((a, b) => gap(a) - gap(b))[0];
}

/** A sentence that suggests the nearest name, after a space. Empty if no name is known. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const nearest = nearestName(name, [...known]);
  return nearest === undefined ? "" : ` Did you mean "${nearest}"?`;
}

/** The error for a name that is not among `known`, with the nearest one as a suggestion. */
export function unknownName(what: string, name: string, known: readonly string[]): InputError {
  const hint = known.length === 0 ? " There are none." : `${didYouMean(name, known)} Known: ${known.join(", ")}.`;
  return new InputError(`Unknown ${what} ${JSON.stringify(name)}.${hint}`);
}

/** One state outgrew what the checker can store. A search treats it as the end of its budget. */
export class TooLargeError extends InputError {}
