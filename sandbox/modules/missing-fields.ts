// Observes whether a run's code depends on a field that a made-up body lacks.
//
// A body is known by its values, so it does not matter who parsed or copied it. A missing field is `undefined`, which
// cannot be marked. So once one has been stored or returned, any `undefined` that the run tests is taken to be it.
import { types } from "node:util";
import type { Position } from "./source-maps.ts";
import type { Read } from "./value-uses.ts";

export interface MissingField {
  readonly name: string;
  position(): Position;
}

/** It runs no getter and no trap of a proxy. */
const ownField = (object: object, name: string): PropertyDescriptor | undefined =>
  Object.getOwnPropertyDescriptor(object, name);

/** The made-up bodies of one run. */
export class MadeUpBodies {
  readonly #marks: [string, unknown][][] = [];
  readonly #kept = new Map<string, MissingField>();

  /** From now on, an object that has these values counts as made up. */
  add(values: object): void {
    this.#marks.push(Object.entries(values));
  }

  /** The missing fields on which this read makes the run depend. `id` tells apart the places in the code. */
  check(root: unknown, { path, use }: Read, id: number, position: () => Position): [string, MissingField][] {
    if (use === "text" || this.#marks.length === 0) return [];
    let value = root;
    for (const name of path) {
      if (typeof value !== "object" || value === null || types.isProxy(value)) break;
      const field = ownField(value, name);
      if (field === undefined && this.#isMadeUp(value) && !(name in value)) {
        const missing: [string, MissingField] = [`${id} ${name}`, { name, position }];
        if (use !== "kept") return [missing];
        this.#kept.set(...missing);
      }
      if (field === undefined || !("value" in field)) return [];
      value = field.value;
    }
    return value === undefined && use !== "kept" ? [...this.#kept] : [];
  }

  #isMadeUp(object: object): boolean {
    return this.#marks.some((marks) => marks.every(([name, value]) => ownField(object, name)?.value === value));
  }
}
