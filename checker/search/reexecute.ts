import { NondeterminismError } from "../nondeterminism.ts";
import type { Property } from "../property.ts";
import type { Path, Step, StepName } from "../step.ts";
import type { Point, RunOptions, Session } from "../system.ts";
import { count, lowOnMemory, type Pacer } from "./budget.ts";
import { Judge } from "./judge.ts";
import type { Proof } from "./proof.ts";

/** A point of the schedule tree. */
interface Fork {
  /** How the run came here: the point before, and the step taken there. */
  readonly via: { readonly fork: Fork; readonly id: string } | undefined;
  /** How many steps are enabled. */
  readonly enabled: number;
  /** The IDs of the steps that this search has to try, and how many of them it has tried. */
  readonly ids: string[];
  tried: number;
}

/**
 * Exhaustive search for a system whose states cannot be stored: executes every schedule once. The shallowest untried
 * choice goes first, so a search that is cut short has covered every run up to some depth.
 */
export async function reexecute<V>(
  session: Session<V>,
  properties: readonly Property<V>[],
  options: { readonly schedules: number; readonly maxSteps: number; readonly pacer: Pacer } & RunOptions,
): Promise<Proof[]> {
  const { pacer, maxSteps } = options;
  // A monitor reads each step's name, so no step may be left out as equal to another.
  const withAll = properties.some(({ monitor }) => monitor);
  const withIdle = properties.some(({ kind }) => kind === "eventually");
  const triggered = new Set<Property<V>>();
  const found = new Map<Property<V>, Path>();
  /** By depth: the forks with steps still to try. */
  const frontier: Fork[][] = [];
  let schedules = 0;
  let states = 0;
  let overran = false;
  /** Every fork above this depth is finished. */
  let depth = 0;

  const addStep = (fork: Fork, at: number, id: string): void => {
    if (fork.ids.includes(id)) return;
    if (fork.tried === fork.ids.length) frontier[at]?.push(fork);
    fork.ids.push(id);
    depth = Math.min(depth, at);
  };

  const execute = async (start: Fork | undefined): Promise<void> => {
    const prefix = ancestry(start);
    const forks = [...prefix];
    const judges = properties
      .filter((property) => !found.has(property))
      .map((property) => ({ property, judge: new Judge(property) }));
    let via: Fork["via"];
    const names: StepName[] = [];
    const scheduler = (point: Point<V>): Step | undefined => {
      const taken = names.length;
      let fork = prefix[taken];
      if (fork && fork.enabled !== point.steps.length) return undefined;
      const open = judges.filter(({ judge }) => judge.see(point)).length > 0;
      for (const { depth: at, step } of point.demanded ?? []) addStep(forks[at] as Fork, at, step.id);
      if (fork === undefined) {
        const ids = point.steps
          .filter(
            ({ idle, onDemand, beyondBounds }) => !beyondBounds && (withAll || ((withIdle || !idle) && !onDemand)),
          )
          .map(({ id }) => id);
        states++;
        overran ||= open && ids.length > 0 && taken >= maxSteps;
        if (!open || taken >= maxSteps) return undefined;
        fork = { via, enabled: point.steps.length, ids, tried: 0 };
        forks.push(fork);
        while (frontier.length <= taken) frontier.push([]);
        if (ids.length > 1) frontier[taken]?.push(fork);
      }
      const wanted = prefix[taken + 1]?.via?.id ?? fork.ids[fork.tried++];
      const step = point.steps.find(({ id }) => id === wanted);
      if (step === undefined) return undefined;
      via = { fork, id: step.id };
      names.push(step.name);
      for (const { judge } of judges) judge.took(step);
      return step;
    };
    await session.run(scheduler, { fromMemory: options.fromMemory });
    if (names.length < prefix.length) throw new NondeterminismError(names);
    schedules++;
    for (const { property, judge } of judges) {
      if (judge.state === "found") found.set(property, judge.path());
      if (judge.triggered) triggered.add(property);
    }
  };

  await execute(undefined);
  let cut: string | undefined;
  let memory: string | undefined;
  while (depth < frontier.length && found.size < properties.length && cut === undefined) {
    const fork = frontier[depth]?.at(-1);
    if (fork === undefined) depth++;
    else if (fork.tried === fork.ids.length) frontier[depth]?.pop();
    else if (pacer.stopped) cut = pacer.stopped;
    else if (memory) cut = memory;
    else if (schedules >= options.schedules)
      cut = `The search stopped at its limit of ${count(options.schedules)} schedules.`;
    else await execute(fork);
    if (!pacer.due) continue;
    await pacer.pause({ search: "exhaustive", count: schedules, unit: "schedules" });
    memory = lowOnMemory();
  }
  if (overran) cut ??= `Some runs go on past the limit of ${count(maxSteps)} steps.`;
  return properties.map((property) => {
    const path = found.get(property);
    const figures = { states, schedules, ...(triggered.has(property) && { triggered: true }) };
    return { ...figures, ...(path ? { path } : cut === undefined ? {} : { cut, depth }) };
  });
}

function ancestry(last: Fork | undefined): Fork[] {
  const forks: Fork[] = [];
  for (let fork = last; fork !== undefined; fork = fork.via?.fork) forks.push(fork);
  return forks.reverse();
}
