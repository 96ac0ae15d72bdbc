import { InputError } from "../../checker/errors.ts";
import type { StepName } from "../../checker/step.ts";
import type { View } from "../../models/view.ts";
import { drive } from "./drive.ts";
import type { Subject } from "./environment.ts";
import { scheduleText, unrepeatable } from "./failures.ts";
import { History } from "./history.ts";
import { Survey } from "./survey.ts";

interface PlainRun {
  readonly steps: readonly StepName[];
  readonly ended: boolean;
  readonly summary: string;
}

function summarise({ ledger, marks }: View): string {
  const calls = ledger.calls.map((call) => `${call.id}: dispatches ${call.dispatches}, status ${call.status}`);
  return [...calls, ...marks, ledger.ended ? "the end" : "no end"].join("; ");
}

/** The run in which nothing goes wrong. */
async function plainRun(subject: Subject, history: History): Promise<PlainRun> {
  const steps: StepName[] = [];
  let last = { ended: false, summary: "" };
  await drive(
    subject,
    (point) => {
      const [first] = point.steps;
      if (first?.fair === undefined) last = { ended: point.view().ledger.ended, summary: summarise(point.view()) };
      else steps.push(first.name);
      return first?.fair === undefined ? undefined : first;
    },
    { history, narrate: false },
  );
  return { steps, ...last };
}

/**
 * A library's first run may load modules, fill caches and start timers, which says nothing about the program, so that
 * run is set aside. The next must still come to the same end: a program that remembers the first run would otherwise
 * pass by doing nothing. `patience` is how long the first run may wait for such things.
 */
export async function warmUp(subject: Subject, history: History, patience: number[]): Promise<void> {
  const first = await plainRun({ ...subject, survey: new Survey(patience) }, new History());
  const second = await plainRun(subject, history);
  if (!first.ended || first.summary === second.summary || subject.survey.uncontrolled !== undefined) return;
  const difference = `its first run came to [${first.summary.slice(0, 300)}], and the next to [${second.summary.slice(0, 300)}]`;
  throw new InputError(`${unrepeatable(difference).message} ${scheduleText(second.steps)}`);
}
