import type { AnyStateMachine } from "xstate";
import type { Scene } from "../checker/scene.ts";
import { type StepName, stepLabel } from "../checker/step.ts";
import type { Example, StoryLine } from "./results.ts";

/** A counterexample or a witness with everything that a report draws of it. */
export interface Exhibit {
  readonly suite: string;
  readonly property: string;
  /** `witness`: the run shows that a `sometimes` can be true. `history`: a violation that no longer replays. */
  readonly role: "violation" | "witness" | "history";
  readonly lanes: readonly string[];
  readonly steps: readonly StepName[];
  /** As in `Path`. */
  readonly loop?: number | undefined;
  readonly start: Scene;
  /** One for each step. */
  readonly scenes: readonly Scene[];
  readonly explanation: string;
  readonly command?: string | undefined;
  readonly machines?: Readonly<Record<string, AnyStateMachine>> | undefined;
  /** Why the drawing shows less than it should. */
  readonly warning?: string | undefined;
}

/** A line for each step: its recorded words, or else its name. */
export function storyOf({ steps, story }: Pick<Example, "steps" | "story">): StoryLine[] {
  return steps.map(
    (step, index) => story[index] ?? { lane: step.actor, text: stepLabel(step).slice(step.actor.length + 1) },
  );
}

export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
