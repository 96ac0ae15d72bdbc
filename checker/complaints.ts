import type { Complaint, Property } from "./property.ts";

/** The same invariant, except that only the complaints that `counts` accepts violate it. */
export function narrowed<V>(property: Property<V>, counts: (complaint: Complaint) => boolean): Property<V> {
  const { complaints, predicate } = property;
  if (complaints === undefined) return property;
  const list = (view: V): Complaint[] => complaints.list(view).filter(counts);
  return {
    ...property,
    complaints: { ...complaints, list },
    predicate(view) {
      if (predicate(view)) return true;
      const all = complaints.list(view);
      return all.length > 0 && all.filter(counts).length === 0;
    },
    explain: (view) => complaints.tell(list(view)),
  };
}

/** The same invariant, for these subjects alone. */
export const about = <V>(property: Property<V>, subjects: readonly string[]): Property<V> =>
  narrowed(property, ({ subject }) => subjects.includes(subject));
