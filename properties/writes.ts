// The words for a call that is a change to a file or a table.
import type { Call } from "../models/ledger.ts";

/** The path of a write, an append, a rename or a removal. Unlike a request, it has no status. */
export const pathOf = ({ id, status }: Call): string | undefined =>
  status === undefined ? /^(?:write|append|rename|remove) (.+)/.exec(id)?.[1] : undefined;

/** The same for the table of a statement. */
export const tableOf = ({ id, status }: Call): string | undefined =>
  status === undefined ? /^(?:insert|update|delete) (.+)/.exec(id)?.[1] : undefined;

/** A sentence to follow a complaint about a file or a table. It is empty for any other call. */
export function recordsAdvice(call: Call): string {
  const table = tableOf(call);
  if (table) return ` If that table is only bookkeeping, add records: { tables: [${JSON.stringify(table)}] }.`;
  const pattern = pathOf(call)
    ?.replace(/[()[\]{}\\]|^!/g, "\\$&")
    .replace(/~[\da-f]{8}/g, "*");
  return pattern ? ` If that file is only bookkeeping, add records: { files: [${JSON.stringify(pattern)}] }.` : "";
}
