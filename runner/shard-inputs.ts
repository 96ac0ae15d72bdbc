// Digests of what a program may take from its machine, so that the parts of a proof from unlike machines are not added up.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import * as t from "@babel/types";
import { isInputError } from "../checker/errors.ts";
import { resolveModule } from "../programs/process/modules/resolve.ts";
import { isScript } from "../programs/process/modules/syntax.ts";
import { allVariables } from "../programs/process/variables.ts";
import type { Share } from "../report/parts.ts";
import { nameOf, SourceFile } from "./init/source-file.ts";
import { isSecret } from "./init/variables.ts";
import { digest, FILE_MEGABYTES, portablePath, statOf } from "./paths.ts";

const LOCK_FILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];
/** A longer value is a secret if its name says so. A shorter one is a setting, as in `MAX_TOKENS=4096`. */
const LONGEST_SETTING = 6;

function isSmallFile(path: string): boolean {
  const stat = statOf(path);
  return stat?.isFile() === true && stat.size <= FILE_MEGABYTES * 2 ** 20;
}

/** What one file mentions. Variables are read through aliases, helpers and schemas, so every name counts. */
interface Mentions {
  readonly names: Set<string | undefined>;
  /** The starts of names that it puts together, such as `APP_`. */
  readonly prefixes: string[];
  readonly files: string[];
}

function mentionsIn(file: string): Mentions {
  const { names, prefixes, files }: Mentions = { names: new Set(), prefixes: [], files: [] };
  const note = (node: t.Node): void => {
    const text = t.isTemplateElement(node) ? node.value.raw : nameOf(node);
    names.add(text);
    if (text === undefined || t.isIdentifier(node)) return;
    if (text.length > 1 && text.endsWith("_")) prefixes.push(text);
    if (text.endsWith(".json")) files.push(text);
    const target = text.startsWith("./") || text.startsWith("../") ? resolveModule(text, file, "import") : undefined;
    if (target?.kind === "user") files.push(target.path);
  };
  try {
    if (isScript(file)) t.traverseFast(new SourceFile(file).program, note);
  } catch (error) {
    if (!isInputError(error)) throw error;
    // A file that cannot be parsed, such as a huge bundle, may read any variable.
    prefixes.push("");
  }
  return { names, prefixes, files };
}

/** Reports are passed around, so they say of a secret only that it is set. */
function variablesDigest({ names, prefixes }: Mentions): string {
  const variables = allVariables()
    .filter(([name]) => name !== "_" && (names.has(name) || prefixes.some((prefix) => name.startsWith(prefix))))
    .map(([name, value = ""]) => (isSecret(name) && value.length > LONGEST_SETTING ? name : `${name}=${value}`));
  return digest(JSON.stringify(variables.sort()), 12);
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
  const digests: Record<string, string> = { ...commit };
  const files = new Set([...loaded, ...LOCK_FILES.filter(isSmallFile)].map((file) => resolve(file)));
  for (const file of files) {
    const mentions = mentionsIn(file);
    // Git may check out the same file with other line endings on another machine.
    digests[portablePath(file)] = digest(readFileSync(file, "utf8").replaceAll("\r\n", "\n"), 12);
    if (isScript(file))
      digests[`the environment variables that ${portablePath(file)} names`] = variablesDigest(mentions);
    for (const other of mentions.files.filter(isSmallFile)) files.add(resolve(other));
  }
  return digests;
}
