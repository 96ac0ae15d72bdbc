// Takes out of a draft what the search has added in vain.
import type { Path } from "../trial/observation.ts";
import { gradeOf, type Tried, withEdit } from "./draft.ts";
import { CONTROLLER, ID, SIGNAL, samplesFor } from "./samples.ts";
import type { Trials } from "./trials.ts";
import { contains, pathsIn, quoted, valueAt } from "./values.ts";

/** Leaves out each of these values that the draft does as well without. */
export async function pruned(tried: Tried, paths: readonly Path[], trials: Trials, tool?: string): Promise<Tried> {
  let best = tried;
  for (const path of paths) {
    const value = valueAt(best.draft.values, path);
    if (value === undefined || contains(value, SIGNAL) || contains(value, CONTROLLER)) continue;
    const without = await trials.run(withEdit(best.draft, [[path, undefined]]), { tool });
    if (gradeOf(without) >= gradeOf(best)) best = without;
  }
  return best;
}

/** Leaves out all that the search has added in vain. A list's items stay, and so does what a request or a script must have. */
export async function withoutExtras(tried: Tried, trials: Trials): Promise<Tried> {
  const { values } = tried.draft;
  const isOptional = (path: Path): boolean => {
    const [root = "", name] = path;
    if (["model", "tools", "postgres"].includes(root) || name === "content-type" || valueAt(values, [root, "jsonrpc"]))
      return false;
    if (root === "commands") return path.length === 2;
    // Plain JavaScript lets a call do without an argument that its types demand.
    const parameter = tried.draft.shape.parameters?.find((each) => each.path.join() === path.join());
    if (parameter && typeof samplesFor(parameter.name)[0] === "string") return false;
    const inList = path.slice(2).some((_, index) => Array.isArray(valueAt(values, path.slice(0, index + 2))));
    return path.length === 1
      ? ["env", "files", "flags", "modules", "command", "task", "migration"].includes(root)
      : !inList;
  };
  const best = await pruned(tried, pathsIn(values).filter(isOptional), trials);
  // Any tool may refer to the sample user's row, but only if the application is told of that user.
  const hasSpareUser = valueAt(values, ["postgres", "sql"]) && !contains(best.draft.values, quoted(ID));
  return hasSpareUser ? pruned(best, [["postgres", "sql"]], trials) : best;
}
