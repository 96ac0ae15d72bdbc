// Finds a way to run an application, by trying its modules in sealed runs, and gives the suite for it.
import { dirname } from "node:path";
import { portablePath, realPath } from "../paths.ts";
import { type Draft, gradeOf, isClean, type Shape, TOP_GRADE, type Tried, withEdit, works } from "./draft.ts";
import { finish } from "./finish.ts";
import { nothingWorks, summaryOf, warningsAbout } from "./messages.ts";
import { type Project, projectOf } from "./project.ts";
import { withoutExtras } from "./prune.ts";
import { search } from "./search.ts";
import { mainProgram } from "./shapes/main.ts";
import { specifierOf } from "./shapes/source.ts";
import { type FoundStop, withStop } from "./stop.ts";
import { canBeStopped, suiteFileOf, suiteText } from "./suite-text.ts";
import { Trials, type TrialsOptions } from "./trials.ts";
import { quoted } from "./values.ts";

/** Seconds of work for the search: of the first file, of each later one, and of them all. */
const SECONDS = { first: 45, later: 20, all: 90 };
/** How many candidates that work equally well are tried for a stop. */
const MAX_FINALISTS = 3;

export interface FirstSuite {
  readonly file: string;
  readonly text: string;
  /** What was run, and what it did, as sentences. */
  readonly summary: string;
  /** What may keep a check from a verdict. */
  readonly warnings: readonly string[];
}

interface Finalist {
  /** As the search left it. */
  readonly found: Tried;
  readonly draft: Draft;
  /** An agent that can be stopped is ahead of one that only does more. */
  readonly score: number;
  readonly stop: FoundStop | undefined;
}

const NOTHING: Shape = { label: "the migrations", weight: 0, statements: () => ({ setUp: [], send: [] }) };

/** What every candidate starts from. It has the project's migrations for Postgres, unless they fail. */
async function blankDraft(
  file: string,
  { migrations }: Project,
  trials: Trials,
): Promise<{ draft: Draft; warning?: string }> {
  const draft = { file, shape: NOTHING, values: { model: '"any"' } };
  if (migrations?.engine !== "postgres") return { draft };
  const migrated = withEdit(draft, [[["postgres", "setup"], specifierOf(migrations.glob, dirname(file))]]);
  const withUser = migrations.user && withEdit(migrated, [[["postgres", "sql"], quoted(migrations.user)]]);
  if (withUser && isClean(await trials.run(withUser))) return { draft: withUser };
  const { failure } = (await trials.run(migrated)).seen;
  return failure
    ? { draft, warning: `The database has no tables, since the migrations were left out: ${failure}` }
    : { draft: migrated };
}

async function bestOf(results: readonly Tried[], trials: Trials): Promise<Finalist | undefined> {
  let best: Finalist | undefined;
  for (const result of results.filter(works).slice(0, MAX_FINALISTS)) {
    if (best && (best.score % 4 === 2 || gradeOf(result) < gradeOf(best.found))) break;
    const tried = await withoutExtras(result, trials);
    const stop = await withStop(tried, trials);
    const score = 4 * gradeOf(tried) + (stop ? 2 - Number(stop.kills === true) : 0);
    if (best === undefined || score > best.score)
      best = { found: result, draft: stop?.draft ?? tried.draft, score, stop };
  }
  return best;
}

/** For code that asks no model. It counts only if it has an effect and can be stopped, which a helper seldom has both. */
async function withoutModel(results: readonly Tried[], trials: Trials): Promise<Finalist | undefined> {
  if (results.some(({ seen }) => seen.heard.any)) return undefined;
  const acting = results.filter((each) => isClean(each) && !each.draft.shape.role && each.seen.effects.length > 0);
  const asTools = acting
    .filter(({ draft }) => draft.shape !== mainProgram)
    .map(
      ({ draft, seen }): Tried => ({
        draft: { ...draft, shape: { ...draft.shape, role: "tools", isOneShot: true } },
        seen,
      }),
    );
  const best = await bestOf(asTools, trials);
  return best && canBeStopped(best.draft) ? best : undefined;
}

/** How many more files are worth trying: none after an agent that does everything, and few after one that works. */
function filesAfter(best: Finalist | undefined): number {
  if (best === undefined) return Number.POSITIVE_INFINITY;
  return best.score === 4 * TOP_GRADE + 2 ? 0 : best.found.seen.heard.first && best.score % 4 === 2 ? 1 : 3;
}

/** Tries the files in their order, until one does all that an agent does. `isChosen` says that the user has named the file. */
export async function firstSuite(
  files: readonly string[],
  isChosen: boolean,
  options: TrialsOptions = {},
): Promise<FirstSuite> {
  const trials = new Trials(options);
  const byFile = new Map<string, Tried[]>();

  let best: (Finalist & { readonly project: Project }) | undefined;
  let withoutMigrations: string | undefined;
  let filesLeft = files.length;
  try {
    for (const file of files) {
      const deadline = Math.min(SECONDS.all, trials.seconds + (byFile.size > 0 ? SECONDS.later : SECONDS.first));
      const project = projectOf(realPath(file));
      const { draft, warning } = await blankDraft(realPath(file), project, trials);
      const results = await search(draft, project, trials, deadline);
      withoutMigrations ??= warning;
      byFile.set(file, results);
      const found = (await bestOf(results, trials)) ?? (isChosen ? await withoutModel(results, trials) : undefined);
      if (found && (best === undefined || found.score > best.score)) best = { ...found, project };
      filesLeft = Math.min(filesLeft - 1, filesAfter(best));
      if (filesLeft === 0 || trials.seconds > SECONDS.all) break;
    }
    if (best === undefined) throw nothingWorks(byFile, isChosen);
    const { file } = best.draft;
    const others = [...byFile.values()].flat().filter(({ draft }) => draft.file === file);
    const finished = await finish(best.found.draft, best.draft, others, best.project, trials);
    const warnings = warningsAbout(finished, best.stop, others);
    return {
      file: portablePath(suiteFileOf(file)),
      text: suiteText(finished.draft, finished),
      summary: summaryOf(finished),
      warnings: withoutMigrations ? [withoutMigrations, ...warnings] : warnings,
    };
  } finally {
    await trials.close();
  }
}
