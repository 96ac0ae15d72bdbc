// Turns what an application changes in a turn with no tool call into the options that call it bookkeeping.
import { existsSync } from "node:fs";
import picomatch from "picomatch";
import type { Observation } from "../trial/observation.ts";
import { type Draft, withEdit } from "./draft.ts";
import type { Trials } from "./trials.ts";
import { type Edit, quoted, valueAt } from "./values.ts";

/** Folders that are missing in a run, and are still not the application's own. */
const SHARED = /^(~|\$TMPDIR|~\/\.(config|local|cache))?$|\*/;

const escaped = (pattern: string): string => pattern.replace(/[()[\]{}!+@]/g, "\\$&");

/** A path with `*` for each number in the file's name, and for each long name, which is shown as a digest. */
function generalised(path: string): string {
  return path.replace(/(?<=^|\/)~\w{8}(?=\/|$)/g, "*").replace(/[\d*]+(?=[^/]*$)/g, "*");
}

/** The outermost folder that the application has made for itself, or else the file. It must cover no file of a tool. */
function patternOf(path: string, ofTools: readonly string[]): string | undefined {
  const parts = path.split("/");
  const folders = parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
  const own = folders.filter((folder) => !SHARED.test(folder) && !existsSync(folder));
  // A bare `*` would also cover the files of tools that no trial has seen.
  return [...own.map((folder) => `${folder}/**`), path]
    .map(escaped)
    .find((pattern) => pattern !== "*" && !ofTools.some((file) => picomatch.isMatch(file, pattern, { dot: true })));
}

/**
 * `withTools` are runs in which the model called a tool. A stop may make the application save more, so there is a run with one.
 * A command may be the very work that is to be checked. It counts as having no effect only if a run with no fault repeats it.
 */
export async function withRecords(draft: Draft, withTools: readonly Observation[], trials: Trials): Promise<Draft> {
  const quiet = (await trials.run(draft, { tool: false })).seen;
  const stopped = (await trials.run(draft, { tool: false, cancels: true })).seen;
  const paths = [quiet, stopped].flatMap(({ changed }) => changed.files).map(generalised);
  const ofTools = withTools
    .flatMap(({ changed }) => changed.files)
    .filter((path) => !paths.includes(generalised(path)));
  const list = (names: string[]): string[] | undefined => (names.length ? [...new Set(names)].map(quoted) : undefined);
  const files = list(paths.flatMap((path) => patternOf(path, ofTools) ?? []));
  const tables = list([quiet, stopped].flatMap(({ changed }) => changed.tables));
  const repeated = [quiet, ...withTools].flatMap((seen) => seen.repeated);
  const commands = quiet.commands
    .map(({ line }) => line)
    .filter((line) => repeated.includes(line) && !valueAt(draft.values, ["commands", line, "start"]));
  const edit: Edit = [
    [["records"], (files || tables) && { files, tables }],
    ...commands.map((line) => [["commands", line, "effect"], "false"] as const),
  ];
  return { ...withEdit(draft, edit), bookkeeping: quiet.work };
}
