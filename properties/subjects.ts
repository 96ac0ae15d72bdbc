// Compares the subjects of complaints with each other, and with the patterns of `allow`.
import { unescape as decoded } from "node:querystring";
import type { Complaint } from "../checker/property.ts";
import type { Scene } from "../checker/scene.ts";
import { digest } from "../checker/support/digest.ts";

type About = Pick<Complaint, "subject" | "operation" | "sort" | "kind">;

/** The ID of a request that no route names: its method and URL, the names in its query, and then its body. */
const REQUEST = /^([A-Z]+ \w+:\/\/[^/\s]*)([^?\s]*)(\?\S*)?/;
/** A number that is no part of a word such as `v1`, or the digest that stands for a long segment of a path. */
const VALUE = /~[0-9a-f]{8}|(?<![a-z\d%])\d+(?![a-z\d])/gi;

/** A timer, a listener or the like, which belongs to no operation. */
const isNameless = ({ operation, sort }: About): boolean => sort !== undefined && operation === undefined;

/** Puts `*` for each segment of a path that the search has made up in this run, as a tool's input. */
function withoutMadeUp(path: string, scenes: readonly Scene[]): string {
  const texts = scenes.flatMap(({ clauses = [] }) => clauses.flatMap(({ madeUp = [] }) => madeUp));
  return path.replace(/(?<=\/)[^/]*/g, (segment) => (texts.includes(decoded(segment)) ? "*" : segment));
}

/** The `allow` pattern for a subject, and for those that differ from it only in a value. `scenes` are those of its run. */
export function patternFor(about: About, scenes: readonly Scene[] = []): string {
  const { subject, operation = subject } = about;
  const [, host, path = ""] = REQUEST.exec(operation) ?? [];
  if (host !== undefined) return host + withoutMadeUp(path, scenes).replace(VALUE, "*");
  // A timer has only its delay to tell it from all the others.
  return isNameless(about) || !/\p{L}/u.test(operation) ? operation : operation.replace(VALUE, "*");
}

/** Equal for subjects that are much the same, such as two turns of the model or the writes of two files. */
export function kindOf(about: About, scenes?: readonly Scene[]): string {
  if (about.kind !== undefined) return about.kind;
  const pattern = patternFor(about, scenes);
  if (REQUEST.test(pattern)) return pattern;
  return isNameless(about) ? pattern.replace(/[\d.]+/g, "*") : (pattern.split(" ")[0] as string);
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

export function matches(pattern: string, { subject, operation = subject }: About): boolean {
  return fits(pattern, subject) || fits(pattern, operation) || fitsRequest(pattern, operation);
}
