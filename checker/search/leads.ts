// Samples runs to their ends, past any violation, to find the runs that may show further causes.
import type { Complaint, Property } from "../property.ts";
import type { StepName } from "../step.ts";
import type { Session } from "../system.ts";
import { type SampleOptions, sample } from "./random.ts";

/** A run, up to the step after which a property first complains of these subjects. */
export interface Lead {
  readonly steps: readonly StepName[];
  readonly subjects: readonly string[];
  readonly kind: string;
}

/**
 * For each property, the shortest run for each kind of complaint and each line of the user's code that led up to it.
 * Runs that are not narrated have no places, so two leads may yet turn out to be one cause.
 */
export async function sampleLeads<V>(
  session: Session<V>,
  properties: readonly Property<V>[],
  kindOf: (complaint: Complaint) => string,
  options: SampleOptions,
): Promise<Lead[][]> {
  const leads = properties.map(() => new Map<string, Lead>());
  const run: Session<V>["run"] = (scheduler) => {
    const steps: StepName[] = [];
    const watches = properties.map((property, index) => ({ property, known: leads[index], told: new Set<string>() }));
    let lines = "";
    return session.run(
      (point) => {
        lines = session.linesAt?.(point) || lines;
        for (const { property, known, told } of watches) {
          if (point.test(property)) continue;
          const fresh = property.complaints?.list(point.view()).filter(({ subject }) => !told.has(subject)) ?? [];
          const subjects = fresh.map(({ subject }) => subject);
          for (const subject of subjects) told.add(subject);
          for (const kind of fresh.map((complaint) => kindOf(complaint))) {
            const key = `${kind}\n${lines}`;
            if (steps.length < (known?.get(key)?.steps.length ?? Number.POSITIVE_INFINITY))
              known?.set(key, { steps: [...steps], subjects, kind });
          }
        }
        const step = scheduler(point);
        if (step) steps.push(step.name);
        return step;
      },
      { fromMemory: "always" },
    );
  };
  await sample({ ...session, run }, { name: "further causes", kind: "always", predicate: () => true }, options);
  return leads.map((known) => [...known.values()].sort((a, b) => a.steps.length - b.steps.length));
}
