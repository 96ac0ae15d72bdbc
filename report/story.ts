import { withPlace } from "../checker/scene.ts";
import { stepLabel } from "../checker/step.ts";
import { groupBy } from "../checker/support/group.ts";
import type { Example, StoryLine } from "./results.ts";
import { printable } from "./terminal.ts";

/** The story of a run: a line for each step. A step with no recorded line is described by its name. */
export function storyOf({ steps, story }: Pick<Example, "steps" | "story">): StoryLine[] {
  return steps.map(
    (step, index) => story[index] ?? { lane: step.actor, text: stepLabel(step).slice(step.actor.length + 1) },
  );
}

/** What happened in a step, and at which lines. */
export const placedText = ({ text, places = [] }: StoryLine): string =>
  places.reduce((told, place) => withPlace({ text: told, place }), text);

export const numberedLines = (story: readonly StoryLine[]): string[] =>
  story.map((line, index) => `${index + 1}. ${line.lane} ${placedText(line)}`);

/** A longer list of waits is cut short. */
export const MAX_WAITS = 8;

/** What a run is waiting for, in words. Equal waits are listed once. */
export function waitingList({ waiting = [] }: Pick<Example, "waiting">): string[] {
  const all = [...groupBy(waiting, withPlace)].map(([text, { length }]) =>
    length > 1 ? `${text}, ${length} times` : text,
  );
  return all.length > MAX_WAITS ? [...all.slice(0, MAX_WAITS), `${all.length - MAX_WAITS} more`] : all;
}

/** Says what a run was still waiting for after its last step, if anything. */
export function waitingSentence(example: Pick<Example, "waiting">): string | undefined {
  const listed = waitingList(example);
  return listed.length === 0 ? undefined : `Still waiting for: ${listed.join("; ")}.`;
}

/** The option of a suite that would pass over this counterexample, as code. */
export function allowLine(property: string, { allow }: Pick<Example, "allow">): string | undefined {
  const patterns = allow?.map((pattern) => JSON.stringify(pattern)).join(", ");
  return patterns && printable(`allow: { ${JSON.stringify(property)}: [${patterns}] }`);
}

/** Says how a run that violates an `eventually` goes on for ever. Returns undefined for any other run. */
export function loopSentence({
  story,
  loop,
}: {
  readonly story: readonly unknown[];
  readonly loop?: number | undefined;
}): string | undefined {
  if (loop === undefined) return undefined;
  if (loop >= story.length) return "Nothing more has to happen, so the run can stay here for ever.";
  return loop === story.length - 1
    ? `Step ${story.length} repeats for ever.`
    : `Steps ${loop + 1} to ${story.length} repeat for ever.`;
}
