// A package of a workspace, or a script in `bin`, names the output of a build. Where that has not been built, its source is loaded.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, resolve } from "node:path";

/** The first path that a value of `exports` gives under these conditions. */
function pathIn(value: unknown, conditions: readonly string[]): string | undefined {
  if (typeof value === "string") return value;
  const fitting = Object.entries(Object(value)).filter(([key]) => key === "default" || conditions.includes(key));
  return fitting.map(([, inner]) => pathIn(inner, conditions)).find(Boolean);
}

function exportedAs(subpath: string, exports: unknown, conditions: readonly string[]): string | undefined {
  const entries = Object.entries(Object(exports)).filter(([key]) => key.startsWith("."));
  if (entries.length === 0) return subpath === "." ? pathIn(exports, conditions) : undefined;
  if (Object.hasOwn(Object(exports), subpath)) return pathIn(Object(exports)[subpath], conditions);
  for (const [key, value] of entries.sort(([a], [b]) => b.length - a.length)) {
    const [start = "", end] = key.split("*");
    if (end !== undefined && subpath.startsWith(start) && subpath.endsWith(end))
      return pathIn(value, conditions)?.replaceAll("*", subpath.slice(start.length, subpath.length - end.length));
  }
  return undefined;
}

/** The path that a package's manifest gives for a specifier, whether or not there is a file. */
export function declaredPath(specifier: string, importer: string, conditions: readonly string[]): string | undefined {
  const [, name = "", rest = ""] = /^((?:@[^/]+\/)?[^/]+)(.*)/.exec(specifier) ?? [];
  const folders = (createRequire(importer).resolve.paths(name) ?? []).map((path) => join(path, name));
  const folder = folders.find((each) => existsSync(join(each, "package.json")));
  if (folder === undefined) return undefined;
  const { exports, main } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const path = exports ? exportedAs(`.${rest}`, exports, conditions) : rest ? `.${rest}` : main;
  return path && resolve(realpathSync(folder), path);
}

/** Where the source of a built file may be, without its ending, by the tsconfig.json in `folder`. */
export function sourceStems(built: string, folder: string, options: { outDir?: string; rootDir?: string }): string[] {
  const { outDir, rootDir } = options;
  const within = outDir && relative(resolve(folder, outDir), built);
  if (!within || within.startsWith("..")) return [];
  // Without `rootDir`, TypeScript takes the folder that has all the sources.
  return (rootDir ? [rootDir] : ["src", "."]).map((root) => resolve(folder, root, within.replace(/\.[cm]?js$/, "")));
}
