import { InputError } from "../checker/errors.ts";
import type { Property as PropertyOf } from "../checker/property.ts";
import { knownKeys } from "../checker/validate.ts";
import type { Call } from "../models/ledger.ts";
import type { View } from "../models/view.ts";

/** A named claim about a system, made by `always`, `eventually` or `sometimes`. */
export type Property = PropertyOf<View>;

/** Words for reports: `description` says what must be true, `explain` what is wrong in a violating state. */
type Wording = Pick<Property, "description" | "explain">;

function define(kind: Property["kind"], name: string, predicate: Property["predicate"], wording: Wording): Property {
  if (typeof name !== "string" || name.trim() === "")
    throw new InputError(`${kind}() needs a name as its first argument.`);
  if (typeof predicate !== "function")
    throw new InputError(`${kind}("${name}") needs a predicate as its second argument.`);
  knownKeys(`${kind}() option`, wording, ["description", "explain"]);
  return { name, kind, predicate, ...wording };
}

/** An invariant: the predicate is true in every reachable state. */
export function always(name: string, predicate: (view: View) => boolean, wording: Wording = {}): Property {
  return define("always", name, predicate, wording);
}

/** Liveness: every weakly fair run comes to a state in which the predicate is true. */
export function eventually(name: string, predicate: (view: View) => boolean, wording: Wording = {}): Property {
  return define("eventually", name, predicate, wording);
}

/** Reachability: some state makes the predicate true. Shows that an invariant is not true because nothing happens. */
export function sometimes(name: string, predicate: (view: View) => boolean, wording: Wording = {}): Property {
  return define("sometimes", name, predicate, wording);
}

/** Says what is wrong with one call, or nothing. */
export type Complaint = (call: Call, run: { readonly ended: boolean }) => string | false;

/** An invariant that is true while there is no complaint about any call. */
export function everyCall(name: string, description: string, complaint: Complaint): Property {
  return always(name, ({ ledger }) => ledger.calls.every((call) => complaint(call, ledger) === false), {
    description,
    explain: ({ ledger }) => ledger.calls.flatMap((call) => complaint(call, ledger) || []).join(" "),
  });
}
