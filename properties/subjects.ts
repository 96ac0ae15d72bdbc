// Reads the subject of a complaint: an operation's ID, or the text of a wait or a leak. stopcheck wrote all of these.
import { digest } from "../checker/support/digest.ts";

/** A wait or a leak that belongs to an operation. */
const BELONGS = /^the (?:answer to (?:the \w+ for )?|[a-z' ]*body[a-z ]*? for )(.+)$/s;
const COMMAND = /^the command ("(?:[^"\\\p{Cc}]|[\x7f-\x9f]|\\["\\bfnrt]|\\u[\da-f]{4})*")$/u;
/** The ID of a request that no route names: its method and URL, the names in its query, and then its body. */
const REQUEST = /^([A-Z]+ \w+:\/\/[^/\s]*)([^?\s]*)(\?\S*)?/;
/** A number that is no part of a word such as `v1`, or the digest that stands for a long segment of a path. */
const VALUE = /~[0-9a-f]{8}|(?<![a-z\d%])\d+(?![a-z\d])/gi;

/** The ID of the operation, or the command line, that a subject is about. Any other subject is returned as it is. */
function operationIn(subject: string): string {
  const quoted = COMMAND.exec(subject)?.[1];
  return quoted === undefined ? (BELONGS.exec(subject)?.[1] ?? subject) : JSON.parse(quoted);
}

/** A timer, a listener or the like. */
const isNameless = (subject: string): boolean => /^(an?|the) /.test(operationIn(subject));

/** The `allow` pattern for a subject, and for those that differ from it only in a value. */
export function patternFor(subject: string): string {
  const operation = operationIn(subject);
  const [, host, path = ""] = REQUEST.exec(operation) ?? [];
  if (host !== undefined) return host + path.replace(VALUE, "*");
  // A timer has only its delay to tell it from all the others.
  return isNameless(subject) || !/\p{L}/u.test(operation) ? operation : operation.replace(VALUE, "*");
}

/** Equal for subjects that are much the same, such as two turns of the model or the writes of two files. */
export function kindOf(subject: string): string {
  const pattern = patternFor(subject);
  if (REQUEST.test(pattern)) return pattern;
  return isNameless(subject) ? pattern.replace(/[\d.]+/g, "*") : (pattern.split(" ")[0] as string);
}

/** Whether the pattern is the whole text, where `*` is any text. */
function fits(pattern: string, text: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return pattern === text;
  let end = first.length;
  for (const piece of pieces) {
    const start = text.indexOf(piece, end);
    if (start < 0) return false;
    end = start + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && end <= text.length - last.length;
}

/** An ID has only digests of a long segment and of the values in a query, so the pattern's own are digested to compare them. */
function fitsRequest(pattern: string, id: string): boolean {
  const [, host, path = "", query = ""] = REQUEST.exec(id) ?? [];
  if (host === undefined) return false;
  if ([pattern, `${pattern} {}`].some((whole) => id.endsWith(` #${digest(whole)}`))) return true;
  const [target = "", ownQuery] = pattern.split(/\?(.*)/s);
  const asShown = (segment: string): string => {
    const hidden = `~${digest(segment).slice(0, 8)}`;
    return path.includes(hidden) ? hidden : segment;
  };
  const shown = target.split("/").map(asShown).join("/");
  const fitsTarget = fits(shown, host + path) || (path === "/" && fits(shown, host));
  return fitsTarget && (ownQuery === undefined || fits(`?${ownQuery.replace(/=\*(?=&|$)/g, "")}`, query));
}

export function matches(pattern: string, subject: string): boolean {
  const operation = operationIn(subject);
  return fits(pattern, subject) || fits(pattern, operation) || fitsRequest(pattern, operation);
}
