// Native code gets round the run's disk and its network. So a run may load or call an addon only if the suite lists
// its package in `addons`.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve } from "node:path";
import { asHost, currentSeal, type Owner, type Seal } from "./owner.ts";
import { guarded, replace } from "./substitute.ts";

/** Makes an addon's exports safe, in place of a listing. It calls `requireListing` in those that it cannot make safe. */
type Sealer = (exports: never, requireListing: (seal: Seal) => void) => void;
/** By package. */
type Sealers = Readonly<Record<string, Sealer>>;

interface Manifest {
  readonly name: string;
  /** Set by a package that holds the build for one platform. */
  readonly os?: unknown;
}

/** The names of the addons that were loaded outside any run, and whose calls cannot be seen. */
const unseen: string[][] = [];

function manifestAbove(file: string): Manifest | undefined {
  const folder = dirname(file);
  if (folder === file) return undefined;
  try {
    const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    if (typeof manifest.name === "string") return manifest;
  } catch {}
  return manifestAbove(folder);
}

/** The names that list a file of native code. The first is the same on every platform. */
function namesOf(file: string, module?: NodeJS.Module): string[] {
  const own = asHost(() => manifestAbove(resolve(file)));
  let user = own;
  for (let parent = module?.parent; parent && own?.os && user?.name === own.name; parent = parent.parent) {
    const { filename } = parent;
    user = asHost(() => manifestAbove(filename ?? ""));
  }
  return [...new Set([user?.name ?? [], own?.name ?? basename(file)].flat())];
}

function requireNames(owner: Owner, names: readonly string[], did: string): void {
  const { addons } = owner.settings;
  if (names.some((name) => addons.includes(name))) return;
  const line = `addons: ${JSON.stringify([...addons, names[0]]).replaceAll('","', '", "')}`;
  owner.refuse(
    did.replace("%", () => `native code of ${names[0]}`),
    `Native code can change real files and run real commands. If this is safe to run thousands of times, add the option ${line}.`,
  );
}

/** For native code that is loaded in another way than as an addon. */
export function requireListed({ owner }: Seal, file: string): void {
  requireNames(owner, namesOf(file), "loaded %");
}

/** Call it as a process starts. */
export function refuseUnseenAddons(owner: Owner): void {
  for (const names of unseen) requireNames(owner, names, "could call %, which was loaded outside the run");
}

/** Guards each function that can be reached from `holder`. Returns false if one cannot be replaced. */
function guardMembers(holder: object, check: (seal: Seal) => void, seen = new Set<unknown>()): boolean {
  seen.add(holder);
  const done = Object.entries(Object.getOwnPropertyDescriptors(holder)).map(([key, { value, ...descriptor }]) => {
    if (Object(value) !== value || key === "constructor" || ArrayBuffer.isView(value)) return true;
    const inner = seen.has(value) || guardMembers(value, check, seen);
    if (typeof value !== "function") return inner;
    return Reflect.defineProperty(holder, key, { ...descriptor, value: guarded(value, check) }) && inner;
  });
  return done.every(Boolean);
}

/** The exports with a check before each call, and whether that covers them all. */
function guardExports(exports: unknown, check: (seal: Seal) => void): [exports: unknown, whole: boolean] {
  if (Object(exports) !== exports) return [exports, true];
  if (typeof exports === "function") return [guarded(exports, check), guardMembers(exports, check)];
  // An addon's exports are often frozen, so a copy takes their place.
  const entries = Object.entries(Object.getOwnPropertyDescriptors(exports));
  const copy = Object.create(
    Object.getPrototypeOf(exports),
    Object.fromEntries(entries.map(([key, descriptor]) => [key, { ...descriptor, configurable: true }])),
  );
  const holder = entries.every(([, { configurable, writable }]) => configurable || writable) ? exports : copy;
  return [holder, guardMembers(holder, check)];
}

const sealerIn = (sealers: Sealers, [name = ""]: readonly string[]): Sealer | undefined =>
  Object.hasOwn(sealers, name) ? sealers[name] : undefined;

const listingOf =
  (names: readonly string[]) =>
  ({ owner }: Seal): void =>
    requireNames(owner, names, "called %");

/**
 * Call it once, as stopcheck is loaded. A package that is loaded already may have kept its addon's functions, so the
 * sealers in `asLoaded`, which replace functions and not methods, are of no use for it.
 */
export function guardAddons(atAnyTime: Sealers, asLoaded: Sealers): void {
  for (const [file, module] of Object.entries(createRequire(import.meta.url).cache)) {
    if (!file.endsWith(".node") || module === undefined) continue;
    const names = namesOf(file, module);
    const sealer = sealerIn(atAnyTime, names);
    if (sealer) sealer(module.exports as never, listingOf(names));
    else unseen.push(names);
  }
  const apply = (dlopen: () => void, self: unknown, args: [NodeJS.Module, string]): void => {
    const [module, file] = args;
    const names = namesOf(file, module);
    const [sealer, loader] = [sealerIn({ ...atAnyTime, ...asLoaded }, names), currentSeal()];
    if (loader && !sealer) requireNames(loader.owner, names, "loaded %");
    Reflect.apply(dlopen, self, args);
    sealer?.(module.exports as never, listingOf(names));
    if (sealer) return;
    const [exports, whole] = guardExports(module.exports, listingOf(names));
    module.exports = exports;
    if (!whole && !loader) unseen.push(names);
  };
  replace(process, "dlopen", new Proxy(process.dlopen, { apply }));
}
