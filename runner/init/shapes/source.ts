// The text of the files that a run has entered. It suggests what to try, such as routes and flags.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { memo } from "../../../checker/support/memo.ts";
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

/** The first group of each match, without repeats. */
export function matchesIn({ draft, seen }: Tried, pattern: RegExp): string[] {
  const matches = [draft.file, ...Object.keys(seen.lines)].flatMap((file) => [...textOf(file).matchAll(pattern)]);
  return [...new Set(matches.map(([whole, group = whole]) => group))];
}

/** How a suite in a folder names a file, as code. */
export function specifierOf(file: string, folder: string): string {
  return quoted(slashed(relative(folder, file)).replace(/^(?!\.\.\/)/, "./"));
}
