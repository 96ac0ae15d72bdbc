import { effortOf } from "./gather.ts";
import { guarded } from "./guard.ts";
import type { Complaint, Property } from "./property.ts";
import { type ErrorKind, type RunError, runErrorOf } from "./run-error.ts";
import type { Scene } from "./scene.ts";
import { Pacer, type PacerOptions } from "./search/budget.ts";
import { provokeDifference, shrinkError } from "./search/errors.ts";
import { Judge } from "./search/judge.ts";
import { type Path, type StepName, startingWith, stepId, stepLabel } from "./step.ts";
import { calling, InputError } from "./support/errors.ts";
import { brief } from "./support/validate.ts";
import { type Member, type Point, type Scheduler, type Session, sessionFor } from "./system.ts";

export interface Story {
  readonly start: Scene;
  /** One for each step taken. */
  readonly scenes: Scene[];
}

export interface Replay extends Story {
  /** For a `sometimes`, `violates` means that the path is a witness. */
  readonly outcome: "violates" | "fixed" | "changed" | "error";
  /** With `error`: what the run ended with. */
  readonly error?: RunError;
  /** With `changed`: the number, from 1, of the step that is no longer possible, its name, and what is possible there. */
  readonly changedAt?: number;
  readonly missing?: StepName;
  readonly enabled?: StepName[];
  /** The steps taken, cut at the violation. */
  readonly path: Path;
  /** With `violates`: what was claimed and what was true. With `error`: what went wrong. With `changed`: why, if a value is gone. */
  readonly explanation: string;
  /** With `violates`, for a built-in property of a system that runs the user's code: what is wrong after the last step. */
  readonly complaints?: readonly Complaint[];
  /** Whether the system runs the user's code. */
  readonly isProgram?: boolean;
  /** The `Step.unlikely` with which the explanation ends, if it does. */
  readonly unlikely?: string | undefined;
  /** Set if the property was narrowed to these subjects. */
  readonly subjects?: readonly string[];
}

interface Played extends Story {
  /** What was possible where one of the steps was not. */
  readonly enabled?: StepName[];
  readonly error?: RunError;
}

const NO_SCENE: Scene = { lane: "", text: "", hops: [], active: [], data: {} };

/** Takes steps by name, as long as `goOn` returns true. */
async function play<V>(
  session: Session<V>,
  names: readonly StepName[],
  judge?: Judge<V>,
  goOn: (point: Point<V>) => boolean = () => true,
): Promise<Played> {
  const scenes: Scene[] = [];
  let enabled: StepName[] | undefined;
  const scheduler: Scheduler<V> = (point) => {
    const name = names[scenes.length];
    scenes.push(point.scene());
    if (!goOn(point) || name === undefined) return undefined;
    const wanted = stepId(name);
    const step = point.steps.find(({ id }) => id === wanted);
    if (step === undefined) enabled = point.steps.map((other) => other.name);
    else judge?.took(step);
    return step;
  };
  const error = await runErrorOf(() => session.run(scheduler, { narrate: true, replays: names })).finally(() =>
    session.close?.(),
  );
  if (error?.details.scene && scenes.length > 0) scenes.push(error.details.scene);
  return { start: scenes[0] ?? NO_SCENE, scenes: scenes.slice(1), enabled, error };
}

/** The story of an error. Its steps are run once more, since the run that had it may not have been narrated. */
async function tellError<V>(session: Session<V>, error: RunError, played?: Played): Promise<Replay> {
  const { steps, explanation } = error.details;
  const { start, scenes } = played ?? (await play(session, steps));
  const story = { start, scenes: scenes.slice(0, steps.length), explanation, isProgram: session.linesAt !== undefined };
  return { outcome: "error", error, path: { steps }, ...story };
}

/** Puts the member's value before its story, as the first step. */
function withValue<V, S extends Story>({ text }: Member<V>, story: S): S {
  const { active, data } = story.start;
  return { ...story, scenes: [{ lane: "input", text: `is ${text}`, hops: [], active, data }, ...story.scenes] };
}

function inFamily<V>(member: Member<V>, played: Replay): Replay {
  const { path, changedAt, error } = played;
  return {
    ...withValue(member, played),
    path: startingWith(member.step, path),
    ...(changedAt && { changedAt: changedAt + 1 }),
    ...(error && { error: error.withSteps([member.step, ...error.details.steps]) }),
  };
}

function requireMember<V>(found: Member<V> | string): Member<V> {
  if (typeof found === "string") throw new InputError(found);
  return found;
}

/** Makes a counterexample of an error: shrinks its schedule, and tells its story. */
export async function errorExample<V>(session: Session<V>, error: RunError, hooks: PacerOptions = {}): Promise<Replay> {
  if (session.family) {
    const [first, ...rest] = error.details.steps;
    const member = requireMember(session.family.find(first));
    return inFamily(member, await errorExample(member.open(), error.withSteps(rest), hooks));
  }
  const steps = await shrinkError(session, error, { effort: effortOf(session), pacer: new Pacer(hooks).overtime() });
  const played = await play(session, steps);
  const again = played.error?.details.signature === error.details.signature ? played.error : undefined;
  return again ? tellError(session, again, played) : tellError(session, error);
}

/**
 * Follows a path by the names of its steps, and says whether it still decides the property. A path that was saved for
 * an `error` is followed to its end, whatever the property says on the way. `earlierSteps` come before it in the story.
 */
export async function replay<V>(
  opened: Session<V>,
  property: Property<V>,
  path: Path & { readonly error?: ErrorKind | undefined },
  hooks: PacerOptions = {},
  earlierSteps = 0,
): Promise<Replay> {
  if (opened.family) {
    const [first, ...steps] = path.steps;
    const member = opened.family.find(first);
    if (typeof member !== "string")
      return inFamily(
        member,
        await replay(member.open(), property, { steps, error: path.error }, hooks, earlierSteps + 1),
      );
    const nothing = { path: { steps: [] }, start: NO_SCENE, scenes: [] };
    return { outcome: "changed", changedAt: 1, missing: first, enabled: [], explanation: member, ...nothing };
  }
  const session = sessionFor(opened, property);
  const judge = new Judge(guarded(property));
  let explanation = "";
  let complaints: Replay["complaints"];
  const played = await play(session, path.steps, judge, (point) => {
    if (path.error === undefined) judge.see(point);
    if (judge.state !== "found") return true;
    explanation = explain(property, point, judge, earlierSteps);
    complaints = session.linesAt && property.complaints?.list(point.view());
    return false;
  });
  const { start, scenes, enabled } = played;
  // With no first scene, the error came in a run that the session made for itself.
  if (played.error) return tellError(session, played.error, start === NO_SCENE ? undefined : played);
  if (path.error === "difference") {
    const options = { effort: effortOf(session), pacer: new Pacer(hooks) };
    const provoke = (): Promise<void> => provokeDifference(session, path.steps, options);
    const error = await runErrorOf(provoke).finally(() => session.close?.());
    if (error) return errorExample(session, error, hooks);
  }
  if (judge.state === "found" && judge.unlikely) explanation = `${explanation} ${judge.unlikely}`.trim();
  const story = { start, scenes, explanation, isProgram: session.linesAt !== undefined };
  if (judge.state === "found")
    return {
      outcome: "violates",
      path: judge.path(),
      ...story,
      unlikely: judge.unlikely,
      ...(complaints && { complaints }),
    };
  const taken = { steps: path.steps.slice(0, scenes.length) };
  if (enabled === undefined || judge.state === "cleared") return { outcome: "fixed", path: taken, ...story };
  const missing = path.steps[scenes.length];
  return { outcome: "changed", changedAt: scenes.length + 1, missing, enabled, path: taken, ...story };
}

/** Runs a named schedule. `views[0]` is the start. A step that is not possible is an error. */
export async function follow<V>(
  session: Session<V>,
  steps: readonly StepName[],
  earlierSteps = 0,
): Promise<Story & { views: V[] }> {
  if (session.family) {
    const member = requireMember(session.family.find(steps[0]));
    const { views, ...story } = await follow(member.open(), steps.slice(1), earlierSteps + 1);
    return { ...withValue(member, story), views: [...views.slice(0, 1), ...views] };
  }
  const views: V[] = [];
  const look = (point: Point<V>): boolean => views.push(point.view()) > 0;
  const { start, scenes, enabled, error } = await play(session, steps, undefined, look);
  if (error) throw error;
  if (enabled === undefined) return { start, scenes, views };
  const possible = enabled.map(stepLabel).join("; ") || "nothing";
  throw new InputError(
    `Step ${earlierSteps + scenes.length + 1}, ${stepLabel(steps[scenes.length] as StepName)}, is not possible there. Possible: ${possible}.`,
  );
}

function explain<V>(
  property: Property<V>,
  point: Point<V>,
  { owedSince, brokenIn }: Judge<V>,
  earlierSteps: number,
): string {
  const { name, kind, description, watches } = property;
  const own = calling(`The explain function of "${name}"`, () => property.explain?.(point.view()));
  if (own) return String(own);
  const claim = description === undefined ? "" : ` The claim: ${description}`;
  if (watches && "step" in watches)
    return `"${name}" should be true of every step, but of the last it is false.${claim}`;
  if (brokenIn) return `The monitor "${name}" does not hold here: its state is ${brief(brokenIn.value)}.${claim}`;
  if (property.trigger && owedSince !== undefined) {
    const when = earlierSteps + owedSince === 0 ? "at the start" : `after step ${earlierSteps + owedSince}`;
    return `The trigger of "${name}" is true ${when}, but from there on its goal never is.${claim}`;
  }
  if (kind === "always") return `"${name}" should be true in every state, but here it is false.${claim}`;
  return kind === "sometimes"
    ? `"${name}" is true here.`
    : `"${name}" should become true, but on this run it never does.${claim}`;
}
