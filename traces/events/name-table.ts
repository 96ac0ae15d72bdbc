import { InputError } from "../../checker/support/errors.ts";

const MAX_NAMES = 10_000_000;

/** Numbers names in the order of their first appearance. */
export class NameTable {
  readonly all: string[] = [];
  private readonly numbers = new Map<string, number>();

  numberOf(name: string): number {
    const known = this.numbers.get(name);
    if (known !== undefined) return known;
    if (this.all.length === MAX_NAMES)
      throw new InputError(`too many runs or calls. The limit is ${MAX_NAMES} of each.`);
    this.numbers.set(name, this.all.length);
    return this.all.push(name) - 1;
  }
}
