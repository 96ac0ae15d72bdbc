import { follow } from "../checker/replay.ts";
import type { StepName } from "../checker/step.ts";
import type { View } from "../models/view.ts";
import type { System } from "../properties/suite.ts";

/** One step of a schedule that was played. */
export interface Played {
  /** Who acted. */
  readonly lane: string;
  /** What happened, in plain words. */
  readonly text: string;
  /** The state after the step, as predicates see it. */
  readonly view: View;
}

/** Runs one schedule, given by the names of its steps. A step that is not possible is an error that lists those that are. */
export async function play(system: System, steps: readonly StepName[]): Promise<Played[]> {
  const { scenes, views } = await follow(system.open(), steps);
  return scenes.map(({ lane, text }, index) => ({ lane, text, view: views[index + 1] as View }));
}
