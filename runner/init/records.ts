// Turns what an application changes in a turn with no tool call into the options that call it bookkeeping.
import { existsSync } from "node:fs";
import { type Draft, withEdit } from "./draft.ts";
import type { Trials } from "./trials.ts";
import { type Edit, quoted, valueAt } from "./values.ts";

/** The IDs that the ledger has for changes and requests. Any other is a command's. */
const [FILE, TABLE, REQUEST] = [/^(?:write|append|rename|remove) (.*)/, /^(?:insert|update|delete) (.*)/, /^[A-Z]+ /];
/** Folders that are missing in a run, and are still not the application's own. */
const SHARED = /^(~|\$TMPDIR|~\/\.(config|local|cache))?$|\*/;

/** The outermost folder that the application has made for itself, or else the file. In `path`, `*` stands for any word. */
function patternOf(path: string): string {
  // A long name is shown as a digest.
  const parts = path.split("/").map((part) => (/^~\w{8}$/.test(part) ? "*" : part));
  const folders = parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
  const own = folders.find((folder) => !SHARED.test(folder) && !existsSync(folder));
  const pattern = own ? `${own}/**` : parts.join("/").replace(/[\d*]+(?=[^/]*$)/g, "*");
  return pattern.replace(/[()[\]{}!+@]/g, "\\$&");
}

/** Its commands, such as `git status`, count as having no effect. A stop may make it save more, so there is a run with one. */
export async function withRecords(draft: Draft, trials: Trials): Promise<Draft> {
  const quiet = (await trials.run(draft, { tool: false })).seen;
  const stopped = (await trials.run(draft, { tool: false, cancels: true })).seen;
  const lines = [...quiet.commands, ...stopped.commands].map(({ line }) => line);
  const work = [...quiet.work, ...stopped.work];
  const named = (id: RegExp): string[] =>
    work.flatMap((each) => (lines.includes(each) ? [] : (id.exec(each)?.[1] ?? [])));
  const list = (names: string[]): string[] | undefined => (names.length ? [...new Set(names)].map(quoted) : undefined);
  // A bare `*` would cover the files of the tools too.
  const files = list(
    named(FILE)
      .map(patternOf)
      .filter((pattern) => pattern !== "*"),
  );
  const tables = list(named(TABLE));
  // Those of set-up are in no ledger, so they need no line.
  const hasCommands = work.some((each) => ![FILE, TABLE, REQUEST].some((id) => id.test(each)));
  const commands = lines.filter((line) => hasCommands && !valueAt(draft.values, ["commands", line, "start"]));
  const edit: Edit = [
    [["records"], (files || tables) && { files, tables }],
    ...commands.map((line) => [["commands", line, "effect"], "false"] as const),
  ];
  return { ...withEdit(draft, edit), bookkeeping: quiet.work };
}
