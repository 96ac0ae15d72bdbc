// Turns what an application changes in a turn with no tool call into the options that call it bookkeeping.
import { existsSync } from "node:fs";
import type { Observation } from "../trial/observation.ts";
import { type Edit, quoted } from "./values.ts";

/** The outermost folder that the application has made for itself, or else the file. In `path`, `*` stands for any word. */
function patternOf(path: string): string {
  // A long name is shown as a digest.
  const parts = path.split("/").map((part) => (/^~\w{8}$/.test(part) ? "*" : part.replace(/[()[\]{}!+@]/g, "\\$&")));
  const first = /^(~|\$TMPDIR)$/.test(parts[0] ?? "") ? 2 : 1;
  for (let length = first; length < parts.length; length++) {
    const folder = parts.slice(0, length).join("/");
    if (
      !folder.includes("*") &&
      !/^\.(config|local|cache)$/.test(parts[length - 1] ?? "") &&
      !existsSync(folder || "/")
    )
      return `${folder}/**`;
  }
  return parts
    .join("/")
    .replace(/\d+(?=[^/]*$)/g, "*")
    .replace(/\*+/g, "*");
}

/** Its commands, such as `git status`, count as having no effect. */
export function bookkeepingIn(runs: readonly Observation[]): Edit {
  const lines = new Set(runs.flatMap(({ commands }) => commands.map(({ line }) => line)));
  const work = runs.flatMap((seen) => seen.work).filter((each) => !lines.has(each));
  const named = (verbs: RegExp): string[] => work.flatMap((each) => verbs.exec(each)?.[1] ?? []);
  const list = (names: string[]): string[] | undefined => (names.length ? [...new Set(names)].map(quoted) : undefined);
  const files = list(named(/^(?:write|append|rename|remove) (.*)/).map(patternOf));
  const tables = list(named(/^(?:insert|update|delete) (.*)/));
  // Those of set-up are in no ledger, so they need no line.
  const others = runs.some(({ work }) =>
    work.some((each) => !/^([A-Z]+|write|append|rename|remove|insert|update|delete) /.test(each)),
  );
  const commands = others ? [...lines] : [];
  return [
    [["records"], (files || tables) && { files, tables }],
    ...commands.map((line) => [["commands", line, "effect"], "false"] as const),
  ];
}
