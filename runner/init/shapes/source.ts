// The text of an application's files. It suggests what to try, such as routes and flags.
import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { memo } from "../../../checker/support/memo.ts";
import { resolveModule } from "../../../sandbox/modules/resolve.ts";
import { slashed } from "../../paths.ts";
import type { Tried } from "../draft.ts";
import { quoted } from "../values.ts";

const texts = new Map<string, string>();

/** Empty for a file that cannot be read. */
export function textOf(file: string): string {
  return memo(texts, file, () => {
    try {
      return readFileSync(file, "utf8");
    } catch {
      return "";
    }
  });
}

export function specifiersIn(file: string): string[] {
  return [...textOf(file).matchAll(/(?:from|import|require)\s*\(?["']([^"']+)["']/g)].map(([, name = ""]) => name);
}

/** The user's own files that a file names in an import. */
export function importsOf(file: string): string[] {
  const specifiers = specifiersIn(file).filter((specifier) => /^([.~#]|@\/|src\/)/.test(specifier));
  const targets = specifiers.map((specifier) => resolveModule(specifier, file, "import"));
  return targets.flatMap((target) => (target?.kind === "user" ? target.path : []));
}

const reached = new Map<string, Set<string>>();

function reachedFrom(file: string): Set<string> {
  return memo(reached, file, () => {
    const files = new Set([file]);
    for (const each of files) for (const other of importsOf(each)) files.add(other);
    return files;
  });
}

/** The first group of each match, without repeats, in the files that the module imports or the run has entered. */
export function matchesIn({ draft, seen }: Tried, pattern: RegExp): string[] {
  const files = new Set([...reachedFrom(draft.file), ...Object.keys(seen.lines).map((file) => resolve(file))]);
  const matches = [...files].flatMap((file) => [...textOf(file).matchAll(pattern)]);
  return [...new Set(matches.map(([whole, group = whole]) => group))];
}

/** How a suite in a folder names a file, as code. */
export function specifierOf(file: string, folder: string): string {
  return quoted(slashed(relative(folder, file)).replace(/^(?!\.\.\/)/, "./"));
}
