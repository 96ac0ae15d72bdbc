// The options `files` and `records`.
import { dirname, resolve } from "node:path";
import { InputError } from "../checker/support/errors.ts";
import { knownKeys } from "../checker/support/validate.ts";

export type GivenFiles = Readonly<Record<string, string | Uint8Array>>;

/** The application's own bookkeeping. Changing it is no dispatch and has no effect. */
export interface Records {
  /** Patterns of paths from the working directory, such as `sessions/**`. */
  readonly files?: readonly string[];
}

export function readRecords(records: Records): Required<Records> {
  knownKeys("field of records", records, ["files"]);
  return { files: records.files ?? [] };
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
    let other = given.get(resolve(path)) === path ? undefined : given.get(resolve(path));
    for (let inner = resolve(path); dirname(inner) !== inner; inner = dirname(inner))
      other ??= given.get(dirname(inner));
    if (other !== undefined)
      throw new InputError(`In files, ${name} and ${JSON.stringify(other)} cannot both be files. Leave one out.`);
  }
  return { ...files };
}
