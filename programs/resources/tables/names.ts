// Finds the tables that a suite names and that exist in no run. One that is missing now may be created later.
import { type Caveat, doubt, seen } from "../../../checker/caveat.ts";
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
    return memo(ofProgram, settings, () => new TableNames(settings.records.tables ?? []));
  }

  caveats(): Caveat[] {
    const known = [...this.existing].sort();
    const missing = [...new Set([...this.#records, ...this.read])].filter((name) => !this.existing.has(name));
    const unknown = missing.map((name) => {
      const where = this.#records.includes(name) ? "In records.tables" : "In a predicate or status";
      const text = `${where}: ${unknownName("table", name, known).message}`;
      return doubt("unknown-table", text, { subject: name, unless: [`table ${name}`], rank: 3 + known.length });
    });
    return [...known.map((name) => seen(`table ${name}`)), ...unknown];
  }
}
