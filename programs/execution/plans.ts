// The schedules of the runs that are compared with each other.

import type { Step } from "../../checker/step.ts";
import { groupBy } from "../../checker/support/group.ts";
import { ON_DISK } from "../seam.ts";

/** Gives the picks of one run. Where it picks nothing, the run takes its natural step, which is the first. */
export type Plan = () => (steps: readonly Step[]) => Step | undefined;

/** A step that was taken, with those that were on offer. */
export interface Choice {
  readonly step: Step;
  readonly offered: readonly Step[];
}

/** At how many points of the natural run each kind of step is tried before the search. For any other it is one. */
export const TRIED_POINTS: Readonly<Record<string, number>> = { cancel: 3, crash: 20 };
const [MIN_TRIED, MAX_TRIED] = [4, 40];
/** What the tried runs may cost together, in microtasks. A step costs about as much as `STEP_COST` of those. */
const [BUDGET, STEP_COST] = [60_000, 50];

/** How many departures to try from a natural run of this size. The search goes on comparing those that a long run leaves out. */
export const affordable = (steps: number, microtasks: number): number =>
  Math.max(MIN_TRIED, Math.floor(BUDGET / (1 + steps * STEP_COST + microtasks)));

export const isTimer = ({ name }: Step): boolean => name.action === "timer" || name.action === "immediate";
/** A library may start a timer or read a file in its first run only. */
export const mayBeLibrarys = (step: Step): boolean => step.kind === ON_DISK || isTimer(step);

export const natural: Plan = () => () => undefined;

/** Takes the steps in their order. It passes over one that is not on offer only if that may have been a library's. */
export function following(schedule: readonly Step[]): Plan {
  return () => {
    let next = 0;
    return (steps) => {
      for (const [skipped, wanted] of schedule.slice(next).entries()) {
        const step = steps.find(({ id }) => id === wanted.id);
        if (step) next += skipped + 1;
        if (step || !mayBeLibrarys(wanted)) return step;
      }
      return undefined;
    };
  };
}

/** The cancel, the faults and the choices among the steps on offer. An early timeout is a fault, although it is fair. */
const departuresAmong = (steps: readonly Step[]): Step[] =>
  steps
    .slice(1)
    .filter(({ fair, name }) => !fair || name.action === "timeout" || name.action === "choose")
    .filter(({ idle, onDemand, beyondBounds, name }) => !idle && !onDemand && !beyondBounds && !name.interrupted);

/** Plans that each leave the natural run at one point. */
export function departuresFrom(points: readonly Choice[]): Plan[] {
  const all = points.flatMap(({ offered }, depth) => departuresAmong(offered).map((step) => ({ step, depth })));
  const chosen = [...groupBy(all, ({ step }) => step.id).values()].flatMap((same) => {
    const gap = Math.ceil(same.length / (TRIED_POINTS[same[0]?.step.name.action ?? ""] ?? 1));
    return same.filter((_, index) => index % gap === gap >> 1);
  });
  const before = (depth: number): Step[] => points.slice(0, depth).map(({ step }) => step);
  return chosen.slice(0, MAX_TRIED).map(({ step, depth }) => following([...before(depth), step]));
}
