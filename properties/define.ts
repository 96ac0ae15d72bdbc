import type { Complaints, Property as PropertyOf } from "../checker/property.ts";
import { InputError } from "../checker/support/errors.ts";
import { knownKeys } from "../checker/support/validate.ts";
import { symmetricPredicates } from "../models/agent/ledger-variants.ts";
import { ANY_GROUPING } from "../models/caveats.ts";
import type { Call } from "../models/ledger.ts";
import type { View } from "../models/view.ts";

/** A named claim about a system, made by `always`, `eventually`, `sometimes`, `leadsTo`, `everyStep` or `monitor`. */
export type Property = PropertyOf<View>;

/** Words for reports: `description` says what must be true, `explain` what is wrong in a violating state. */
export type Wording = Pick<Property, "description" | "explain">;

/** Validates what every kind of property has. `maker` is the function that the user called. */
export function named(maker: string, name: string, wording: Wording): Wording & Pick<Property, "name"> {
  if (typeof name !== "string" || name.trim() === "")
    throw new InputError(`${maker}() needs a name as its first argument.`);
  knownKeys(`${maker}() option`, wording, ["description", "explain"]);
  return { name, ...wording };
}

function define(kind: Property["kind"], name: string, predicate: Property["predicate"], wording: Wording): Property {
  const words = named(kind, name, wording);
  if (typeof predicate !== "function")
    throw new InputError(`${kind}("${name}") needs a predicate as its second argument.`);
  return { ...words, kind, predicate };
}

/**
 * An invariant: the predicate is true in every reachable state. The predicate must be pure and return a boolean.
 *
 * @example
 * always("two-attempts-at-most", ({ ledger }) => ledger.calls.every((call) => call.dispatches <= 2));
 */
export function always(name: string, predicate: (view: View) => boolean, wording: Wording = {}): Property {
  return define("always", name, predicate, wording);
}

/**
 * Liveness: every fair run comes to a state in which the predicate is true. In a fair run, a delivery, commit or timer
 * that stays possible happens in the end; a cancel or a fault need not.
 *
 * @example
 * eventually("ends", ({ ledger }) => ledger.ended);
 */
export function eventually(name: string, predicate: (view: View) => boolean, wording: Wording = {}): Property {
  return define("eventually", name, predicate, wording);
}

/**
 * Reachability: the predicate is true in at least one state. Use it to show that the case you care about can happen.
 *
 * @example
 * sometimes("retries", ({ ledger }) => ledger.calls.some((call) => call.dispatches > 1));
 */
export function sometimes(name: string, predicate: (view: View) => boolean, wording: Wording = {}): Property {
  return define("sometimes", name, predicate, wording);
}

export const asSentences: Complaints<View>["tell"] = (complaints) => complaints.map(({ text }) => text).join(" ");

/** The same invariant, with the complaints that make it false and explain it. */
export function itemized(invariant: Property, complaints: Complaints<View>): Property {
  return { ...invariant, complaints, explain: (view) => complaints.tell(complaints.list(view)) };
}

/**
 * Says what is wrong with one call, or returns false. The call's ID and the text of its receipt may only change the words.
 * Words that read more of the call come from a function, since a trace's judge notes all that a predicate reads.
 */
export type Complaint = (call: Call, run: { readonly ended: boolean }) => string | (() => string) | false;

/** An invariant that is true while there is no complaint about any call. It says nothing if no run calls a tool. */
export function everyCall(name: string, description: string, complaint: Complaint): Property {
  const predicate = ({ ledger }: View): boolean => ledger.calls.every((call) => complaint(call, ledger) === false);
  symmetricPredicates.add(predicate);
  const list: Complaints<View>["list"] = ({ ledger }) =>
    ledger.calls.flatMap((call) => {
      const text = complaint(call, ledger);
      if (text === false) return [];
      const { id, kind = "request" } = call;
      return { subject: id, operation: id, sort: kind, text: typeof text === "string" ? text : text() };
    });
  const invariant = itemized(always(name, predicate, { description }), { list, tell: asSentences });
  return { ...invariant, needs: ["dispatch", "tool call", ANY_GROUPING] };
}

/** The same for a complaint about effects. It also says nothing if no call has one. */
export function everyEffect(name: string, description: string, complaint: Complaint): Property {
  const invariant = everyCall(name, description, complaint);
  return { ...invariant, needs: [...(invariant.needs ?? []), "effect"] };
}

/** The same property, which the caveats about this topic also bear on. They are told ahead of its others. */
export function needing(topic: string, property: Property): Property {
  return { ...property, needs: [topic, ...(property.needs ?? [])] };
}

/** The same property, for one that counts the attempts at an operation. */
export function countingAttempts(property: Property): Property {
  return { ...property, needs: ["attempts", ...(property.needs ?? []).filter((topic) => topic !== ANY_GROUPING)] };
}
