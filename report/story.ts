import { stepLabel } from "../checker/step.ts";
import type { Example, StoryLine } from "./results.ts";

/** The story of a run: a line for each step. A step with no recorded line is described by its name. */
export function storyOf({ steps, story }: Pick<Example, "steps" | "story">): StoryLine[] {
  return steps.map(
    (step, index) => story[index] ?? { lane: step.actor, text: stepLabel(step).slice(step.actor.length + 1) },
  );
}

export const numberedLines = (story: readonly StoryLine[]): string[] =>
  story.map(({ lane, text }, index) => `${index + 1}. ${lane} ${text}`);

/** Says how a run that violates an `eventually` goes on for ever. Returns undefined for any other run. */
export function loopSentence({ story, loop }: Pick<Example, "story" | "loop">): string | undefined {
  if (loop === undefined) return undefined;
  if (loop >= story.length) return "Nothing more has to happen, so the run can stay here for ever.";
  return loop === story.length - 1
    ? `Step ${story.length} repeats for ever.`
    : `Steps ${loop + 1} to ${story.length} repeat for ever.`;
}
