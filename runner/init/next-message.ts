import { type Draft, gradeOf, slotAt, type Tried, withEdit, works } from "./draft.ts";
import { missesOf } from "./repairs.ts";
import { ID, samplesFor } from "./samples.ts";
import type { Trials } from "./trials.ts";
import { pathsIn, quoted, valueAt } from "./values.ts";

/** The ways in which the second message may come to continue the first: as it is, under one ID, or in the caller's list. */
function conversations(tried: Tried): Draft[] {
  const { draft } = tried;
  const missing = [...(draft.shape.parameters ?? []), ...missesOf(tried).map(slotAt)].filter(
    ({ path }) => valueAt(draft.values, path) === undefined,
  );
  const ids = missing.filter(({ name }) => samplesFor(name)[0] === quoted(ID));
  const lists = pathsIn(draft.values).filter(
    (path) => path.length > 1 && /^call/.test(path[0] ?? "") && Array.isArray(valueAt(draft.values, path)),
  );
  const histories = missing.filter(({ name }) => /history|messages/i.test(name)).map(({ path }) => path);
  return [
    draft,
    ...ids.map(({ path }) => withEdit(draft, [[path, quoted(ID)]])),
    ...lists.map((history) => ({ ...draft, history })),
    ...histories.map((history) => ({ ...withEdit(draft, [[history, []]]), history })),
  ];
}

/** Adds a second message, if that reaches the model, and the application ever sends a reply back to it. */
export async function withNextMessage(tried: Tried, trials: Trials): Promise<Draft> {
  if (tried.draft.shape.isOneShot || !tried.seen.heard.first) return tried.draft;
  let best: Tried | undefined;
  for (const draft of conversations(tried).slice(0, 6)) {
    const both = await trials.run({ ...draft, goesOn: true });
    if (!works(both) || !both.seen.heard.next || gradeOf(both) < gradeOf(tried)) continue;
    if (best === undefined || both.seen.heard.both) best = both;
    if (both.seen.heard.both) break;
  }
  const sendsHistory = best?.seen.heard.both || tried.seen.replies > 1;
  return (best && sendsHistory ? best : tried).draft;
}
