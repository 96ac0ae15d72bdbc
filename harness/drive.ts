import { InputError } from "../checker/errors.ts";
import { evaluate, type Property, strictView } from "../checker/property.ts";
import type { Scene } from "../checker/scene.ts";
import type { Step } from "../checker/step.ts";
import type { Point, Scheduler } from "../checker/system.ts";
import type { View } from "../models/view.ts";
import type { Client } from "./client.ts";
import { Execution, type Subject } from "./execution.ts";
import type { History } from "./history.ts";
import { scheduleText } from "./telling.ts";

class ProgramPoint implements Point<View> {
  readonly steps: readonly Step[];
  readonly #client: Client;

  constructor(steps: readonly Step[], client: Client) {
    this.steps = steps;
    this.#client = client;
  }

  view(): View {
    const { ledger, marks } = this.#client.stage;
    return strictView({ ledger, marks }) as View;
  }

  test(property: Property<View>): boolean {
    return evaluate(property, this.view());
  }

  scene(): Scene {
    const { stage, chart, operations } = this.#client;
    const { lane = "agent", clauses = [], hops = [] } = stage.story ?? {};
    const active = [...operations.values()]
      .filter(({ state }) => state !== chart.start || operations.size === 1)
      .map(({ id, state }) => ({ actor: `provider (${id})`, machine: "provider", states: chart.activeStates(state) }));
    const data = { ledger: stage.ledger, ...(stage.marks.length > 0 && { marks: stage.marks }) };
    return { lane, text: clauses.join("; "), hops: [...hops], active, data: JSON.parse(JSON.stringify(data)) };
  }
}

export interface DriveOptions {
  readonly history: History;
  readonly narrate: boolean;
}

/**
 * One run under a scheduler. To offer a cancel at each microtask of a step, their number must be known. Where it is
 * not, the step is executed to count them and the run is brought back to that point, unseen by the scheduler.
 */
export async function drive(subject: Subject, scheduler: Scheduler<View>, options: DriveOptions): Promise<void> {
  const { history, narrate } = options;
  const { survey, steps: book } = subject;
  const root = history.start();
  const path: Step[] = [];
  for (let counting = true; counting; ) {
    counting = false;
    let depth = 0;
    let visit = root;
    /** Where the same schedule leads with no step interrupted. */
    let plain = root;
    let thrown: { readonly error: unknown } | undefined;

    const pick = (steps: readonly Step[]): Step | undefined => {
      if (counting) return undefined;
      const difference = visit.compare(steps, execution.client.stage.trail);
      const known = path[depth];
      if (difference !== undefined && survey.uncontrolled === undefined) execution.misuse(unrepeatable(difference));
      if (execution.failure || (known && !steps.includes(known))) return undefined;
      try {
        const step = known ?? scheduler(new ProgramPoint(steps, execution.client));
        if (step === undefined) return undefined;
        path[depth++] = step;
        const same = plain === visit && book.plain(step) === step;
        visit = history.after(visit, step);
        plain = same || step.name.microtask !== undefined ? visit : history.after(plain, book.plain(step));
        return step;
      } catch (error) {
        thrown = { error };
        return undefined;
      }
    };
    const execution: Execution = new Execution(subject, {
      narrate,
      pick,
      microtasks: () => {
        counting ||= plain.microtasks === undefined;
        return plain.microtasks;
      },
      measured: (count) => {
        plain.measure(count);
        survey.microtasks = Math.max(survey.microtasks, plain.microtasks ?? 0);
      },
    });
    await execution.run();
    if (thrown) throw thrown.error;
    const { failure } = execution;
    if (failure) {
      const schedule = scheduleText(path.slice(0, depth).map((step) => (counting ? book.plain(step) : step).name));
      throw new InputError(`${failure.message} ${schedule}`, { cause: failure.cause });
    }
    // With real I/O a step may not end in a point, and its count would never come.
    if (counting && survey.uncontrolled !== undefined) plain.microtasks ??= 1;
  }
}

function unrepeatable(difference: string): InputError {
  return new InputError(
    `The program behaved differently on the same schedule: ${difference}. Does it keep state between runs, or use randomness other than Math.random and randomUUID?`,
  );
}
