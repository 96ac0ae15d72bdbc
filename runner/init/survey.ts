// Calls each of an agent's tools once, and adds what one needs to do its work: an argument, a key, or the user's approval.
import { ACTS } from "../trial/observation.ts";
import { approvals, withSlowApproval } from "./approval.ts";
import { type Draft, gradeOf, type Tried, withEdit, workOfTools } from "./draft.ts";
import type { Project } from "./project.ts";
import { pruned } from "./prune.ts";
import { missingKeys } from "./repairs.ts";
import { MAX_TOOLS } from "./tools.ts";
import type { Trials } from "./trials.ts";
import { type Edit, pathsIn, valueAt } from "./values.ts";

/** A tool that only reads shows no work either, so an edit is given up once it has been tried in vain for this many. */
const MAX_IN_VAIN = 3;
const MAX_EDITS = 8;

/** Gives the draft back the arguments of `found` that its first tool could do without. */
function withArguments(draft: Draft, found: Draft): Draft {
  const spare = pathsIn(found.values).filter(
    (path) => path.length === 2 && /^call/.test(path[0] ?? "") && valueAt(draft.values, path) === undefined,
  );
  return withEdit(
    draft,
    spare.map((path) => [path, valueAt(found.values, path)]),
  );
}

/** `found` is the draft as the search left it. */
export async function survey(
  start: Tried,
  found: Draft,
  project: Project,
  trials: Trials,
): Promise<{ draft: Draft; runs: Tried[] }> {
  const inVain: string[] = [];
  let quiet: Tried | undefined;
  const helped = async (idle: Tried, tool: string): Promise<Tried> => {
    const draft = withArguments(idle.draft, found);
    const isSame = pathsIn(draft.values).length === pathsIn(idle.draft.values).length;
    let best = isSame ? idle : await trials.run(draft, { tool });
    quiet ??= await trials.run(draft, { tool: false });
    const edits: Edit[] = [missingKeys(best, project), ...approvals(best, quiet), ...(draft.shape.edits?.(best) ?? [])];
    for (const edit of edits.filter(({ length }) => length > 0).slice(0, MAX_EDITS)) {
      const key = JSON.stringify(edit);
      if (workOfTools(best).length > 0 || inVain.filter((each) => each === key).length >= MAX_IN_VAIN) continue;
      const other = await trials.run(withEdit(draft, edit), { tool });
      if (gradeOf(other) > gradeOf(best)) best = other;
      else inVain.push(key);
    }
    const added = pathsIn(best.draft.values).filter((path) => valueAt(idle.draft.values, path) === undefined);
    return gradeOf(best) > gradeOf(idle) ? pruned(best, added, trials, tool) : idle;
  };
  let { draft } = start;
  const runs: Tried[] = [];
  const tools = start.seen.tools.toSorted((one, other) => Number(ACTS.test(other)) - Number(ACTS.test(one)));
  for (const tool of tools.slice(0, MAX_TOOLS)) {
    let tried = await trials.run(draft, { tool });
    if (workOfTools(tried).length === 0) tried = await helped(tried, tool);
    draft = tried.draft;
    runs.push(tried);
  }
  return { draft: await withSlowApproval(draft, runs, trials), runs };
}
