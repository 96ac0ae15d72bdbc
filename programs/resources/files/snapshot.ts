// The `files` of a view.
import { lazily } from "../../../checker/support/lazy.ts";
import type { View } from "../../../models/view.ts";
import { Hashed, hashOf } from "../../hashed.ts";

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
    identity: lazily(() => `${name}\0${hashOf(content)}\0`),
  };
}

export function snapshotOf(files: readonly ShownFile[]): Hashed<View["files"]> {
  const texts = (): string[][] =>
    files.toSorted((a, b) => (a.key < b.key ? -1 : 1)).map(({ key, text }) => [key, text()]);
  const identities = (): string[] => files.map(({ identity }) => identity()).sort();
  return new Hashed(
    () => Object.freeze(Object.fromEntries(texts())),
    () => identities().join(""),
  );
}
