// The large parts of a view. States are compared by their JSON, which for such a part is one hash.
import { createHash } from "node:crypto";
import { lazily } from "../checker/support/lazy.ts";

export const hashOf = (content: string | Uint8Array): string => createHash("sha256").update(content).digest("base64");

/** Neither its value nor its hash is made until it is needed. */
export class Hashed<T extends object> {
  readonly value: () => T;
  readonly toJSON: () => string;

  /** `identity` is equal only for values that a predicate cannot tell apart. */
  constructor(value: () => T, identity: () => string) {
    this.value = lazily(value);
    this.toJSON = lazily(() => hashOf(identity()));
  }
}

/** A part that has been shown, as predicates read it. */
export const readPart = (part: unknown): unknown => (part instanceof Hashed ? part.value() : part);
