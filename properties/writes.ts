// The words for a call that is a change to a file or a table.
import { type Call, targetOf } from "../models/ledger.ts";

/** A sentence to follow a complaint about a file or a table. It is empty for any other call. */
export function recordsAdvice(call: Call): string {
  const [{ kind }, name] = [call, targetOf(call)];
  if (kind === "table")
    return ` If that table is only bookkeeping, add records: { tables: [${JSON.stringify(name)}] }.`;
  if (kind !== "file") return "";
  const pattern = name.replace(/[()[\]{}\\]|^!/g, "\\$&").replace(/~[\da-f]{8}/g, "*");
  return ` If that file is only bookkeeping, add records: { files: [${JSON.stringify(pattern)}] }.`;
}
