import { gradeOf, linesOf, type Stop, type Tried } from "./draft.ts";
import { SIGNAL } from "./samples.ts";
import type { Trials } from "./trials.ts";
import { contains } from "./values.ts";

const MAX_STOPS = 25;
/** The exit code of a program that SIGINT has ended. */
const KILLED = 130;

export interface FoundStop extends Stop {
  /** Whether it only kills the application, so that none of its code for a stop is checked. */
  readonly kills?: boolean;
  /** Whether the work went on after it. */
  readonly isIgnored?: boolean;
  /** The labels of the other stops after which it did. */
  readonly passedOver?: readonly string[];
}

/**
 * The first stop that is seen to cut the work short, other than by killing it if there is a choice.
 * Failing that, one that is meant to: that it does not is a finding.
 * So is a route that accepts the stop, and neither ends the work nor does any of its own. It goes ahead of hanging up.
 */
export async function withStop(tried: Tried, trials: Trials): Promise<FoundStop | undefined> {
  const { draft } = tried;
  if (draft.shape.isStopped || (!draft.shape.stops && contains(draft.values, SIGNAL))) return { draft, isMeant: true };
  const amountOf = ({ seen }: Tried): number => seen.replies + seen.dispatches;
  const stops = (draft.shape.stops?.(tried) ?? []).slice(0, MAX_STOPS);
  const idle: Stop[] = [];
  let working: FoundStop | undefined;
  let accepted: Stop | undefined;
  let meant: Stop | undefined;
  for (const stop of stops) {
    const isSettled = working !== undefined && !working.kills;
    if (isSettled && stop.label === undefined) continue;
    const stopped = await trials.run(stop.draft, { cancels: true });
    const isShorter = stopped.seen.cancelled && amountOf(stopped) < amountOf(tried);
    if (!isShorter) idle.push(stop);
    if (stopped.seen.acceptedStop && amountOf(stopped) === amountOf(tried)) accepted ??= stop;
    if (isSettled || (!isShorter && (meant || !stop.isMeant))) continue;
    // A wrong argument cuts the work short too.
    const plain = await trials.run(stop.draft);
    if (gradeOf(plain) < gradeOf(tried) || amountOf(plain) < amountOf(tried)) continue;
    const usual = new Set(linesOf(plain));
    const kills = stopped.seen.exitCode === KILLED && linesOf(stopped).every((line) => usual.has(line));
    if (kills && working) continue;
    if (isShorter && (stop.isMeant || stop.label || stopped.seen.failure === undefined)) working = { ...stop, kills };
    else if (stop.isMeant) meant = stop;
  }
  const chosen = working?.label ? working : (accepted ?? working ?? meant);
  const passedOver = idle.flatMap((stop) => (stop.label !== chosen?.label && stop.label) || []);
  return chosen && { ...chosen, isIgnored: chosen !== working, passedOver };
}
