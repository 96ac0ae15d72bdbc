import { createHash } from "node:crypto";
import { EventEmitter } from "node:events";
import { inspect, types } from "node:util";
import { capturesOf } from "../../../sandbox/closures/captures.ts";
import { outcomeOf, privateFieldsOf, unwrapped } from "../../../sandbox/closures/closure.ts";
import { heldBy, isModule, makerOf, property } from "../../../sandbox/closures/objects.ts";
import { isPlainlyAborted } from "../../process/signal-watch.ts";
import { isSealed } from "./reads.ts";

const [OBJECT, END] = [Symbol("an object"), Symbol("its end")];
const CONTAINERS: readonly unknown[] = [
  null,
  ...[Object, Array, Map, Set, RegExp, EventEmitter].map(({ prototype }) => prototype),
];
/** The kinds of built-in object that hide their state, except when they are printed. */
const PRINTED: readonly unknown[] = ["URL", "URLSearchParams", "Headers", "FormData"];

/** Undefined for an object that is not one of these. */
function builtInState(object: object): unknown[] | undefined {
  if (types.isDate(object)) return [object.getTime()];
  if (types.isArrayBufferView(object)) return [createHash("sha1").update(object).digest("hex")];
  if (types.isPromise(object)) return outcomeOf(object);
  if (object instanceof AbortController) return [object.signal];
  if (object instanceof AbortSignal) return [isPlainlyAborted(object)];
  const kind = property(object, Symbol.toStringTag).value;
  if (PRINTED.includes(kind)) return [inspect(object, { maxStringLength: null, maxArrayLength: null })];
  // The prototype of a generator function only looks like an iterator.
  if ((kind === "Generator" || kind === "AsyncGenerator") && !types.isGeneratorObject(object)) return undefined;
  // To read an iterator is to change it.
  return typeof kind === "string" && typeof property(object, "next").value === "function"
    ? [Symbol("moved")]
    : undefined;
}

/** What an object holds, if it is data or the user's. A library may keep caches and counters, so its objects hold nothing. */
function stateOf(object: object, code: ReadonlySet<object>): unknown[] {
  if (isSealed(object) || isModule(object)) return [];
  if (CONTAINERS.includes(Object.getPrototypeOf(object)))
    return [...(Array.isArray(object) ? [] : Object.keys(object)), ...heldBy(object)];
  const maker = makerOf(object) as object;
  // What a library's object holds is left out, since libraries keep caches and counters.
  if (!code.has(maker)) return builtInState(object) ?? [];
  return [...heldBy(object), ...(capturesOf(maker)?.usesPrivateFields ? privateFieldsOf(object) : [])];
}

/** A flat copy of a value, to compare with a later one. `code` are the user's functions and classes. */
export function summaryOf(root: unknown, code: ReadonlySet<object>): unknown[] {
  const summary: unknown[] = [];
  const seen = new Set<object>();
  const add = (value: unknown): void => {
    const isObject = Object(value) === value;
    summary.push(isObject ? OBJECT : value);
    if (isObject) seen.add(unwrapped(value as object));
  };
  add(root);
  for (const object of seen) {
    for (const value of stateOf(object, code)) add(value);
    summary.push(END);
  }
  return summary;
}
