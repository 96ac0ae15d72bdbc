import { createHash } from "node:crypto";
import { existsSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Source } from "../report/results.ts";

/** The largest suite, policy or counterexample file that is read. */
export const FILE_MEGABYTES = 16;

/** Returns undefined if the path does not exist or cannot be reached. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Whether two paths lead to one existing file, by way of links too. */
export function sameFile(a: string, b: string): boolean {
  const [first, second] = [statOf(a), statOf(b)];
  return first?.isFile() === true && first.ino === second?.ino && first.dev === second.dev;
}

/** The absolute path, with symbolic links resolved in as much of it as exists. */
export function realPath(path: string): string {
  const full = resolve(path);
  if (existsSync(full)) return realpathSync(full);
  return dirname(full) === full ? full : join(realPath(dirname(full)), basename(full));
}

export const slashed = (path: string): string => path.split(sep).join("/");

/** The relative path from a folder to a file, with forward slashes on every platform. */
export function portablePath(file: string, from = "."): string {
  return slashed(relative(realPath(from), realPath(file)));
}

/** Rewrites the paths in a source, which are relative to the folder `from`, to be relative to the folder `to`. */
export function relativeTo({ suiteFile, model }: Source, from: string, to: string): Source {
  const move = (path: string): string => portablePath(resolve(realPath(from), path), to);
  if (suiteFile !== undefined) return { suiteFile: move(suiteFile) };
  if (model === undefined) return {};
  const { policyFile, providerFile } = model;
  const files = {
    ...(policyFile && { policyFile: move(policyFile) }),
    ...(providerFile && { providerFile: move(providerFile) }),
  };
  return { model: { ...model, ...files } };
}

export function digest(text: string, length: number): string {
  return createHash("sha256").update(text, "utf16le").digest("hex").slice(0, length);
}

/**
 * Turns a suite's or property's name into a file name. A plain lower-case name stays as it is. Any other is simplified
 * and gets `~` and a digest, so that two names never share a file, even on a file system that ignores case or accents.
 */
export function fileStem(name: string): string {
  if (/^[a-z0-9][a-z0-9_-]{0,119}$/.test(name) && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(name)) return name;
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? ["name"];
  return `${words.join("-").slice(0, 60)}~${digest(name, 12)}`;
}
