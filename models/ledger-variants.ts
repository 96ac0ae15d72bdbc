import { type Call, frozenLedger, type Ledger } from "./ledger.ts";
import { receiptOf } from "./messages.ts";
import { type CancelSource, cancelSources } from "./status.ts";

/** Built-in predicates that read only the ledger, and give one answer for all its variants. They need not be tried on each. */
export const symmetricPredicates = new WeakSet<object>();

interface Likeness {
  /** By call. Calls of one group can change places, once they are dispatched. */
  readonly groups: readonly number[];
  /** By call. Equal for entries that differ only in the call that they are of. */
  readonly kinds: readonly number[];
  readonly cancel: CancelSource | "any";
}

/** Each ledger of an agent model that differs from this one only in which call is which, and in the cancel's source. */
export function* ledgerVariants(ledger: Ledger, { groups, kinds, cancel }: Likeness): Generator<Ledger> {
  const entries = ledger.calls;
  const sources = ledger.cancelled && cancel === "any" ? cancelSources : [ledger.cancelSource];
  // What each entry looks like in each place that it can take.
  const choices = entries.map(({ id, dispatches }, place) =>
    entries.flatMap((entry, from) => {
      const fits = from === place || (groups[from] === groups[place] && dispatches > 0 && entry.dispatches > 0);
      return fits ? [{ from, entry: { ...entry, id, receipt: entry.receipt && receiptOf(place) } }] : [];
    }),
  );
  function* orders(calls: readonly Call[], used: number): Generator<readonly Call[]> {
    if (calls.length === entries.length) yield calls;
    const tried = new Set<number | undefined>();
    for (const { from, entry } of choices[calls.length] ?? []) {
      if (used & (1 << from) || tried.has(kinds[from])) continue;
      tried.add(kinds[from]);
      yield* orders([...calls, entry], used | (1 << from));
    }
  }
  for (const calls of orders([], 0))
    for (const cancelSource of sources) yield frozenLedger({ ...ledger, cancelSource, calls });
}
