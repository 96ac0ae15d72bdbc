import { channel } from "node:diagnostics_channel";
import { InputError } from "../../checker/errors.ts";
import type { Step } from "../../checker/step.ts";
import type { Scheduler } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import { runResets } from "../resets.ts";
import { Environment, type Subject } from "./environment.ts";
import { execute } from "./execution.ts";
import { scheduleText, unrepeatable } from "./failures.ts";
import type { History, Visit } from "./history.ts";
import type { Guide } from "./navigator.ts";
import { ProgramPoint } from "./point.ts";

/** Hears `undefined` when an execution starts, then each step's name, so that an endless loop can be placed. */
const progress = channel("stopcheck:step");

interface DriveOptions {
  readonly history: History;
  readonly narrate: boolean;
}

/**
 * One run under a scheduler. To offer a cancel at each microtask of a step, their number must be known. Where it is
 * not, the step is executed to count them and the run is brought back to that point, unseen by the scheduler.
 */
export async function drive(subject: Subject, scheduler: Scheduler<View>, options: DriveOptions): Promise<void> {
  const run: Run = { subject, scheduler, history: options.history, root: options.history.start(), path: [] };
  for (let again = true; again; ) {
    const pass = new Pass(run, options.narrate);
    progress.publish(undefined);
    runResets();
    await execute(pass.environment);
    again = pass.finish();
  }
}

interface Run {
  readonly subject: Subject;
  readonly scheduler: Scheduler<View>;
  readonly history: History;
  readonly root: Visit;
  /** What the scheduler has picked so far. */
  readonly path: Step[];
}

/** One execution of a run. It repeats the picks so far, and then asks the scheduler. */
class Pass implements Guide {
  readonly narrate: boolean;
  readonly environment: Environment;
  readonly #run: Run;
  #depth = 0;
  #visit: Visit;
  /** Where the same schedule leads with no step interrupted. */
  #plain: Visit;
  /** Whether the rest of this execution only counts the microtasks of its last step. */
  #counting = false;
  /** The scheduler's error, kept from the program's code, which may be on the stack. */
  #thrown: { readonly error: unknown } | undefined;

  constructor(run: Run, narrate: boolean) {
    this.narrate = narrate;
    this.#run = run;
    this.#visit = run.root;
    this.#plain = run.root;
    this.environment = new Environment(run.subject, this);
  }

  pick(steps: readonly Step[]): Step | undefined {
    const { environment } = this;
    if (this.#counting || environment.failure) return undefined;
    const difference = this.#visit.compare(steps, environment.stage.trail);
    if (difference && environment.survey.uncontrolled === undefined) environment.misuse(unrepeatable(difference));
    const known = this.#run.path[this.#depth];
    if (environment.failure || (known && !steps.includes(known))) return undefined;
    try {
      const step = known ?? this.#run.scheduler(new ProgramPoint(steps, environment.client));
      if (step) this.#advance(step);
      return step;
    } catch (error) {
      this.#thrown = { error };
      return undefined;
    }
  }

  microtasks(): number | undefined {
    this.#counting ||= this.#plain.microtasks === undefined;
    return this.#plain.microtasks;
  }

  measured(count: number): void {
    const { survey } = this.environment;
    this.#plain.measure(count);
    survey.microtasks = Math.max(survey.microtasks, this.#plain.microtasks ?? 0);
  }

  /** Throws what went wrong. Gives whether the run needs another execution. */
  finish(): boolean {
    const { failure, survey, stage } = this.environment;
    if (this.#thrown) throw this.#thrown.error;
    if (failure) {
      const taken = this.#run.path.slice(0, this.#depth);
      const names = taken.map((step) => (this.#counting ? stage.steps.plain(step) : step).name);
      throw new InputError(`${failure.message} ${scheduleText(names)}`, { cause: failure.cause });
    }
    // With real I/O a step may not end in a point, and its count would never come.
    if (this.#counting && survey.uncontrolled !== undefined) this.#plain.microtasks ??= 1;
    return this.#counting;
  }

  #advance(step: Step): void {
    const { path, history, subject } = this.#run;
    path[this.#depth++] = step;
    progress.publish(step.name);
    const plain = subject.steps.plain(step);
    const together = (this.#plain === this.#visit && plain === step) || step.name.microtask !== undefined;
    this.#visit = history.after(this.#visit, step);
    this.#plain = together ? this.#visit : history.after(this.#plain, plain);
  }
}
