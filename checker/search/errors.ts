// Searching for a `RunError`, and past one. The other searches do the work, on a session that treats the error differently.
import type { Property } from "../property.ts";
import { type RunError, runErrorOf } from "../run-error.ts";
import { type Step, type StepName, stepId } from "../step.ts";
import type { Point, Session } from "../system.ts";
import { sample } from "./random.ts";
import { type ShortenOptions, shorten } from "./shorten.ts";
import { shrink } from "./shrink.ts";

export const noError: Property<unknown> = { name: "no error", kind: "always", predicate: () => true };

/** Stands for the state that a run never came to, because of its error. */
const failed: Pick<Point<never>, "steps" | "test"> = { steps: [], test: () => false };

async function take<V>(session: Session<V>, names: readonly StepName[]): Promise<void> {
  const ids = names.map(stepId).values();
  await session.run(({ steps }) => {
    const wanted = ids.next().value;
    return steps.find(({ id }) => id === wanted);
  });
}

/** The same system, where a run that has this error goes on to a point at which every invariant is false. */
function failingWith<V>(session: Session<V>, { details }: RunError): Session<V> {
  return {
    caveats: () => session.caveats(),
    display: session.display,
    async run(scheduler) {
      const taken: Step[] = [];
      const error = await runErrorOf(async () => {
        await session.run((point) => {
          const step = scheduler(point);
          if (step) taken.push(step);
          return step;
        });
        // The first run of a schedule has nothing to differ from.
        if (details.kind === "difference") await take(session, taken.map(nameOf));
      });
      if (error?.details.signature === details.signature) scheduler(failed as Point<V>);
    },
  };
}

/** The same system for sampling, where a run that throws just ends. Undefined if even its undisturbed run throws. */
export async function pastErrors<V>(session: Session<V>): Promise<Session<V> | undefined> {
  const undisturbed = (): unknown => session.run(({ steps: [first] }) => (first?.fair ? first : undefined));
  if (session.prove === undefined || (await runErrorOf(undisturbed))) return undefined;
  return {
    ...session,
    prove: async () => undefined,
    async run(scheduler, options) {
      const error = await runErrorOf(() => session.run(scheduler, options));
      if (error?.details.kind === "difference") throw error;
    },
  };
}

const nameOf = ({ name }: Step): StepName => name;

/** The simplest steps found that lead to the same error. If it does not come again, these are its own steps. */
export async function shrinkError<V>(
  session: Session<V>,
  error: RunError,
  options: ShortenOptions,
): Promise<readonly StepName[]> {
  const failing = failingWith(session, error);
  const { kind, steps } = error.details;
  // `shorten` follows earlier runs, which a system that differs between runs does not allow.
  const search =
    kind === "throw"
      ? shorten(failing, noError, { steps }, options)
      : shrink(failing, noError, { steps }, options.pacer);
  // Whatever else goes wrong on the way, the error at hand is the one to report.
  return (await search.catch(() => undefined))?.path.steps ?? steps;
}

/**
 * Runs the steps again, and throws if two runs differ. What makes them differ may be left behind by a run that goes
 * another way, so random runs come in between.
 */
export async function provokeDifference<V>(
  session: Session<V>,
  steps: readonly StepName[],
  { effort, pacer }: ShortenOptions,
): Promise<void> {
  await take(session, steps);
  await sample(session, noError, { seed: 0, runs: effort.runs, maxSteps: effort.maxSteps, pacer });
  await take(session, steps);
}
