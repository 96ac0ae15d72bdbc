// The `files` of a view. States are compared by their JSON, which for this is one hash, however large the files are.
import { createHash } from "node:crypto";
import { lazily } from "../../../checker/support/lazy.ts";
import type { View } from "../../../models/view.ts";

export interface ShownFile {
  readonly key: string;
  readonly text: () => string;
  /** Equal for files that a predicate cannot tell apart. */
  readonly identity: () => string;
}

/** `name` stands for the key in comparisons. */
export function shownFile(key: string, content: string | Uint8Array, name = key): ShownFile {
  return {
    key,
    text: lazily(() => (typeof content === "string" ? content : Buffer.from(content).toString())),
    identity: lazily(() => `${name}\0${createHash("sha256").update(content).digest("base64")}\0`),
  };
}

export class Snapshot {
  readonly #texts: () => View["files"];
  readonly toJSON: () => string;

  constructor(files: readonly ShownFile[]) {
    const sorted = lazily(() => files.toSorted((a, b) => (a.key < b.key ? -1 : 1)));
    this.#texts = lazily(() => Object.freeze(Object.fromEntries(sorted().map(({ key, text }) => [key, text()]))));
    const identities = (): string[] => files.map(({ identity }) => identity()).sort();
    this.toJSON = lazily(() =>
      files.length === 0 ? "" : createHash("sha256").update(identities().join("")).digest("base64"),
    );
  }

  get texts(): View["files"] {
    return this.#texts();
  }
}
