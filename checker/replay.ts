import { InputError, messageOf } from "./errors.ts";
import type { Property } from "./property.ts";
import type { Scene } from "./scene.ts";
import { Judge } from "./search/judge.ts";
import { type Path, type StepName, stepId, stepLabel } from "./step.ts";
import type { Point, Scheduler, Session } from "./system.ts";

export interface Story {
  readonly start: Scene;
  /** One for each step taken. */
  readonly scenes: Scene[];
}

export interface Replay extends Story {
  /** For a `sometimes`, `violates` means that the path is a witness. */
  readonly outcome: "violates" | "fixed" | "changed";
  /** With `changed`: the number, from 1, of the step that is no longer possible, and what is possible there. */
  readonly changedAt?: number;
  readonly enabled?: StepName[];
  /** The steps taken, cut at the violation. */
  readonly path: Path;
  /** With `violates`: what was claimed and what was true. */
  readonly explanation: string;
}

/** Takes steps by name, as long as `goOn` returns true. `enabled` is set if one of them was not possible. */
async function play<V>(
  session: Session<V>,
  names: readonly StepName[],
  judge: Judge<V> | undefined,
  goOn: (point: Point<V>) => boolean,
): Promise<Story & { enabled?: StepName[] }> {
  const scenes: Scene[] = [];
  let enabled: StepName[] | undefined;
  const scheduler: Scheduler<V> = (point) => {
    const name = names[scenes.length];
    scenes.push(point.scene());
    if (!goOn(point) || name === undefined) return undefined;
    const wanted = stepId(session.currentName?.(name) ?? name);
    const step = point.steps.find(({ id }) => id === wanted);
    if (step === undefined) enabled = point.steps.map((other) => other.name);
    else judge?.took(step);
    return step;
  };
  try {
    await session.run(scheduler, { narrate: true });
  } finally {
    session.close?.();
  }
  return { start: scenes[0] as Scene, scenes: scenes.slice(1), enabled };
}

/** Follows a path by the names of its steps, and says whether it still decides the property. */
export async function replay<V>(session: Session<V>, property: Property<V>, path: Path): Promise<Replay> {
  const judge = new Judge(property);
  let explanation = "";
  const { start, scenes, enabled } = await play(session, path.steps, judge, (point) => {
    judge.see(point);
    if (judge.state === "found") explanation = explain(property, point);
    return judge.state !== "found";
  });
  const story = { start, scenes, explanation };
  if (judge.state === "found") return { outcome: "violates", path: judge.path(), ...story };
  const taken = { steps: path.steps.slice(0, scenes.length) };
  if (enabled === undefined || judge.state === "cleared") return { outcome: "fixed", path: taken, ...story };
  return { outcome: "changed", changedAt: scenes.length + 1, enabled, path: taken, ...story };
}

/** Runs a named schedule. `views[0]` is the start. A step that is not possible is an error. */
export async function follow<V>(session: Session<V>, steps: readonly StepName[]): Promise<Story & { views: V[] }> {
  const views: V[] = [];
  const { start, scenes, enabled } = await play(session, steps, undefined, (point) => views.push(point.view()) > 0);
  if (enabled === undefined) return { start, scenes, views };
  const possible = enabled.map(stepLabel).join("; ") || "nothing";
  throw new InputError(
    `Step ${scenes.length + 1}, ${stepLabel(steps[scenes.length] as StepName)}, is not possible there. Possible: ${possible}.`,
  );
}

function explain<V>(property: Property<V>, point: Point<V>): string {
  const { name, kind, description } = property;
  try {
    const own = property.explain?.(point.view());
    if (own) return String(own);
  } catch (cause) {
    throw new InputError(`The explain function of "${name}" threw: ${messageOf(cause)}`, { cause });
  }
  const claim = description === undefined ? "" : ` The claim: ${description}`;
  if (kind === "always") return `"${name}" should be true in every state, but here it is false.${claim}`;
  return kind === "sometimes"
    ? `"${name}" is true here.`
    : `"${name}" should become true, but on this run it never does.${claim}`;
}
