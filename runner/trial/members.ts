// Describes a value of the application's, without calling anything in it.
import { withoutProbes } from "../../sandbox/modules/probes.ts";
import type { Member, Path } from "./observation.ts";

const MAX_MEMBERS = 1000;
const BUILT_IN = [Object, Function, Array, Map, Set, Promise, Error].map(({ prototype }) => prototype);

export const isPlain = (value: object): boolean => [null, Object.prototype].includes(Object.getPrototypeOf(value));

/** The public fields and methods, inherited ones too. A getter counts only in a plain object, such as a module's exports. */
function fieldsOf(value: object): Map<string, unknown> {
  const fields = new Map<string, unknown>();
  for (let holder = value; holder && !BUILT_IN.includes(holder); holder = Object.getPrototypeOf(holder)) {
    for (const [name, field] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      if (fields.has(name) || /^(_|constructor$|prototype$)/.test(name)) continue;
      try {
        fields.set(name, field.get && isPlain(value) ? Reflect.get(value, name) : field.value);
      } catch {
        // A getter that throws offers nothing.
      }
    }
  }
  return fields;
}

/** A class that has no constructor takes the arguments of the one that it extends. */
function sourceOf(callable: object): string {
  const source = Function.prototype.toString.call(callable);
  const parent = Object.getPrototypeOf(callable);
  const inherits = /^class\b/.test(source) && !source.includes("constructor(") && parent !== Function.prototype;
  return inherits ? sourceOf(parent) : source;
}

/** The functions within two steps of a value, or three through plain objects. */
export function membersOf(root: unknown): Member[] {
  const members: Member[] = [];
  const visited = new Set<unknown>();
  const queue: [value: unknown, path: Path, stepsLeft: number][] = [[root, [], 2]];
  for (const [value, path, stepsLeft] of queue) {
    if (Object(value) !== value || Array.isArray(value) || ArrayBuffer.isView(value)) continue;
    const object = value as object;
    if (typeof value === "function") {
      const source = withoutProbes(sourceOf(value));
      const own = Function.prototype.toString.call(value);
      if (members.push({ path, source, isOwn: withoutProbes(own) !== own }) === MAX_MEMBERS) break;
    }
    if (stepsLeft === 0 || visited.has(value)) continue;
    visited.add(value);
    const cost = path.length === 1 && isPlain(object) ? 0 : 1;
    for (const [name, field] of fieldsOf(object)) queue.push([field, [...path, name], stepsLeft - cost]);
  }
  return members;
}

/** Where a result has a stream that does the work only as it is read. A getter is not called, since it may lock the stream. */
export function streamOf(result: unknown): string | undefined {
  const object = Object(result);
  if (Symbol.asyncIterator in object) return "";
  if (result instanceof Response) return result.body ? "body" : undefined;
  const name = ["fullStream", "textStream", "stream"].find(
    (each) => each in object && (!Object.hasOwn(object, each) || Symbol.asyncIterator in Object(object[each])),
  );
  return name && typeof fieldsOf(object).get(name) !== "function" ? name : undefined;
}
