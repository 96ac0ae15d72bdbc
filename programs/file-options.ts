// The options `files` and `records`.
import { dirname, posix, resolve } from "node:path";
import picomatch from "picomatch";
import { InputError } from "../checker/support/errors.ts";
import { brief, knownKeys } from "../checker/support/validate.ts";
import { MAX_MEGABYTES } from "../sandbox/disk/tree.ts";

export type GivenFiles = Readonly<Record<string, string | Uint8Array>>;

/** The application's own bookkeeping. Changing it is no dispatch and has no effect. */
export interface Records {
  /** Patterns of paths from the working directory, such as `sessions/**`. */
  readonly files?: readonly string[];
  /** The names of tables, as in the view. */
  readonly tables?: readonly string[];
}

export function readRecords(records: Records): Required<Records> {
  if (typeof records !== "object" || Array.isArray(records))
    throw new InputError(`records must be an object such as { files: ["sessions/**"] }, not ${brief(records)}.`);
  knownKeys("field of records", records, ["files", "tables"]);
  const { files = [], tables = [] } = records;
  if (!Array.isArray(files))
    throw new InputError(`records.files must be a list such as ["sessions/**"], not ${brief(files)}.`);
  if (!Array.isArray(tables) || Array.from(tables).some((name) => typeof name !== "string" || name === ""))
    throw new InputError(`records.tables must be a list of names such as ["runs"], not ${brief(tables)}.`);
  return { files: Array.from(files, readPattern), tables: [...tables] };
}

function readPattern(pattern: string): string {
  const refuse = (why: string): never => {
    throw new InputError(`In records.files, ${brief(pattern)} is not a pattern of paths. ${why}`);
  };
  if (typeof pattern !== "string" || /^\s*$|\0/.test(pattern)) refuse('Write one such as "sessions/**".');
  if (picomatch.scan(pattern).negated) refuse("List the files that are records, and not those that are not.");
  try {
    picomatch.makeRe(pattern, { strictBrackets: true, debug: true });
  } catch {
    refuse("Close each bracket, or put a backslash before it.");
  }
  return posix.normalize(pattern).replace(/(?<=.)\/$/, "");
}

export function readFiles(files: GivenFiles): GivenFiles {
  if (typeof files !== "object" || Array.isArray(files) || files instanceof Map)
    throw new InputError('files must be an object such as { "notes.md": "draft" }.');
  const given = new Map(Object.keys(files).map((path) => [resolve(path), path]));
  for (const [path, content] of Object.entries(files)) {
    const name = JSON.stringify(path);
    if (/(^|[\\/])\.{0,2}$|\0/.test(path)) throw new InputError(`In files, ${name} is not the path of a file.`);
    if (typeof content !== "string" && !(content instanceof Uint8Array))
      throw new InputError(`In files, the content of ${name} must be text or bytes, not ${typeof content}.`);
    if (Buffer.byteLength(content) > MAX_MEGABYTES * 2 ** 20)
      throw new InputError(`In files, ${name} has over ${MAX_MEGABYTES} MB, which is the most that a run holds.`);
    let other = given.get(resolve(path)) === path ? undefined : given.get(resolve(path));
    for (let inner = resolve(path); dirname(inner) !== inner; inner = dirname(inner))
      other ??= given.get(dirname(inner));
    if (other !== undefined)
      throw new InputError(`In files, ${name} and ${JSON.stringify(other)} cannot both be files. Leave one out.`);
  }
  return { ...files };
}
