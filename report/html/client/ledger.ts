// The panel with the ledger, or with the state of the user's actors.
import type { Playback } from "./data.ts";
import { changesAt, make, part, valueAt } from "./dom.ts";

export function showFields({ fields }: Playback, step: number): void {
  const tables = [...new Set(fields.map(({ group }) => group))].map((group) => {
    const rows = fields
      .filter((field) => field.group === group)
      .map(({ name, changes }) => {
        const now = valueAt(changes, step) ?? "";
        if (!changesAt(changes, step)) return make("tr", "", make("th", "", name), make("td", "", now));
        const before = make("del", "", valueAt(changes, step - 1) ?? "");
        return make("tr", "changed", make("th", "", name), make("td", "", before, " → ", make("ins", "", now)));
      });
    return make("table", "", make("caption", "", group), make("tbody", "", ...rows));
  });
  part("fields").replaceChildren(...tables);
  showOnlyChanges(false);
}

/** For a step whose changes are too far apart to be seen together. */
export function showOnlyChanges(only: boolean): void {
  part("fields").classList.toggle("only-changes", only);
  part("all-fields").hidden = !only;
}
