// Runs that are set aside and compared, to find out whether a program depends on the runs before it.
import { type Step, stepLabel } from "../../checker/step.ts";
import type { Scheduler } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import { origin } from "../../sandbox/call-sites.ts";
import { tracePlaces } from "../../sandbox/own-code.ts";
import type { Program } from "./execution.ts";
import { type Choice, mayBeLibrarys, type Plan } from "./plans.ts";
import { runProgram } from "./run.ts";

export interface Outcome {
  readonly program: Program;
  readonly points: readonly Choice[];
  readonly ended: boolean;
  /** What a property could see at the end. */
  readonly summary: string;
  /** Where the user's own code made a promise or a UUID, or read a clock. */
  readonly places: ReadonlySet<string>;
  readonly failure?: { readonly error: unknown };
}

export function summarise({ ledger, marks }: View): string {
  const calls = ledger.calls.map(
    ({ id, dispatches, effects, status }) => `${id}: dispatches ${dispatches}, effects ${effects}, status ${status}`,
  );
  return [...calls, ...marks, ledger.ended ? "the end" : "no end"].join("; ");
}

/** Makes one run, to its end or for `length` steps. `traced` fills `places`, which is slow. */
export async function outcomeOf(
  program: Program,
  plan: Plan,
  { traced = false, length = Infinity } = {},
): Promise<Outcome> {
  const pick = plan();
  const points: Choice[] = [];
  let last = { ended: false, summary: "" };
  const scheduler: Scheduler<View> = (point) => {
    const offered = point.steps;
    const next = pick(offered) ?? (offered[0]?.fair === undefined ? undefined : offered[0]);
    const step = points.length < length ? next : undefined;
    if (step) points.push({ step, offered });
    else last = { ended: point.view().ledger.ended, summary: summarise(point.view()) };
    return step;
  };
  const run = (): Promise<Outcome["failure"]> =>
    runProgram({ program, scheduler, picked: [] }).then(
      () => undefined,
      (error) => ({ error }),
    );
  const [failure, places] = traced ? await tracePlaces(run) : [await run(), new Set<string>()];
  return { program, points, places, failure, ...last };
}

export const isUncontrolled = ({ program }: Outcome): boolean => program.realIo.uncontrolled !== undefined;
export const isClean = (outcome: Outcome): boolean => !outcome.failure && !isUncontrolled(outcome);

/** How the ends of two runs differ, as a clause. A run with real I/O has no end that could be relied on. */
export function endsDiffer(first: Outcome, second: Outcome): string | undefined {
  const [one, other] = [first, second].map(({ failure, summary }) => (failure ? "an error" : `[${summary}]`));
  if (one === other || isUncontrolled(second) || (isUncontrolled(first) && !first.ended)) return undefined;
  return `its first run came to ${one?.slice(0, 300)}, and the next to ${other?.slice(0, 300)}`;
}

const stepsOf = ({ points }: Outcome): Step[] => points.flatMap(({ step }) => (mayBeLibrarys(step) ? [] : step));

/** Something that the first run did and the second did not, in words that follow "The program". */
export function onlyIn(first: Outcome, second: Outcome): string | undefined {
  const taken = new Set(stepsOf(second).map(({ id }) => id));
  const step = stepsOf(first).find(({ id }) => !taken.has(id));
  if (step) return `took the step "${stepLabel(step.name)}"`;
  const place = second.ended && [...first.places].find((one) => !second.places.has(one));
  return place ? `ran the code${origin(`    at ${place}`)}` : undefined;
}
