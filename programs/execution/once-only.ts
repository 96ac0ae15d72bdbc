import { type Step, stepLabel } from "../../checker/step.ts";
import { History } from "../histories/history.ts";
import { ON_DISK } from "../seam.ts";
import { Execution } from "./execution.ts";
import { execute } from "./loop.ts";
import type { Driver } from "./picker.ts";
import { following, isTimer } from "./plans.ts";

/**
 * Code that runs once in a process, such as a lazy connection, is gone before a search can try other orders of it.
 * So an execution that had a step never seen before is repeated. If the repeat lacks a step, no proof can be trusted.
 * `picks` and `count` are what the driver of the first answered.
 */
export async function lookForOnceOnlyCode(
  first: Execution,
  picks: readonly Step[],
  count: number | undefined,
): Promise<void> {
  const { program } = first;
  // Where the repeat lacks a step, the rest of it goes on in a fair order.
  const driver: Driver = { pick: following(picks)(), microtasks: () => count, measured: () => {} };
  const repeat = new Execution(program, driver, new History());
  await execute(repeat);
  // A library may start a timer of its own once, and timers may fire while it loads.
  const loading = first.realIo.uncontrolled !== undefined;
  // It may also read a file once. The warm-up notices if the user's own code does.
  const unmatched = first.taken.filter(
    ({ step, afterEnd }) => step.kind !== ON_DISK && !(isTimer(step) && (afterEnd || loading)),
  );
  for (const { step } of repeat.taken) {
    const index = unmatched.findIndex((other) => other.step === step);
    if (index >= 0) unmatched.splice(index, 1);
  }
  if (unmatched[0]) program.runsOnce.reason ??= `took the step "${stepLabel(unmatched[0].step.name)}"`;
  if (first.environment.signalHasListener && !repeat.environment.signalHasListener)
    program.runsOnce.reason ??= "left a listener on the signal";
}
