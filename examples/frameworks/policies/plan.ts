import type { World } from "stopcheck";
import type { Reply } from "stopcheck/ai";
import { z } from "zod";

export const policyNames = ["cooperative", "polling", "blind", "shielded"] as const;

/** What an agent is given in one scenario. Its one tool, `step`, makes call `n` of the plan. */
export interface Plan {
  readonly replies: readonly Reply[];
  /** The call with the effect, or 0. The shielded section is the calls up to it. */
  readonly effect: number;
}

/** The body of the `step` tool. */
type Work = (n: number, signal: AbortSignal | undefined) => Promise<string>;

/** The ways to stop an agent: its signal, the body of its tool, and a check after each turn's tools. */
export interface Stopping {
  readonly signal?: AbortSignal;
  readonly work?: Work;
  readonly stop?: () => boolean;
}

export type Policy = (world: World, plan: Plan) => Promise<unknown>;

export const stepInput = z.object({ n: z.number() });
export const prompt = "Work through the plan.";

export function workOf(world: World, plan: Plan): Work {
  return (n, signal) => world.call(`call-${n}`, { key: `key-${n}`, effect: n === plan.effect, signal });
}

/** Holds the cancel back until every call of the section has finished. */
function shield(world: World, plan: Plan): Stopping {
  const gate = new AbortController();
  const work = workOf(world, plan);
  let left = plan.effect;
  const passOn = (): void => {
    if (left === 0 && world.signal.aborted) gate.abort(world.signal.reason);
  };
  world.signal.addEventListener("abort", passOn);
  return {
    signal: gate.signal,
    work: (n, signal) =>
      work(n, signal).finally(() => {
        if (n <= plan.effect) left--;
        passOn();
      }),
  };
}

/** The four policies, on one framework's agent. */
export function policiesOn(
  agent: (world: World, plan: Plan, stopping: Stopping) => Promise<unknown>,
): Record<(typeof policyNames)[number], Policy> {
  return {
    cooperative: (world, plan) => agent(world, plan, { signal: world.signal }),
    polling: (world, plan) => agent(world, plan, { stop: () => world.signal.aborted }),
    blind: (world, plan) => agent(world, plan, {}),
    shielded: (world, plan) => agent(world, plan, shield(world, plan)),
  };
}
