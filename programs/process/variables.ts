// The environment variables that a run sees. They are really set, so that every way of reading them agrees.

import { isMainThread } from "node:worker_threads";
import { here, ownCaller } from "./call-sites.ts";
import { noteWrite, watched } from "./own-writes.ts";
import { currentOwner } from "./owner.ts";
import { type Restore, replace } from "./substitute.ts";

export type Variables = Readonly<Record<string, string>>;

export const PLACEHOLDER = "stopcheck-placeholder";
/** Where the SDKs of OpenAI, Anthropic and Google look for a key. Without one, a client cannot even be made. */
const KEYS = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
];
/** These change what an SDK does by being set at all, so they are replaced only if they are. */
const OTHER_KEYS = ["OPENAI_ADMIN_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN"];

/** Node reads these from the whole process's environment, which a worker thread cannot change. */
const READ_BY_NODE: readonly PropertyKey[] = ["TZ", "HOME"];

const realEnv = process.env;
const read = new Set<PropertyKey>();
const restores: Restore[] = [];
let applied: Variables | undefined;
let originals: [name: string, value: string | undefined][] = [];

function noteOwnWrite(env: object, name: PropertyKey, value: unknown): void {
  const owner = currentOwner();
  if (!owner || !ownCaller()) return;
  if (!isMainThread && READ_BY_NODE.includes(name) && value !== Reflect.get(env, name))
    owner.guess(
      `The program sets ${String(name)}${here()}, which has no effect here. Give it that value before you start stopcheck.`,
    );
  noteWrite(env, name);
}

/** A proxy cannot be cloned. */
function cloning(view: object): typeof structuredClone {
  const clone = structuredClone;
  return (value, options) => clone(value === view ? ({ ...view } as typeof value) : value, options);
}

/** Sets these variables and the placeholders, in place of any that were set here before. */
export function applyVariables(variables: Variables): void {
  if (applied === variables) return;
  restoreVariables();
  const keys = [...KEYS, ...OTHER_KEYS.filter((name) => name in process.env || name in variables)];
  const all = { ...variables, ...Object.fromEntries(keys.map((name) => [name, PLACEHOLDER])) };
  originals = Object.keys(all).map((name) => [name, process.env[name]]);
  Object.assign(process.env, all);
  // A variable that no run reads was probably read when a module loaded, and so was not the one that is given here.
  const onRead = Object.keys(variables).length > 0 ? (name: PropertyKey): unknown => read.add(name) : undefined;
  const view = watched(process.env, noteOwnWrite, onRead);
  restores.push(replace(process, "env", view), replace(globalThis, "structuredClone", cloning(view)));
  applied = variables;
}

/** One of these variables that nothing has read while any were set. */
export function unreadVariable(variables: Variables): string | undefined {
  return Object.keys(variables).find((name) => !read.has(name) && !KEYS.includes(name));
}

export function restoreVariables(): void {
  for (const restore of restores.splice(0)) restore();
  for (const [name, value] of originals.splice(0)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  applied = undefined;
}

/** The variables that are set, without counting as a read of them. */
export function allVariables(): [name: string, value: string | undefined][] {
  return Object.entries(realEnv);
}
