// Finds the file that a specifier names, and says whether it is the user's or a package's.
import { realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, extname, isAbsolute, join, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { TsConfigResult } from "get-tsconfig";
import { lazily } from "../../checker/support/lazy.ts";
import { isLogThread } from "../log-thread.ts";
import { asHost } from "../owner.ts";
import { whileLoading } from "./loading.ts";
import { isTypeScript } from "./syntax.ts";
import { declaredPath, sourceStems } from "./unbuilt.ts";

/** A package may have one file for each. */
export type Condition = "import" | "require";

export interface Target {
  /** Node loads a `package`, which may be one of Node's own modules. `own` is stopcheck. */
  readonly kind: "user" | "package" | "own" | "replaced";
  /** A real path, the name of one of Node's modules, or the name under which a suite has replaced it. */
  readonly path: string;
  /** The query and fragment of the specifier, such as `?v=2`. As in Node, each gives a separate instance. */
  readonly suffix?: string;
}

const require = createRequire(import.meta.url);
// The command line's main thread resolves nothing, so it does not wait for these.
const exsolve = lazily((): typeof import("exsolve") => asHost(() => whileLoading(() => require("exsolve"))));
const tsconfigReader = lazily((): typeof import("get-tsconfig") => asHost(() => require("get-tsconfig")));

/** `.ts` when running from source, `.js` when built. */
export const ownExtension = extname(import.meta.url);

/** Read from package.json, whose `exports` decide what `stopcheck/…` means. */
export function manifest(): { version: string; exports: Record<string, { default?: string }> } {
  return require(ownExtension === ".ts" ? "../../package.json" : "../../../package.json");
}

/** The file of this copy of stopcheck that a specifier such as `stopcheck/ai` names. */
function ownFile(specifier: string): string | undefined {
  if (specifier.split("/")[0] !== "stopcheck") return undefined;
  const target = manifest().exports[`.${specifier.slice("stopcheck".length)}`];
  const name = target?.default?.match(/^\.\/dist\/(.+)\.js$/)?.[1];
  return name && fileURLToPath(new URL(`../../${name}${ownExtension}`, import.meta.url));
}

/** A machine must come from the copy of XState that runs it. */
export const ownXState = lazily(() => require.resolve("xstate"));

/** Whether a package's file must be Node's own instance, even where packages are evaluated afresh. */
export const staysShared = (path: string): boolean => path === ownXState() || isLogThread(path);

function orUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export const isInstalled = (path: string): boolean => path.split(sep).includes("node_modules");
/** The folder of the installed package that a file is in, and that package's name. */
export function packageOf(path: string): { readonly folder: string; readonly name: string } | undefined {
  const [, folder, name] = /^(.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+))/.exec(path) ?? [];
  return folder && name ? { folder, name: name.replace("\\", "/") } : undefined;
}

export const isPath = (specifier: string): boolean => /^(\.\.?(\/|$)|file:)/.test(specifier) || isAbsolute(specifier);

/** Whether Node and TypeScript take a file for an ES module, by its ending or else by the nearest package.json. */
export function isEsModule(file: string): boolean {
  if (/^\.[cm][jt]s$/.test(extname(file))) return extname(file).startsWith(".m");
  const { getPackageScope } = exsolve();
  return orUndefined(() => getPackageScope(pathToFileURL(file))?.type) === "module";
}

const tsconfigs = new Map<string, unknown>();

/** The nearest tsconfig.json of one of the user's files. One that cannot be read is left out. */
export function tsconfigOf(file: string): TsConfigResult | undefined {
  const { getTsconfig } = tsconfigReader();
  return isInstalled(file)
    ? undefined
    : (orUndefined(() => getTsconfig(dirname(file), undefined, tsconfigs)) ?? undefined);
}

const extensions = [".js", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".jsx", ".json"];

/** The file at a path as TypeScript finds it: the ending or `/index` may be left out, and `.js` may stand for `.ts`. */
function fileAt(path: string): string | undefined {
  const sources = [path.replace(/\.([cm]?)js$/, ".$1ts"), path.replace(/\.jsx?$/, ".tsx")];
  const completed = [path, join(path, "index")].flatMap((stem) => extensions.map((ending) => stem + ending));
  const isFile = (file: string): unknown => orUndefined(() => statSync(file, { throwIfNoEntry: false })?.isFile());
  return [path, ...sources, ...completed].find(isFile);
}

function findPath(specifier: string, importer: string, condition: Condition): [path?: string, suffix?: string] {
  // To `import`, a specifier is a URL. To `require`, and to TypeScript, it is a path.
  const url = condition === "import" ? orUndefined(() => new URL(specifier, pathToFileURL(importer))) : undefined;
  const path = fileAt(resolve(dirname(importer), specifier) + (specifier.endsWith("/") ? sep : ""));
  return path || !url ? [path] : [orUndefined(() => fileAt(fileURLToPath(url))), url.search + url.hash];
}

const conditionsFor = (condition: Condition): string[] => ["node", "module-sync", "node-addons", condition];

function findName(specifier: string, importer: string, condition: Condition): string | undefined {
  const { resolveModulePath } = exsolve();
  const { createPathsMatcher } = tsconfigReader();
  const tsconfig = tsconfigOf(importer);
  const aliases = (tsconfig && orUndefined(() => createPathsMatcher(tsconfig)?.(specifier))) ?? [];
  const conditions = conditionsFor(condition);
  const options = { from: pathToFileURL(importer), conditions, extensions, suffixes: ["", "/index"], try: true };
  return aliases.map(fileAt).find(Boolean) ?? orUndefined(() => resolveModulePath(specifier, options));
}

/** For a specifier that names a file which has not been built. */
function findSource(specifier: string, importer: string, condition: Condition): string | undefined {
  const built = isPath(specifier)
    ? resolve(dirname(importer), specifier)
    : declaredPath(specifier, importer, conditionsFor(condition));
  const tsconfig = built && tsconfigOf(built);
  const stems = tsconfig ? sourceStems(built, dirname(tsconfig.path), tsconfig.config.compilerOptions ?? {}) : [];
  return stems.map(fileAt).find(Boolean);
}

/** Returns undefined if there is no such module. */
export function resolveModule(specifier: string, importer: string, condition: Condition): Target | undefined {
  if (isBuiltin(specifier)) return { kind: "package", path: `node:${specifier.replace(/^node:/, "")}` };
  const own = ownFile(specifier);
  if (own) return { kind: "own", path: own };
  if (specifier === "xstate") return { kind: "package", path: ownXState() };
  const [found, suffix] = isPath(specifier)
    ? findPath(specifier, importer, condition)
    : [findName(specifier, importer, condition)];
  // `require` also knows a folder's `main`, NODE_PATH and Yarn's Plug'n'Play.
  const file =
    found ??
    orUndefined(() => createRequire(importer).resolve(specifier)) ??
    orUndefined(() => findSource(specifier, importer, condition));
  const path = file && orUndefined(() => realpathSync(file));
  if (!path) return undefined;
  // Node refuses TypeScript in node_modules.
  const isPackage = (isInstalled(path) && !isTypeScript(path)) || extname(path) === ".node";
  return { kind: isPackage ? "package" : "user", path, suffix };
}
