// The environment variables that a run sees: those that its suite gives, and nothing of the shell's but a short list.
// While programs run, the thread's real variables are those of the run, so that every way of reading them agrees. The
// host still finds its own in `process.env`.

import { readFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { isMainThread } from "node:worker_threads";
import { guess } from "../checker/caveat.ts";
import { here, isLoadingOnce, ownCaller } from "./call-sites.ts";
import { noteWrite } from "./own-writes.ts";
import { currentOwner, currentSeal, type Owner, type Seal } from "./owner.ts";
import { type Restore, replace, substituteSealed } from "./substitute.ts";

export type Variables = Readonly<Record<string, string>>;

export const PLACEHOLDER = "stopcheck-placeholder";
/** An empty folder on every run's disk. */
export const RUN_HOME = resolve("/stopcheck-home");

/** Where the SDKs of OpenAI, Anthropic, Google and Vercel look for a key. Without one, a client cannot even be made. */
const KEYS = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  "AI_GATEWAY_API_KEY",
];
/** These change what an SDK does by being set at all, so they are replaced only if the suite gives them. */
const OTHER_KEYS = ["OPENAI_ADMIN_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
/** Each of these SDKs keeps one queue of spans for the whole thread, and would send it in whichever run fills it. */
const DEFAULTS = { OTEL_SDK_DISABLED: "true", OPENAI_AGENTS_DISABLE_TRACING: "1" };
/** The shell's variables that a run gets. Node or the system needs them. */
const PASSED = /^(PATH|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|COMSPEC|PATHEXT)$/i;
const HOME = process.platform === "win32" ? "USERPROFILE" : "HOME";

const realEnv = process.env;
const read = new Set<PropertyKey>();
/** A package loads only once in a thread, so every later run begins with what it set then. */
const leftByPackages = new Map<string, { readonly value: string; readonly files: object }>();

interface Applied {
  readonly variables: Variables;
  /** What is to be restored. */
  readonly outside: NodeJS.ProcessEnv;
  /** What the host sees meanwhile. */
  readonly forHost: NodeJS.ProcessEnv;
  readonly restores: readonly Restore[];
}
let applied: Applied | undefined;
let onHostRead: ((name: string, value: string | undefined) => void) | undefined;

/** The run that has started without `leftByPackages`. */
let withoutLeftovers: Owner | undefined;
let seesShell = false;

function target(name?: PropertyKey): NodeJS.ProcessEnv {
  const own = currentOwner()?.main?.env;
  if (own) return own;
  const isHosts = !currentSeal() || (seesShell && name !== undefined && !(name in realEnv));
  return applied && isHosts ? applied.forHost : realEnv;
}

/** Runs a part of a run in which a variable that the run lacks has the shell's value. */
export function withShellVariables<T>(action: () => T): T {
  seesShell = true;
  try {
    return action();
  } finally {
    seesShell = false;
  }
}

/** For a life that evaluates its packages afresh, and so lets them set their variables again. */
export function forgetPackageVariables(owner: Owner): void {
  withoutLeftovers = owner;
  for (const name of leftByPackages.keys()) if (!(name in owner.settings.env)) write(name, undefined);
}

function noteRead(name: PropertyKey): void {
  const seal = currentSeal();
  if (typeof name !== "string") return;
  if (seal) noteRunsRead(seal, name);
  else onHostRead?.(name, target()[name]);
}

function noteRunsRead({ owner, loading }: Seal, name: string): void {
  read.add(name);
  if (applied && !seesShell && Object.hasOwn(applied.outside, name) && !(name in realEnv))
    owner.withheld.variable(name, loading);
  const files = name in owner.settings.env || owner === withoutLeftovers ? undefined : leftByPackages.get(name)?.files;
  if (files && files !== owner.settings.files && JSON.stringify(files) !== JSON.stringify(owner.settings.files))
    owner.caveat(
      guess(
        "variable-of-other-suite",
        `The variable ${name} was set by a package as it loaded for another suite, which has other files. Give it in the env option.`,
      ),
    );
}

function write(name: string, value: string | undefined): true {
  const seal = currentSeal();
  const own = currentOwner()?.main?.env;
  if (seal && (seal.loading || isLoadingOnce()) && value !== undefined && !seal.owner.closed)
    leftByPackages.set(name, { value: String(value), files: seal.owner.settings.files });
  else if (seal && !own) noteWrite(realEnv, name);
  // Node reads this from the whole process's environment, which a worker thread cannot change.
  if (name === "TZ" && !isMainThread && value !== realEnv.TZ && ownCaller())
    seal?.owner.caveat(
      guess(
        "time-zone",
        `The program sets TZ${here()}, which has no effect here. Give it that value before you start stopcheck.`,
      ),
    );
  for (const env of applied && !seal ? [applied.forHost, applied.outside] : [own ?? realEnv]) {
    if (value === undefined) delete env[name];
    else env[name] = value;
  }
  return true;
}

/** `process.env` while programs run. A package may keep it for longer. */
const view: NodeJS.ProcessEnv = new Proxy(realEnv, {
  get(_, name): unknown {
    noteRead(name);
    return Reflect.get(target(name), name);
  },
  has(_, name): boolean {
    noteRead(name);
    return name in target(name);
  },
  ownKeys: () => Reflect.ownKeys(target()),
  getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(target(), name),
  // An object that only inherits from the view gets a property of its own.
  set: (_, name, value, receiver) =>
    receiver === view ? write(String(name), String(value)) : Reflect.set({}, name, value, receiver),
  defineProperty: (_, name, { value }) => write(String(name), String(value)),
  deleteProperty: (_, name) => write(String(name), undefined),
});

function showView(): Restore[] {
  const clone = structuredClone;
  // A proxy cannot be cloned.
  const cloning: typeof clone = (value, options) =>
    clone(value === view ? ({ ...view } as typeof value) : value, options);
  return [replace(process, "env", view), replace(globalThis, "structuredClone", cloning)];
}

/** For loading a suite: tells `onRead` of each variable that is read outside a run. Its plain imports get `DEFAULTS` too. */
export async function watchingVariables<T>(work: () => Promise<T>, onRead: typeof onHostRead): Promise<T> {
  const restores = showView();
  const unset = Object.entries(DEFAULTS).filter(([name]) => !(name in realEnv));
  for (const [name, value] of unset) realEnv[name] = value;
  onHostRead = onRead;
  try {
    return await work();
  } finally {
    onHostRead = undefined;
    for (const [name] of unset) delete realEnv[name];
    for (const restore of restores) restore();
  }
}

function setRealVariables(wanted: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(realEnv)) if (!Object.hasOwn(wanted, name)) delete realEnv[name];
  for (const [name, value] of Object.entries(wanted)) if (realEnv[name] !== value) realEnv[name] = value;
}

/** Sets what a run with this `env` option sees, in place of all other variables. */
export function applyVariables(variables: Variables): void {
  if (applied?.variables === variables) return;
  const outside = applied?.outside ?? { ...process.env };
  const keys = [...KEYS, ...OTHER_KEYS.filter((name) => name in variables)];
  const given = { ...variables, ...Object.fromEntries(keys.map((name) => [name, PLACEHOLDER])) };
  setRealVariables({
    ...Object.fromEntries(Object.entries(outside).filter(([name]) => PASSED.test(name))),
    [HOME]: RUN_HOME,
    ...DEFAULTS,
    ...Object.fromEntries([...leftByPackages].map(([name, { value }]) => [name, value])),
    ...given,
  });
  const restores = applied?.restores ?? showView();
  applied = { variables, outside, forHost: { ...outside, ...given }, restores };
}

export function restoreVariables(): void {
  if (applied === undefined) return;
  for (const restore of applied.restores) restore();
  setRealVariables(applied.outside);
  applied = undefined;
}

/** The variables that runs have read in this thread, other than those that every run has. */
export function variablesRead(): string[] {
  return [...read].map(String).filter((name) => !KEYS.includes(name) && !PASSED.test(name) && name !== HOME);
}

/** One of these variables that no run has read. It was probably read before, when a module loaded. */
export function unreadVariable(variables: Variables): string | undefined {
  return Object.keys(variables).find((name) => !read.has(name) && !KEYS.includes(name) && !PASSED.test(name));
}

// Node does these in C++, past `process.env` and the run's disk. They are replaced for good, before a module keeps one.
const { homedir } = os;
replace(os, "homedir", () => (applied && view[HOME]) || homedir());
substituteSealed(os, "userInfo", (_, real) => ({ ...(real() as object), homedir: os.homedir() }));
substituteSealed(process, "loadEnvFile", (_seal, _real, [path = ".env"]) => {
  for (const [name, value] of Object.entries(parseEnv(readFileSync(path as string, "utf8")))) view[name] ??= value;
});
if (process.report)
  substituteSealed(process.report, "getReport", (_, real) => ({
    ...(real() as object),
    environmentVariables: { ...realEnv },
  }));
syncBuiltinESMExports();
