// A suite's `allow`: the operations, waits and leaks that a built-in property passes over.
import { narrowed } from "../checker/complaints.ts";
import type { Complaint } from "../checker/property.ts";
import { InputError, unknownName } from "../checker/support/errors.ts";
import { memo } from "../checker/support/memo.ts";
import { brief } from "../checker/support/validate.ts";
import type { Property } from "./define.ts";
import { strictParts } from "./strict-compliance.ts";
import { matches } from "./subjects.ts";

export type Allow = Readonly<Record<string, readonly string[]>>;

/** How the clause of a `holds`'s bounds begins that says what was allowed. */
export const ALLOWED = "allowed for ";

export function validateAllow(allow: unknown, properties: readonly Property[]): void {
  if (typeof allow !== "object" || allow === null || Object.prototype.toString.call(allow) !== "[object Object]")
    throw new InputError(`allow must be an object with a list of patterns for each property, not ${brief(allow)}.`);
  const known = properties.filter(({ complaints }) => complaints).map(({ name }) => name);
  for (const [name, patterns] of Object.entries(allow)) {
    if (!known.includes(name)) {
      const { message } = unknownName("property", name, known);
      throw new InputError(`allow takes the suite's built-in properties, other than "settles". ${message}`);
    }
    if (!Array.isArray(patterns) || [...patterns].some((pattern) => typeof pattern !== "string" || pattern === "")) {
      const wanted = 'a list of texts, such as ["POST https://shop.example/*"]';
      throw new InputError(`allow[${JSON.stringify(name)}] must be ${wanted}, not ${brief(patterns)}.`);
    }
  }
}

/** A property as one check uses it. */
export interface Allowing extends Property {
  /** Its patterns that have passed over nothing so far. */
  readonly unmatched?: ReadonlySet<string>;
}

/** The property, passing over what is allowed for it. `strict-compliance` also passes over what each of its parts does. */
export function allowing(property: Property, allow: Allow = {}): Allowing {
  const listed = (name = ""): readonly string[] => (Object.hasOwn(allow, name) && allow[name]) || [];
  const own = listed(property.name);
  const parts = property.name === "strict-compliance" ? strictParts : [];
  const all = [...new Set([...own, ...parts.flatMap(({ name }) => listed(name))])];
  if (all.length === 0 || property.complaints === undefined) return property;
  const unmatched = new Set(own);
  const answers = new Map<string, boolean>();
  const counts = (complaint: Complaint): boolean =>
    memo(answers, `${complaint.part} ${complaint.subject}`, () => {
      const matching = [...own, ...listed(complaint.part)].filter((pattern) => matches(pattern, complaint));
      for (const pattern of matching) unmatched.delete(pattern);
      return matching.length === 0;
    });
  const bound = `${ALLOWED}${property.name}: ${all.map((pattern) => JSON.stringify(pattern)).join(", ")}`;
  return { ...narrowed(property, counts), unmatched, bound };
}
