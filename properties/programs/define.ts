import type { Complaint, Complaints } from "../../checker/property.ts";
import { withPlace } from "../../checker/scene.ts";
import { InputError } from "../../checker/support/errors.ts";
import { ANY_EFFECTS, ANY_GROUPING } from "../../models/caveats.ts";
import type { Leak, Wait } from "../../models/program-facts.ts";
import type { View } from "../../models/view.ts";
import { always, itemized, type Property } from "../define.ts";

interface Definition extends Complaints<View> {
  readonly description: string;
  /** Tags of what some run must do. Otherwise the property says nothing. */
  readonly needs: readonly string[];
}

/** The complaint about a wait or a leak, whose text is its subject. */
export function complaintOf({ kind, text, call, place, byLibrary }: Wait | Leak): Complaint {
  return { subject: text, operation: call, sort: kind, text, place, byLibrary };
}

/** Their texts and places as one phrase. */
export const listed = (complaints: readonly Complaint[]): string =>
  [...new Set(complaints.map(withPlace))].join(" and ");

/** An invariant on the facts that only a program has. */
export function programProperty(name: string, { description, needs, ...complaints }: Definition): Property {
  const predicate = (view: View): boolean => {
    if (!("waits" in view)) throw new InputError("it applies only to a system that program() makes.");
    return complaints.list(view).length === 0;
  };
  return {
    ...itemized(always(name, predicate, { description }), complaints),
    needs: [...needs, ANY_GROUPING, ANY_EFFECTS],
  };
}
