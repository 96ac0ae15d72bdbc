// An agent that asks before it acts does nothing until it is told yes, and the tools behind that question matter most.
import { stripVTControlCharacters } from "node:util";
import { RETURNS } from "../trial/observation.ts";
import { type Draft, gradeOf, OPTIONS, type Tried, withEdit, workOfTools } from "./draft.ts";
import { missesOf } from "./repairs.ts";
import { APPROVAL, FUNCTION, samplesFor } from "./samples.ts";
import type { Trials } from "./trials.ts";
import { codeOf, contains, type Edit, pathsIn, quoted, type Value, valueAt } from "./values.ts";

const AGREES: Value = { [RETURNS]: "true" };
const MAX_CALLBACKS = 3;

const after = (answer: Value): string => `world.pause(${APPROVAL}).then(${codeOf({ [RETURNS]: answer })})`;

/** Edits that give a callback which agrees, or an option that spares the question. `other` is a run that did not call this tool. */
export function approvals(tried: Tried, other: Tried): Edit[] {
  const { values } = tried.draft;
  const silent = pathsIn(values).filter((path) => codeOf(valueAt(values, path)) === codeOf(FUNCTION));
  const named = [...missesOf(tried), ...silent].flatMap((path) => {
    const yes = samplesFor(path.at(-1) ?? "").find((sample) => [sample, valueAt(sample, [RETURNS])].includes("true"));
    return yes ? [[path, yes] as const] : [];
  });
  const usual = new Set(other.seen.misses.map(String));
  const own = missesOf(tried).filter((path) => !usual.has(String(path)));
  return [named, ...own.slice(0, MAX_CALLBACKS).map((path): Edit => [[path, AGREES]])];
}

/**
 * A user takes time to answer, and may stop the agent meanwhile. So a callback which agrees does so after a pause, if the
 * application awaits its answer: some tool of `runs` then works after a late yes, and not after a late no.
 */
export async function withSlowApproval(start: Draft, runs: readonly Tried[], trials: Trials): Promise<Draft> {
  let draft = start;
  const answers = pathsIn(start.values).filter((path) => path.at(-1) === RETURNS && !OPTIONS.includes(path[0] ?? ""));
  for (const path of answers) {
    const yes = valueAt(start.values, path);
    if (!contains(yes, "true") && !contains(yes, '"allow"')) continue;
    for (const run of runs.filter((each) => workOfTools(each).length > 0)) {
      const answering = (answer: Value): Promise<Tried> =>
        trials.run(withEdit(draft, [[path, after(answer)]]), { tool: run.seen.call?.tool });
      if (workOfTools(await answering("false")).length >= workOfTools(run).length) continue;
      const agreed = await answering(yes);
      if (gradeOf(agreed) >= gradeOf(run)) draft = { ...agreed.draft, awaitsApproval: true };
      break;
    }
  }
  return draft;
}

/** For a program that has stopped short in a tool call: the word of its last output that offers a "y", such as "[y/N]". */
export function questionOf({ seen }: Tried): string | undefined {
  if (seen.call === undefined || seen.replies > seen.call.turn + 1) return undefined;
  const words = seen.output.slice(-300).split(/\s/);
  const word = words.findLast((each) => /\by(es)?\b/i.test(stripVTControlCharacters(each)));
  return word && quoted(word);
}
