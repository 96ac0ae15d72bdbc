// Digests of what a program may take from its machine, so that the parts of a proof from unlike machines are not added up.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import * as t from "@babel/types";

import type { Share } from "../../report/results.ts";
import { resolveModule } from "../../sandbox/modules/resolve.ts";
import { isScript, parseSource } from "../../sandbox/modules/syntax.ts";

import { variableDigests } from "../load/variables.ts";
import { digest, FILE_MEGABYTES, portablePath, statOf } from "../paths.ts";

const LOCK_FILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];

function isSmallFile(path: string): boolean {
  const stat = statOf(path);
  return stat?.isFile() === true && stat.size <= FILE_MEGABYTES * 2 ** 20;
}

/** The JSON files and the user's modules that a file names. */
function filesNamedIn(file: string): string[] {
  const files: string[] = [];
  const note = (node: t.Node): void => {
    const text = t.isTemplateElement(node) ? node.value.raw : t.isStringLiteral(node) ? node.value : "";
    if (text.endsWith(".json")) files.push(text);
    const target = text.startsWith("./") || text.startsWith("../") ? resolveModule(text, file, "import") : undefined;
    if (target?.kind === "user") files.push(target.path);
  };
  try {
    if (isScript(file)) t.traverseFast(parseSource(file, readFileSync(file, "utf8")), note);
  } catch {
    // A file that does not compile names nothing.
  }
  return files;
}

let commit: Share["code"] | undefined;

function gitCommit(): Share["code"] {
  try {
    const options = { encoding: "utf8", stdio: "pipe", timeout: 2000 } as const;
    return { "the Git commit": execFileSync("git", ["rev-parse", "HEAD"], options).trim() };
  } catch {
    return {};
  }
}

/** Covers the files that these ones name too, since another part may be the only one to load them. */
export function machineDigests(loaded: readonly string[]): Share["code"] {
  commit ??= gitCommit();
  const digests: Record<string, string> = {
    ...commit,
    ...variableDigests(),
    "the time zone": Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
  const files = new Set([...loaded, ...LOCK_FILES.filter(isSmallFile)].map((file) => resolve(file)));
  for (const file of files) {
    // Git may check out the same file with other line endings on another machine.
    digests[portablePath(file)] = digest(readFileSync(file, "utf8").replaceAll("\r\n", "\n"), 12);
    for (const other of filesNamedIn(file).filter(isSmallFile)) files.add(resolve(other));
  }
  return digests;
}
