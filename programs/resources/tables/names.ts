// Finds the tables that a suite names and that exist in no run. One that is missing now may be created later.
import { unknownName } from "../../../checker/support/errors.ts";
import { memo } from "../../../checker/support/memo.ts";
import type { ProgramSettings } from "../../options.ts";

const ofProgram = new WeakMap<ProgramSettings, TableNames>();

export class TableNames {
  /** Those that some run has had. */
  readonly existing = new Set<string>();
  /** Those that were read from a view which lacked them. */
  readonly read = new Set<string>();
  readonly #records: readonly string[];

  private constructor(records: readonly string[]) {
    this.#records = records;
  }

  static of(settings: ProgramSettings): TableNames {
    return memo(ofProgram, settings, () => new TableNames(settings.records.tables));
  }

  mistake(): string | undefined {
    const name = [...this.#records, ...this.read].find((each) => !this.existing.has(each));
    if (name === undefined) return undefined;
    const who = this.#records.includes(name) ? "records.tables lists" : "A predicate or status reads";
    return `${who} a table that no run has. ${unknownName("table", name, [...this.existing].sort()).message}`;
  }
}
