import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { glob, isDynamicPattern } from "tinyglobby";
import { InputError } from "../checker/errors.ts";
import { portablePath, slashed } from "./paths.ts";

const SUITE_FILES = "**/*.check.{ts,mts,js,mjs}";
const ignore = ["**/node_modules/**"];

/** The suite files under a folder, in an order that is the same everywhere. Compiled copies in `dist` are skipped. */
export async function suiteFilesIn(folder: string): Promise<string[]> {
  const found = await glob(SUITE_FILES, { cwd: folder, ignore: [...ignore, "**/dist/**"], followSymbolicLinks: false });
  return found.sort().map((file) => portablePath(join(folder, file)));
}

/** The root of the package that the working directory is inside of, if that has suite files. */
export async function suiteFolderAbove(): Promise<string | undefined> {
  for (let folder = resolve("."); folder !== dirname(folder); folder = dirname(folder)) {
    if (!existsSync(join(folder, "package.json"))) continue;
    const path = portablePath(folder);
    return path !== "" && (await suiteFilesIn(folder)).length > 0 ? path : undefined;
  }
  return undefined;
}

function kindOf(path: string): "folder" | "file" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

async function expand(pattern: string): Promise<string[]> {
  const kind = kindOf(pattern);
  if (kind === "file") return [pattern];
  if (kind === undefined && !isDynamicPattern(pattern)) throw new InputError(`There is no file ${pattern}.`);
  const found = kind ? await suiteFilesIn(pattern) : await glob(slashed(pattern), { ignore, expandDirectories: false });
  if (found.length === 0) throw new InputError(`No suite file ${kind ? "is in" : "matches"} ${pattern}.`);
  return found.sort();
}

/** The files that paths, folders and globs name, each once. One that names nothing is an error, never a pass. */
export async function findSuiteFiles(patterns: readonly string[]): Promise<string[]> {
  const files: string[] = [];
  for (const pattern of patterns) files.push(...(await expand(pattern)));
  return [...new Set(files.map((file) => portablePath(file)))];
}
