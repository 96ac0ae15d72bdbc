import fc from "fast-check";
import seedrandom from "seedrandom";
import type { Property } from "../property.ts";
import type { Path, Step } from "../step.ts";
import { TooLargeError } from "../support/errors.ts";
import type { Session } from "../system.ts";
import type { Budget, Pacer } from "./budget.ts";
import { type Chooser, judgedRun } from "./judge.ts";
import { LandmarkPlanner, type Plan, type Planner } from "./planner.ts";

/** The runs that fast-check may spend on shrinking choices. Deleting named steps, which follows, gains more. */
const SHRINK_RUNS = 60;
/** A planner that is behind gets up to this many times the default number of runs. */
const MORE_RUNS = 4;

/** A new schedule is a source of random choices. Running it writes them down, so that they can shrink. */
interface Schedule {
  readonly random?: fc.Random;
  choices: number[];
}

const choiceLists = fc.array(fc.nat(), { maxLength: 2 ** 30 });

/** fast-check cannot shrink the orders of `fc.scheduler()`, but it can shrink a list of choices among enabled steps. */
class Schedules extends fc.Arbitrary<Schedule> {
  generate(random: fc.Random): fc.Value<Schedule> {
    return new fc.Value({ random, choices: [] }, undefined);
  }

  canShrinkWithoutContext(_value: unknown): _value is Schedule {
    return false;
  }

  shrink({ choices }: Schedule): fc.Stream<fc.Value<Schedule>> {
    // fast-check goes through every candidate, also when no more are run, and a long schedule has thousands.
    const candidates = choiceLists.shrink(choices, undefined).take(SHRINK_RUNS);
    return candidates.map(({ value }) => new fc.Value({ choices: value }, undefined));
  }
}

/** fast-check's seed. It depends on nothing but these names, so a result does not depend on order, workers or shards. */
export function numericSeed(seed: string, suite: string, property: string): number {
  return seedrandom(JSON.stringify([seed, suite, property])).int32();
}

export interface SampleOptions {
  readonly seed: number;
  readonly runs: number;
  /** Set if `runs` is only the default. See `Planner.isBehind`. */
  readonly mayGoOn?: boolean;
  readonly maxSteps: number;
  readonly pacer: Pacer;
  /** Ends the sampling of a space whose tables grow too large. */
  readonly budget?: Budget;
  /** Replaces the default mix of strategies, for comparisons. */
  readonly planner?: Planner;
}

export interface Sample {
  readonly runs: number;
  /** Points visited, over all runs. */
  readonly states: number;
  readonly path?: Path;
  /** Why fewer runs were made than asked for. */
  readonly cut?: string;
  /** Whether the trigger of a `leadsTo` was ever true. */
  readonly triggered?: boolean;
}

/** Lets fast-check generate interleavings until one decides the property, and shrink that one. */
export async function sample<V>(session: Session<V>, property: Property<V>, options: SampleOptions): Promise<Sample> {
  const { pacer, budget, maxSteps } = options;
  const planner: Planner = options.planner ?? session.planner?.() ?? new LandmarkPlanner();
  const result: { -readonly [K in keyof Sample]: Sample[K] } = { runs: 0, states: 0 };
  let shrinks = 0;
  let shrinking: Pacer | undefined;
  let failure: { readonly error: unknown } | undefined;

  const runOnce = async (schedule: Schedule, random: fc.Random): Promise<void> => {
    const choose = bounded(planner.plan(random), maxSteps, property.monitor !== undefined);
    const recording: Chooser = (point, taken, needsIdle) => {
      const step = choose(point, taken, needsIdle);
      if (step !== undefined) schedule.choices.push(point.steps.indexOf(step));
      return step;
    };
    const judge = await judgedRun(session, property, recording, { fromMemory: "mostly" });
    result.runs++;
    result.states += judge.taken.length + 1;
    if (judge.triggered) result.triggered = true;
    planner.learn?.(judge.taken);
    if (judge.state === "found") result.path = judge.path();
    else result.cut = pacer.stopped ?? budget?.exceeded(0);
  };

  /** Whether these choices also decide the property, in no more steps. */
  const stillFinds = async ({ choices }: Schedule): Promise<boolean> => {
    shrinking ??= pacer.overtime();
    if (shrinking.stopped) return false;
    shrinks++;
    const choose: Chooser = ({ steps }, taken) => steps[(choices[taken] ?? Number.NaN) % steps.length];
    if ((await judgedRun(session, property, choose, { fromMemory: "always" })).state !== "found") return false;
    const judge = await judgedRun(session, property, choose);
    if (judge.state === "found") result.path = judge.path();
    return judge.state === "found";
  };

  const hasEnough = (): boolean => result.path === undefined && result.runs >= options.runs && !planner.isBehind;
  const over = (): boolean =>
    failure !== undefined || result.cut !== undefined || shrinks >= SHRINK_RUNS || hasEnough();
  // Returning false is the only way to end fast-check's loop early. An error is held back, or it would count as a failure.
  const passes = async (schedule: Schedule): Promise<boolean> => {
    try {
      if (pacer.due) {
        const left = result.path ? undefined : Math.max(0, options.runs - result.runs);
        await pacer.pause({ search: "random", property: property.name, count: result.runs, left, unit: "runs" });
        if (result.path === undefined) result.cut ??= budget?.lowOnMemory(0);
      }
      if (over()) return schedule.random === undefined;
      if (schedule.random === undefined) return !(await stillFinds(schedule));
      await runOnce(schedule, schedule.random);
    } catch (error) {
      if (error instanceof TooLargeError) result.cut = error.message;
      else failure = { error };
    }
    return result.path === undefined && !over();
  };
  // Every setting that matters is given, so that a user's fc.configureGlobal() cannot cut the search short.
  const parameters = { ...UNCONFIGURED, seed: options.seed, numRuns: options.runs * (options.mayGoOn ? MORE_RUNS : 1) };
  await fc.check(fc.asyncProperty(new Schedules(), passes), parameters);
  if (failure) throw failure.error;
  return result;
}

export const UNCONFIGURED = {
  randomType: undefined,
  path: "",
  examples: [],
  endOnFailure: false,
  skipEqualValues: false,
  ignoreEqualValues: false,
  timeout: undefined,
  interruptAfterTimeLimit: undefined,
  skipAllAfterTimeLimit: undefined,
};

/**
 * Ends the run at `maxSteps`. It hides from `pick` the idle steps that the judge does not need and, unless `repeats`
 * count, a step that has just been repeated to no effect.
 */
function bounded(pick: Plan, maxSteps: number, repeats: boolean): Chooser {
  let last: Step | undefined;
  /** The state in which `last` was taken, if it was a repeat. Keys cost too much to ask for at every step. */
  let repeatedIn: string | undefined;
  return (point, taken, idle) => {
    const noOp = repeatedIn !== undefined && repeatedIn === point.key?.() ? last?.id : undefined;
    const useful = (step: Step): boolean => (idle || !step.idle) && step.id !== noOp;
    const steps = point.steps.every(useful) ? point.steps : point.steps.filter(useful);
    if (steps.length === 0 || taken >= maxSteps) return undefined;
    const step = pick(steps, taken, point);
    repeatedIn = !repeats && step?.id === last?.id ? point.key?.() : undefined;
    last = step;
    return step;
  };
}
