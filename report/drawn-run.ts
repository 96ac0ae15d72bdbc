import type { Scene } from "../checker/scene.ts";
import type { Path } from "../checker/step.ts";
import type { Example, Source } from "./results.ts";
import type { Chart } from "./statechart.ts";
import { storyOf } from "./story.ts";

interface RunLabels {
  readonly suite: string;
  readonly property: string;
  /** A `witness` shows that a `sometimes` can be true. An `outdated` run is a violation that no longer replays. */
  readonly role: "violation" | "error" | "witness" | "outdated";
  /** The shell command that reproduces the run. */
  readonly command?: string | undefined;
}

/** A counterexample or a witness as an input file has it, before it is replayed. */
export interface RecordedRun extends RunLabels {
  readonly source: Source | undefined;
  readonly example: Example;
  /** Set if it comes from a counterexample file. */
  readonly format?: number | undefined;
}

/** Some lines of the user's source. `first` and `marked` are line numbers. */
export interface Excerpt {
  readonly first: number;
  readonly marked: number;
  readonly lines: readonly string[];
}

/** A counterexample or a witness with everything that a report draws of it, as plain data. */
export interface DrawnRun extends RunLabels, Path {
  readonly lanes: readonly string[];
  readonly start: Scene;
  /** One for each step. */
  readonly scenes: readonly Scene[];
  readonly explanation: string;
  /** What the suite says must be true, which may be nothing. It is known only if the run was replayed. */
  readonly description?: string | undefined;
  /** The statecharts that the scenes refer to, by name. */
  readonly charts?: Readonly<Record<string, Chart>> | undefined;
  /** The source around the scenes' places, by FILE:LINE. */
  readonly excerpts?: Readonly<Record<string, Excerpt>> | undefined;
  /** Why the drawing shows less than it should. */
  readonly warning?: string | undefined;
}

/** Draws a run from its recorded story alone, so with no messages and no states. `why` it was not replayed is a warning. */
export function drawAsRecorded(
  { source: _, format: _format, example, ...labels }: RecordedRun,
  why?: string,
): DrawnRun {
  const { steps, loop, explanation, waiting } = example;
  const blank = { hops: [], active: [], data: {} };
  const scenes = storyOf(example).map((line, index) => ({
    ...line,
    ...blank,
    ...(waiting && index === steps.length - 1 && { waiting }),
  }));
  const order = (lane: string): number => (["agent", "tool", "provider"].indexOf(lane) + 4) % 4;
  const lanes = [...new Set(scenes.map(({ lane }) => lane))].sort((a, b) => order(a) - order(b));
  const warning = why === undefined ? undefined : `Drawn from the recorded steps alone. ${why}`;
  return { ...labels, lanes, steps, loop, start: { lane: "", text: "", ...blank }, scenes, explanation, warning };
}

export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
