import { gradeOf, linesOf, type Stop, type Tried } from "./draft.ts";
import { SIGNAL } from "./samples.ts";
import type { Trials } from "./trials.ts";
import { contains } from "./values.ts";

const MAX_STOPS = 25;
/** The exit code of a program that SIGINT has ended. */
const KILLED = 130;

/** The first stop that is seen to cut the work short. Failing that, one that is meant to: that it does not is a finding. */
export async function withStop(tried: Tried, trials: Trials): Promise<Stop | undefined> {
  const { draft, seen } = tried;
  if (draft.shape.isStopped || (!draft.shape.stops && contains(draft.values, SIGNAL))) return { draft, isMeant: true };
  const amountOf = ({ seen }: Tried): number => seen.replies + seen.dispatches;
  let meant: Stop | undefined;
  for (const stop of (draft.shape.stops?.(tried) ?? []).slice(0, MAX_STOPS)) {
    const stopped = await trials.run(stop.draft, { cancels: true });
    const isShorter = stopped.seen.cancelled && amountOf(stopped) < amountOf(tried);
    if (!isShorter && (meant || !stop.isMeant)) continue;
    // A wrong argument cuts the work short too.
    const plain = await trials.run(stop.draft);
    if (gradeOf(plain) < gradeOf(tried) || amountOf(plain) < seen.replies + seen.dispatches) continue;
    const usual = new Set(linesOf(plain));
    const kills = stopped.seen.exitCode === KILLED && linesOf(stopped).every((line) => usual.has(line));
    if (isShorter && (stop.isMeant || stopped.seen.failure === undefined)) return { ...stop, kills };
    if (stop.isMeant) meant = { ...stop, isIgnored: true };
  }
  return meant;
}
