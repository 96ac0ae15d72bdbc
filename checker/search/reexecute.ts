import { rerun } from "../nondeterminism.ts";
import type { Property } from "../property.ts";
import type { Path, Step } from "../step.ts";
import type { Session } from "../system.ts";
import { count, INTERRUPTED, type Pacer } from "./budget.ts";
import { Judge } from "./judge.ts";
import type { Proof } from "./proof.ts";

/** A point of the schedule tree. */
interface Fork {
  /** How the run came here: the point before, and the step taken there. */
  readonly via: { readonly fork: Fork; readonly id: string } | undefined;
  /** How many steps are enabled, how many of those this search has to try, and how many it has tried. */
  readonly enabled: number;
  readonly width: number;
  tried: number;
}

/**
 * Exhaustive search for a system whose states cannot be stored: executes every schedule once. The shallowest untried
 * choice goes first, so a search that is cut short has covered every run up to some depth.
 */
export async function reexecute<V>(
  session: Session<V>,
  properties: readonly Property<V>[],
  options: { readonly schedules: number; readonly maxSteps: number; readonly pacer: Pacer },
): Promise<Proof[]> {
  const { pacer, maxSteps } = options;
  const withIdle = properties.some(({ kind }) => kind === "eventually");
  const found = new Map<Property<V>, Path>();
  /** By depth: the forks with steps still to try. */
  const frontier: Fork[][] = [];
  let schedules = 0;
  let states = 0;
  let overran = false;

  const execute = async (start: Fork | undefined): Promise<void> => {
    const prefix = ancestry(start);
    const judges = properties
      .filter((property) => !found.has(property))
      .map((property) => ({ property, judge: new Judge(property) }));
    let via: Fork["via"];
    const advance = (fork: Fork, step: Step | undefined): Step | undefined => {
      if (step === undefined) return undefined;
      via = { fork, id: step.id };
      for (const { judge } of judges) judge.took(step);
      return step;
    };
    await rerun(session, prefix, (point, depth) => {
      const steps = withIdle ? point.steps : point.steps.filter(({ idle }) => !idle);
      const open = judges.filter(({ judge }) => judge.see(point)).length > 0;
      const known = prefix[depth];
      if (known !== undefined) {
        const step = known === start ? steps[known.tried++] : steps.find(({ id }) => id === prefix[depth + 1]?.via?.id);
        return advance(known, step);
      }
      states++;
      overran ||= open && steps.length > 0 && depth >= maxSteps;
      if (!open || depth >= maxSteps) return undefined;
      const fork: Fork = { via, enabled: point.steps.length, width: steps.length, tried: 1 };
      while (frontier.length <= depth) frontier.push([]);
      if (steps.length > 1) frontier[depth]?.push(fork);
      return advance(fork, steps[0]);
    });
    schedules++;
    for (const { property, judge } of judges) if (judge.state === "found") found.set(property, judge.path());
  };

  await execute(undefined);
  let cut: string | undefined;
  let depth = 0;
  while (depth < frontier.length && found.size < properties.length && cut === undefined) {
    const fork = frontier[depth]?.at(-1);
    if (fork === undefined) depth++;
    else if (fork.tried === fork.width) frontier[depth]?.pop();
    else if (pacer.interrupted) cut = INTERRUPTED;
    else if (schedules >= options.schedules)
      cut = `The search stopped at its limit of ${count(options.schedules)} schedules.`;
    else await execute(fork);
    if (pacer.due) await pacer.pause({ search: "exhaustive", count: schedules, unit: "schedules" });
  }
  if (overran) cut ??= `Some runs go on past the limit of ${count(maxSteps)} steps.`;
  return properties.map((property) => {
    const path = found.get(property);
    return { states, schedules, ...(path ? { path } : cut === undefined ? {} : { cut, depth }) };
  });
}

function ancestry(last: Fork | undefined): Fork[] {
  const forks: Fork[] = [];
  for (let fork = last; fork !== undefined; fork = fork.via?.fork) forks.push(fork);
  return forks.reverse();
}
