// For packages that take long to load, and that most checks never use.
import { createRequire } from "node:module";
import type { z } from "zod";

const require = createRequire(import.meta.url);

/** Returns a function that calls `make` the first time, and then gives the same value. */
export function lazily<T extends object | string>(make: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= make());
}

export const loadZod = lazily((): typeof z => require("zod").z);

/** Schemas that are made when they are first asked for. */
export function withZod<T extends object>(make: (zod: typeof z) => T): () => T {
  return lazily(() => make(loadZod()));
}
