// What a shard's parts of proofs say of its machine, so that parts from unlike machines are not added up.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { memo } from "../checker/memo.ts";
import { isScript } from "../programs/process/modules/syntax.ts";
import { type Share, shareOf } from "../report/parts.ts";
import type { Result } from "../report/results.ts";
import { SourceFile } from "./init/source-file.ts";
import { isSecret, variablesIn } from "./init/variables.ts";
import { digest } from "./paths.ts";

/** The Git commit, if there is one, covers the files that a part has no digest of. */
function commit(): Share["code"] {
  try {
    const options = { encoding: "utf8", stdio: "pipe", timeout: 2000 } as const;
    return { "the Git commit": execFileSync("git", ["rev-parse", "HEAD"], options).trim() };
  } catch {
    return {};
  }
}

/** Reports are passed around, so they say of a secret only that it is set. */
function variableDigest(name: string): [string, string] {
  const value = process.env[name];
  return [`the variable ${name}`, value === undefined ? "unset" : isSecret(name) ? "set" : digest(value, 6)];
}

/** A file that cannot be parsed, such as a huge bundle, may read any of them. The shard's results are still of use. */
function variablesOfFile(file: string): string[] {
  try {
    return variablesIn(new SourceFile(resolve(file)));
  } catch {
    return Object.keys(process.env);
  }
}

/** Adds to each part the commit, and the environment variables that its files read. */
export function withMachine(results: readonly Result[]): Result[] {
  const [head, names] = [commit(), new Map<string, string[]>()];
  const namesIn = (file: string): string[] => memo(names, file, () => variablesOfFile(file));
  return results.map((result) => {
    if (!result.part) return result;
    const share = shareOf(result);
    const variables = Object.keys(share.code).filter(isScript).flatMap(namesIn).map(variableDigest);
    const code = { ...share.code, ...head, ...Object.fromEntries(variables) };
    return { ...result, part: { ...result.part, evidence: { ...share, code } } };
  });
}
