import { type Call, frozenLedger, type Ledger } from "../ledger.ts";
import { receiptOf } from "../messages.ts";
import { type CancelSource, cancelSources } from "../status.ts";

/** The built-in predicates that read only the ledger and answer the same for all its variants, so one try is enough. */
export const symmetricPredicates = new WeakSet<object>();

interface Likeness {
  /** A number for each call. Dispatched calls with the same number can change places. */
  readonly groups: readonly number[];
  /** A number for each call. It is equal for ledger entries that differ only in their ID and receipt. */
  readonly kinds: readonly number[];
  readonly cancel: CancelSource | "any";
}

/**
 * Each ledger of an agent model that differs from this one only in which call is which, and in the cancel's source.
 * No run need reach a variant, so a predicate that is false on one is left to the search without classes.
 */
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
