import { createStep, type Step, type StepName, type StepTraits } from "../../checker/step.ts";

/** Something that can happen next in one execution. */
export interface Offer {
  readonly step: Step;
  readonly lane: string;
  /** What happens, in words that follow the lane's name. */
  readonly text: string;
  /** Whether it may run the program's code. */
  readonly wakes: boolean;
  /** Whether Node would run it as a callback, after which `nextTick`s come before promise reactions. */
  readonly callback?: boolean;
  /** Real work to wait for before `take`. */
  prepare?(): Promise<void>;
  take(): void;
}

/** A tree of the words of step names. It is much faster than joining them into a key. */
interface Entry {
  step: Step | undefined;
  readonly next: Map<string | undefined, Entry>;
}

function below({ next }: Entry, word: string | undefined): Entry {
  let entry = next.get(word);
  if (entry === undefined) {
    entry = { step: undefined, next: new Map() };
    next.set(word, entry);
  }
  return entry;
}

/** Makes each step of a session once, so that steps can be compared by identity. */
export class StepBook {
  /** Stands for the rest of a run that has reached `maxSteps`. */
  readonly runOn = createStep({ actor: "agent", action: "run-on" }, { fair: true });
  /** The same, taken early. It is `idle`, since only liveness gains by it. */
  readonly shortcut: Step = { ...this.runOn, fair: undefined, weight: 0.05, idle: true };
  readonly #named: Entry = { step: undefined, next: new Map() };
  readonly #interrupted = new Map<Step, Step>();
  readonly #plain = new Map<Step, Step>();
  readonly #offsets = new Map<Step, Step[]>();

  /** The first call for a name decides its traits. */
  get(name: StepName, traits: StepTraits): Step {
    let entry = this.#named;
    for (const field in name) entry = below(below(entry, field), name[field]);
    entry.step ??= createStep(name, traits);
    return entry.step;
  }

  /** The steps of these offers. The second and later ones with the same name are numbered. */
  distinct(offers: readonly Offer[]): Step[] {
    const steps = offers.map(({ step }) => step);
    if (steps.every((step, index) => steps.indexOf(step) === index)) return steps;
    const seen = new Map<Step, number>();
    return steps.map((step) => {
      const nth = (seen.get(step) ?? 0) + 1;
      seen.set(step, nth);
      if (nth === 1) return step;
      return this.get({ ...step.name, nth: String(nth) }, { kind: step.kind, fair: step.fair !== undefined });
    });
  }

  /** The same step, with the cancel arriving among its microtasks. The next step says where. */
  interrupted(step: Step): Step {
    let variant = this.#interrupted.get(step);
    if (variant === undefined) {
      variant = createStep({ ...step.name, interrupted: "yes" }, { kind: "cancel", thread: "cancel", weight: 0.2 });
      this.#interrupted.set(step, variant);
      this.#plain.set(variant, step);
    }
    return variant;
  }

  /** The step that this one is the interrupted form of, or else itself. */
  plain(step: Step): Step {
    return this.#plain.get(step) ?? step;
  }

  /** The cancel after 0, 1, ... `count - 1` microtasks of the step under way. */
  offsets(cancel: Step, count: number): Step[] {
    const steps = this.#offsets.get(cancel) ?? [];
    this.#offsets.set(cancel, steps);
    while (steps.length < count) {
      const name = { ...cancel.name, microtask: String(steps.length) };
      steps.push(createStep(name, { kind: "cancel", thread: "cancel", fair: "cancel" }));
    }
    return steps.slice(0, count);
  }
}
