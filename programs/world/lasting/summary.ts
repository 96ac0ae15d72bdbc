import { types } from "node:util";
import { capturesOf } from "../../../checker/code/captures.ts";
import { privateFieldsOf } from "../../../checker/code/closure.ts";
import { heldBy, isModule, property } from "../../../checker/code/objects.ts";
import { isSealed } from "./reads.ts";

const MAX_OBJECTS = 500;
const [OBJECT, END] = [Symbol("an object"), Symbol("its end")];
const CONTAINERS: readonly unknown[] = [null, ...[Object, Array, Map, Set].map(({ prototype }) => prototype)];

/** Reading the state of the world's signal would count as the program's look at it. Its fields are getters. */
function isAborted(signal: AbortSignal): boolean {
  const field = Object.getOwnPropertySymbols(signal).find(({ description }) => description === "kAborted");
  return field !== undefined && Object.getOwnPropertyDescriptor(signal, field)?.value === true;
}

/** What an object holds, if it is data or the user's. A library may keep caches and counters, so its objects hold nothing. */
function stateOf(object: object, code: ReadonlySet<object>): unknown[] {
  if (isSealed(object) || isModule(object)) return [];
  if (types.isDate(object)) return [object.getTime()];
  if (object instanceof AbortController) return [object.signal];
  if (object instanceof AbortSignal) return [isAborted(object)];
  if (CONTAINERS.includes(Object.getPrototypeOf(object)))
    return [...(Array.isArray(object) ? [] : Object.keys(object)), ...heldBy(object)];
  const maker = (typeof object === "function" ? object : property(object, "constructor").value) as object;
  if (!code.has(maker)) return [];
  return [...heldBy(object), ...(capturesOf(maker)?.usesPrivateFields ? privateFieldsOf(object) : [])];
}

/** A flat copy of a value, to compare with a later one. `code` are the user's functions and classes. */
export function summaryOf(root: unknown, code: ReadonlySet<object>): unknown[] {
  const summary: unknown[] = [];
  const seen = new Set<object>();
  const add = (value: unknown): void => {
    const isObject = Object(value) === value;
    summary.push(isObject ? OBJECT : value);
    if (isObject && seen.size < MAX_OBJECTS) seen.add(value as object);
  };
  add(root);
  for (const object of seen) {
    for (const value of stateOf(object, code)) add(value);
    summary.push(END);
  }
  return summary;
}
