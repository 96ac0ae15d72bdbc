import { createRequire } from "node:module";
import { extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Jiti, JitiOptions } from "jiti";
import { InputError, isInputError, messageOf } from "../checker/errors.ts";
import { readText } from "../checker/files.ts";
import { addInterop, INTEROP_MODULE, withInterop } from "./interop.ts";
import { slashed } from "./paths.ts";

const MEGABYTES = 16;

/** `.ts` when running from source, `.js` when built. */
export const ownExtension = extname(import.meta.url);

/** The URL of one of this package's modules, such as `runner/vitest`. */
const ownModule = (name: string): string => new URL(`../${name}${ownExtension}`, import.meta.url).href;

/** Read from package.json, whose `exports` decide what `stopcheck/…` means. */
export function manifest(): { version: string; exports: Record<string, { default?: string }> } {
  return createRequire(import.meta.url)(ownExtension === ".ts" ? "../package.json" : "../../package.json");
}

/** The loaders that run our source take paths. Node itself needs URLs on Windows. */
const importOwn = (name: string): Promise<unknown> =>
  import(ownExtension === ".ts" ? fileURLToPath(ownModule(name)) : ownModule(name));

/** Our own copies of `stopcheck` and `xstate`. A subpath needs an optional peer, so it is imported only on demand. */
async function sharedModules(): Promise<Record<string, unknown>> {
  const modules = {
    stopcheck: await importOwn("index"),
    xstate: await import("xstate"),
    [INTEROP_MODULE]: { withInterop },
  };
  for (const [subpath, target] of Object.entries(manifest().exports)) {
    const name = target.default?.match(/^\.\/dist\/(.+)\.js$/)?.[1];
    if (name && subpath !== ".")
      Object.defineProperty(modules, `stopcheck${subpath.slice(1)}`, { get: () => importOwn(name) });
  }
  return modules;
}

async function loaderFor(path: string): Promise<Jiti> {
  const { createJiti } = await import("jiti");
  // The compiler's cache on disk is shared with other tools that use jiti, so it gets none of our additions.
  const compiler = createJiti(path, { interopDefault: false, jsx: true });
  const options: JitiOptions = {
    virtualModules: await sharedModules(),
    interopDefault: false,
    jsx: true,
    fsCache: false,
    transform(module) {
      const code = compiler.transform(module);
      return { code: module.async ? addInterop(code) : code };
    },
  };
  try {
    return createJiti(path, { ...options, tsconfigPaths: true });
  } catch {
    // A tsconfig.json that cannot be read only costs its path aliases.
    return createJiti(path, options);
  }
}

/** One line on why a module failed to load, in the names and line numbers of its source. */
function loadError(file: string, path: string, cause: unknown): InputError {
  const message = messageOf(cause)
    .replace(/\nRequire stack:.*/s, "")
    .replace(/\(0 ?, _[\w$]+\.([\w$]+)\)/, "The import $1")
    .replace(/\s*\n\s*/g, " ");
  if (isInputError(cause)) return new InputError(`${file}: ${message}`, { cause });
  const line = String(Object(cause).stack)
    .split(`${slashed(path)}:`)[1]
    ?.match(/^\d+/)?.[0];
  const place = line === undefined || message.includes(slashed(path)) ? file : `${file}, line ${line}`;
  return new InputError(`Cannot load ${place}: ${message}`, { cause });
}

async function evaluate(file: string, path: string): Promise<Record<string, unknown>> {
  const source = readText(file, MEGABYTES);
  const loader = await loaderFor(path);
  try {
    // Node would resolve the imports of a plain ES module by itself, perhaps to a second copy of this package.
    const exports = Object(await loader.evalModule(source, { filename: path, async: true, forceTranspile: true }));
    return exports.__esModule || Object.keys(exports).length === 0 ? exports : { default: exports };
  } catch (cause) {
    throw loadError(file, path, cause);
  }
}

const loaded = new Map<string, Promise<Record<string, unknown>>>();

/** The exports of a user's TypeScript or JavaScript module, with no build step. Each file is run once. */
export function loadModule(file: string): Promise<Record<string, unknown>> {
  const path = resolve(file);
  const exports = loaded.get(path) ?? evaluate(file, path);
  loaded.set(path, exports);
  return exports;
}
