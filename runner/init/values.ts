// All that a suite gives the application, such as arguments, variables and stand-ins, as one tree that a search can edit.

import { type Path, RETURNS } from "../trial/observation.ts";

/** A string is code. An object with the key `RETURNS` is a function. What is undefined is left out. */
export type Value = string | undefined | readonly Value[] | Fields;
export interface Fields {
  readonly [key: string]: Value;
}
/** Changes that are tried together. */
export type Edit = readonly (readonly [Path, Value])[];

const WIDTH = 80;

export const quoted = (text: string): string => JSON.stringify(text);
const isName = (text: string): boolean => /^[A-Za-z_$][\w$]*$/.test(text);
export const member = (name: string): string => (isName(name) ? `.${name}` : `[${quoted(name)}]`);
export const indented = (code: string): string => code.replace(/^(?=.)/gm, "  ");

export function fromJson(json: string): Value {
  return JSON.parse(json, (_, part: unknown) => (typeof part === "object" && part ? part : JSON.stringify(part)));
}

export function valueAt(root: Value, path: Path): Value {
  const child = (value: Value, key: string): Value =>
    typeof value === "object" && Object.hasOwn(value, key) ? (value as Fields)[key] : undefined;
  return path.reduce(child, root);
}

function withValue(root: Value, [key, ...rest]: Path, value: Value): Value {
  if (key === undefined) return value;
  const changed = { [key]: withValue(valueAt(root, [key]), rest, value) };
  if (Array.isArray(root) && /^\d+$/.test(key)) return Object.assign([...root], changed);
  // A function or a list that gets a field has turned out to be an object.
  const isObject = typeof root === "object" && !(RETURNS in root) && !Array.isArray(root);
  return { ...(isObject && root), ...changed };
}

export function edited(root: Fields, edit: Edit): Fields {
  return edit.reduce((values, [path, value]) => withValue(values, path, value) as Fields, root);
}

/** The parts of a value that are not left out. */
export function entriesOf(value: Value): [string, Value][] {
  return typeof value === "object" ? Object.entries(value).filter(([, part]) => part !== undefined) : [];
}

/** The paths of all the parts, each ahead of its own parts. */
export function pathsIn(value: Value, path: Path = []): Path[] {
  return entriesOf(value).flatMap(([key, part]) => [[...path, key], ...pathsIn(part, [...path, key])]);
}

export function contains(value: Value, code: string): boolean {
  return value === code || entriesOf(value).some(([, part]) => contains(part, code));
}

function bracketed(open: string, parts: readonly string[], close: string): string {
  const line = parts.join(", ");
  if (line.length > WIDTH || line.includes("\n")) return `${open}\n${indented(parts.join(",\n"))},\n${close}`;
  return open === "{" && line ? `{ ${line} }` : open + line + close;
}

export interface Style {
  /** Code to write in place of other code. */
  readonly replaced?: ReadonlyMap<string, string>;
  /** Whether a function has to allow `new`. */
  readonly constructs?: boolean;
}

/** The items of a list, without those at its end that are left out. */
export function itemsOf(list: Value, style: Style = {}): string[] {
  const items = Array.from(list as readonly Value[], (item) => codeOf(item, style));
  return items.slice(0, items.findLastIndex((item) => item !== "undefined") + 1);
}

export function codeOf(value: Value, style: Style = {}): string {
  if (typeof value !== "object") return style.replaced?.get(String(value)) ?? String(value);
  if (Array.isArray(value)) return bracketed("[", itemsOf(value, style), "]");
  if (RETURNS in value) {
    const result = codeOf(valueAt(value, [RETURNS]), style);
    if (style.constructs)
      return result === "undefined" ? "function () {}" : `function () {\n${indented(`return ${result};`)}\n}`;
    return result === "undefined" ? "() => {}" : result.startsWith("{") ? `() => (${result})` : `() => ${result}`;
  }
  const fields = entriesOf(value).map(([key, part]) => {
    const code = codeOf(part, style);
    return isName(key) && key === code ? key : `${isName(key) ? key : quoted(key)}: ${code}`;
  });
  return bracketed("{", fields, "}");
}
