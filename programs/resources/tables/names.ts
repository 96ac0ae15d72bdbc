// Finds the tables that a suite names and that exist in no run. One that is missing now may be created later.
import { unknownName } from "../../../checker/support/errors.ts";
import { memo } from "../../../checker/support/memo.ts";
import type { ProgramSettings } from "../../options.ts";

export interface TableNames {
  /** Those that some run has had. */
  readonly existing: Set<string>;
  /** Those that were read from a view which lacked them. */
  readonly read: Set<string>;
}

const ofProgram = new WeakMap<ProgramSettings, TableNames>();

export const namesOf = (settings: ProgramSettings): TableNames =>
  memo(ofProgram, settings, () => ({ existing: new Set(), read: new Set() }));

export function missingTable(settings: ProgramSettings): string | undefined {
  const [{ existing, read }, records] = [namesOf(settings), settings.records.tables];
  const name = [...records, ...read].find((each) => !existing.has(each));
  if (name === undefined) return undefined;
  const who = records.includes(name) ? "records.tables lists" : "A predicate or status reads";
  return `${who} a table that no run has. ${unknownName("table", name, [...existing].sort()).message}`;
}
