// The maps behind `world.durable`.
import { isDeepStrictEqual } from "node:util";
import { InputError, messageOf } from "../../checker/errors.ts";
import type { Process } from "../process/process.ts";

/** Values go in and come out as copies, as with a database. */
export class CopyingMap extends Map<string, unknown> {
  readonly #process: Process;

  constructor(process: Process) {
    super();
    this.#process = process;
  }

  override set(key: string, value: unknown): this {
    try {
      return super.set(key, structuredClone(value));
    } catch (cause) {
      const error = new InputError(
        `In world.durable.set(): the value for ${JSON.stringify(key)} cannot be stored: ${messageOf(cause)}`,
      );
      this.#process.fail(error);
      throw error;
    }
  }

  override get(key: string): unknown {
    return structuredClone(super.get(key));
  }

  override *entries(): MapIterator<[string, unknown]> {
    for (const key of this.keys()) yield [key, this.get(key)];
  }

  override *values(): MapIterator<unknown> {
    for (const key of this.keys()) yield this.get(key);
  }

  override [Symbol.iterator](): MapIterator<[string, unknown]> {
    return this.entries();
  }

  override forEach(visit: (value: unknown, key: string, map: this) => void, self?: unknown): void {
    for (const [key, value] of this) visit.call(self, value, key, this);
  }
}

/** Keeps the program's own objects, and beside each a copy from when it was stored. */
export class WatchedMap extends Map<string, unknown> {
  readonly #stored = new Map<string, unknown>();

  override set(key: string, value: unknown): this {
    try {
      this.#stored.set(key, structuredClone(value));
    } catch {
      // What cannot be copied cannot be in a database either, so it counts as changed.
      this.#stored.set(key, Symbol());
    }
    return super.set(key, value);
  }

  /** A key whose value is not what a database would give back. */
  changedKey(): string | undefined {
    return [...this.keys()].find((key) => !isDeepStrictEqual(this.get(key), this.#stored.get(key)));
  }
}
