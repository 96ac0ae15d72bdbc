// What a dispatch says of the operation behind it, apart from its call ID. judge/repeats.ts compares these.

import { createHash } from "node:crypto";
import type { Operation } from "./event.ts";
import { isObject, type JsonObject } from "./jsonl.ts";
import { bare, booleanOf, isBlank } from "./spelling.ts";

const sortKeys = (_: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

function canonical(input: unknown): string {
  try {
    return JSON.stringify(typeof input === "string" ? JSON.parse(input) : input, sortKeys);
  } catch {
    return String(input);
  }
}

/** A short key that is equal for equal arguments, whether they are JSON or its text, in any order of their keys. */
export const inputKey = (input: unknown): string | undefined =>
  isBlank(input) ? undefined : createHash("sha256").update(canonical(input)).digest("base64").slice(0, 16);

/** Reads the operation of a JSONL dispatch from `keys`, the keys that are not among our fields. */
export function operationIn(event: JsonObject, keys: readonly string[]): Operation | undefined {
  const under = (...names: string[]): unknown => event[keys.find((key) => names.includes(bare(key))) ?? ""];
  const tool = under("tool", "toolname");
  const isNew = booleanOf(under("retry", "isretry")) === false;
  if (typeof tool !== "string") return isNew ? { isNew } : undefined;
  return { tool, input: inputKey(under("args", "arguments", "input", "params")), isNew };
}
