// The `files` option. A module that loads outside a run, or a package that loaded for another suite, reads the real file
// in place of the given one. That shows as a given file which no run ever looks at.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Given } from "../owner.ts";
import { RUN_HOME } from "../variables.ts";
import { VARIABLE_FILE } from "./tree.ts";

type Content = Given["files"][string];

/** By absolute path: the given contents that some run in this thread has looked at. */
const lookedAt = new Map<string, Set<Content>>();

export const homeOf = ({ env }: Given): string => env.HOME ?? RUN_HOME;

/** Each with its absolute path. */
export function givenFiles(given: Given): { name: string; path: string; content: Content }[] {
  return Object.entries(given.files).map(([name, content]) => {
    const path = resolve(name.replace(/^~(?=\/)/, () => homeOf(given)));
    return { name, path, content };
  });
}

export function noteLook(path: string, content: Content): void {
  lookedAt.set(path, (lookedAt.get(path) ?? new Set()).add(content));
}

/** A given file that no run has looked at, although code outside the runs could have looked for it. */
export function unseenFile(given: Given): string | undefined {
  return givenFiles(given).find(
    ({ path, content }) =>
      !lookedAt.get(path)?.has(content) && (VARIABLE_FILE.test(basename(path)) || existsSync(path)),
  )?.name;
}
