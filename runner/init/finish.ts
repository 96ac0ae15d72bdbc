import { type Draft, gradeOf, isClean, type Tried, withEdit, works } from "./draft.ts";
import { withNextMessage } from "./next-message.ts";
import type { Project } from "./project.ts";
import { withRecords } from "./records.ts";
import { scripts } from "./repairs.ts";
import type { Findings } from "./suite-text.ts";
import { survey } from "./survey.ts";
import { isSound, scriptFor, withOtherTools } from "./tools.ts";
import type { Trials } from "./trials.ts";
import { entriesOf, valueAt } from "./values.ts";

/** The default of the option `maxSteps`. */
const USUAL_STEPS = 200;

/** A run with the warm-up of a real check. A variable may have seemed spare only because a package had read it already. */
async function confirmed(draft: Draft, found: Draft, trials: Trials): Promise<Tried> {
  const spare = entriesOf(found.values.env).filter(([name]) => !valueAt(draft.values, ["env", name]));
  if (spare.length > 0) await trials.restart();
  const tried = await trials.run(draft, { packages: "as needed" });
  if (works(tried) || spare.length === 0) return tried;
  await trials.restart();
  return trials.run(
    withEdit(
      draft,
      spare.map(([name, value]) => [["env", name], value]),
    ),
    { packages: "as needed" },
  );
}

export interface Finished extends Findings {
  readonly draft: Draft;
  /** What ended its last run, which had the warm-up of a real check. */
  readonly problem: string | undefined;
}

/** `found` is the draft as the search left it, and `start` the same with its stop and without its extras. */
export async function finish(
  found: Draft,
  start: Draft,
  others: readonly Tried[],
  project: Project,
  trials: Trials,
): Promise<Finished> {
  let first = await trials.run(start);
  for (const edit of scripts(first)) {
    const started = await trials.run(withEdit(first.draft, edit));
    if (gradeOf(started) >= gradeOf(first)) first = started;
  }
  const surveyed = await survey(first, found, project, trials);
  const withTools = surveyed.runs.map(({ seen }) => seen);
  let draft =
    start.shape.role === "tools"
      ? await withOtherTools(first, others, trials)
      : await withRecords(surveyed.draft, withTools, trials);
  const [inSetUp, atOnce] = [await trials.run(draft), await trials.run({ ...draft, loadsAtOnce: true })];
  const needsSetUp =
    !works(atOnce) || atOnce.seen.steps > inSetUp.seen.steps || atOnce.seen.dispatches !== inSetUp.seen.dispatches;
  draft = await withNextMessage(needsSetUp ? inSetUp : atOnce, trials);
  draft = withEdit(draft, scriptFor(surveyed.runs));
  let last = await confirmed(draft, found, trials);
  if (!isClean(last) && draft.goesOn)
    last = await trials.run({ ...last.draft, goesOn: false }, { packages: "as needed" });
  // A run of the search can have several calls and retries.
  const steps = Math.ceil((4 * last.seen.steps) / 100) * 100;
  const runs = [last.seen, ...withTools];
  return {
    draft: steps > USUAL_STEPS ? withEdit(last.draft, [[["maxSteps"], String(Math.min(steps, 5000))]]) : last.draft,
    runs,
    leftOut: Array.isArray(draft.values.model)
      ? surveyed.runs.filter((run) => !isSound(run)).map(({ seen }) => seen)
      : [],
    problem: last.seen.failure ?? last.seen.doubt,
  };
}
