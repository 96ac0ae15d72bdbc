import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Source } from "../report/results.ts";

/** The absolute path with links resolved as far as it exists, so that `..` means what the file system takes it for. */
function physical(path: string): string {
  const full = resolve(path);
  if (existsSync(full)) return realpathSync(full);
  return dirname(full) === full ? full : join(physical(dirname(full)), basename(full));
}

export const slashed = (path: string): string => path.split(sep).join("/");

/** The way from a folder to a file, written the same on every platform. */
export function portablePath(file: string, from = "."): string {
  return slashed(relative(physical(from), physical(file)));
}

/** A source whose paths are relative to the folder `from`, with those paths relative to the folder `to`. */
export function rebase({ suiteFile, model }: Source, from: string, to: string): Source {
  const move = (path: string): string => portablePath(resolve(physical(from), path), to);
  if (suiteFile !== undefined) return { suiteFile: move(suiteFile) };
  if (model?.policyFile !== undefined) return { model: { ...model, policyFile: move(model.policyFile) } };
  return model === undefined ? {} : { model };
}

export function digest(text: string, length: number): string {
  return createHash("sha256").update(text, "utf16le").digest("hex").slice(0, length);
}

/**
 * A name as one part of a path. A plain lower-case name stays as it is. Any other gets a digest after a `~`, which no
 * plain name has, so two names never share a file, whatever the file system makes of case, accents or device names.
 */
export function fileStem(name: string): string {
  if (/^[a-z0-9][a-z0-9_-]{0,119}$/.test(name) && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(name)) return name;
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? ["name"];
  return `${words.join("-").slice(0, 60)}~${digest(name, 12)}`;
}
