import { join } from "node:path";
import { glob, isDynamicPattern } from "tinyglobby";
import { InputError } from "../checker/errors.ts";
import { decodeText, MEGABYTE, readText } from "../checker/files.ts";
import { type Input, parseInput } from "../report/inputs.ts";
import { parseJson } from "../report/schemas.ts";
import { slashed, statOf } from "./paths.ts";

const REPORT_MEGABYTES = 64;
const KINDS = "a counterexample file, or the --json output of check, trace, matrix or acpb";

/** The JSON files in a folder, or the files that a glob matches. Returns undefined for the name of a single file. */
async function expand(path: string): Promise<string[] | undefined> {
  const stats = statOf(path);
  const options = { ignore: ["**/node_modules/**"], expandDirectories: false, followSymbolicLinks: false };
  if (stats?.isDirectory())
    return (await glob("**/*.json", { ...options, cwd: path })).sort().map((file) => join(path, file));
  return stats === undefined && isDynamicPattern(path) ? (await glob(slashed(path), options)).sort() : undefined;
}

async function standardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > REPORT_MEGABYTES * MEGABYTE)
      throw new InputError(`The standard input is over the limit of ${REPORT_MEGABYTES} MB.`);
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks));
}

async function read(file: string): Promise<Input | undefined> {
  const [name, text] =
    file === "-" ? ["The standard input", await standardInput()] : [file, readText(file, REPORT_MEGABYTES)];
  return parseInput(parseJson(text, name), name);
}

/**
 * Reads files, folders and globs. Other programs' JSON in a folder is skipped with a warning. A damaged file is always
 * an error, since it may be the shard with the violation.
 */
export async function readInputs(
  paths: readonly string[],
): Promise<{ inputs: Input[]; files: string[]; warnings: string[] }> {
  const inputs: { file: string; input: Input }[] = [];
  const warnings: string[] = [];
  for (const path of new Set(paths)) {
    const found = await expand(path);
    const before = inputs.length;
    for (const file of found ?? [path]) {
      const input = await read(file);
      if (input === undefined) warnings.push(`${file} was skipped: it is not ${KINDS}.`);
      else inputs.push({ file, input });
    }
    if (inputs.length === before)
      throw new InputError(found ? `Nothing in ${path} is ${KINDS}.` : `${path} is not ${KINDS}.`);
  }
  return { inputs: inputs.map(({ input }) => input), files: inputs.map(({ file }) => file), warnings };
}
