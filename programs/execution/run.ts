import { NondeterminismError } from "../../checker/nondeterminism.ts";
import { RunError, ScheduledError } from "../../checker/run-error.ts";
import type { Step, StepName } from "../../checker/step.ts";
import type { Scheduler } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import type { Move } from "../environment/state.ts";
import { Difference, type History } from "../histories/history.ts";
import { Microtasks } from "../histories/microtasks.ts";
import { EscapeError } from "../process/errors.ts";
import type { ExecutionOptions } from "./execution.ts";
import { Execution, type Program } from "./execution.ts";
import { execute, progress } from "./loop.ts";
import { lookForOnceOnlyCode } from "./once-only.ts";
import type { Driver } from "./picker.ts";
import { ProgramPoint } from "./point.ts";

interface Run extends ExecutionOptions {
  readonly program: Program;
  readonly scheduler: Scheduler<View>;
  /** The steps that the scheduler has picked already. It is not asked for them again. */
  readonly picked: Step[];
}

/**
 * One run under a scheduler. It can take several executions. To offer a cancel at each microtask of a step, their
 * number must be known. Where it is not, one execution counts them, and the next returns to that point.
 */
export async function runProgram(run: Run): Promise<void> {
  const { histories, rules } = run.program;
  const root = histories.root();
  const counted = new Microtasks();
  for (let again = true; again; ) {
    const driver = new RunDriver(run, root, counted);
    const knownSteps = rules.steps.size;
    await execute(driver.execution);
    again = driver.finish();
    histories.weight ||= driver.execution.picker.allMicrotasks;
    if (rules.steps.size > knownSteps) await lookForOnceOnlyCode(driver.execution, driver.picks, driver.count);
  }
}

/** Drives one execution of a run. It repeats what has been picked so far, and then asks the scheduler. */
class RunDriver implements Driver {
  readonly execution: Execution;
  /** The microtasks of its interrupted step. */
  count: number | undefined;
  readonly #run: Run;
  /** The microtasks of the run's interrupted step, for a program whose histories do not come again. */
  readonly #counted: Microtasks;
  #depth = 0;
  /** Whether the rest of this execution only counts the microtasks of its last step. */
  #counting = false;
  /** Whether the next pick is that of an offset. */
  #placing = false;
  /** An error of the scheduler or the checker. It is kept from the program's code, which may be on the stack. */
  #thrown: { readonly error: unknown } | undefined;

  constructor(run: Run, root: History, counted: Microtasks) {
    this.#run = run;
    this.#counted = counted;
    this.execution = new Execution(run.program, this, root, run);
  }

  pick(steps: readonly Step[], moves: readonly Move[]): Step | undefined {
    const { execution } = this;
    if (execution.failure) return undefined;
    try {
      this.#record(steps);
      const known = this.#run.picked[this.#depth];
      if (this.#counting || (known && !steps.includes(known))) return undefined;
      const demanded = execution.takeDemands();
      const step = known ?? this.#run.scheduler(new ProgramPoint(steps, moves, demanded, execution));
      if (step) this.#advance(step);
      return step;
    } catch (error) {
      this.#thrown = { error };
      return undefined;
    }
  }

  microtasks(): number | undefined {
    this.count = this.execution.recorder.uninterrupted()?.microtasks.count ?? this.#counted.count;
    this.#placing = this.count !== undefined;
    this.#counting = !this.#placing;
    return this.count;
  }

  get picks(): readonly Step[] {
    return this.#run.picked.slice(0, this.#depth);
  }

  measured(count: number): void {
    this.execution.recorder.measured(count);
    if (this.#counting) this.#counted.measure(count);
  }

  /** Throws what went wrong. Returns whether the run needs another execution. */
  finish(): boolean {
    const { failure, realIo, lastScene } = this.execution;
    if (this.#thrown) throw this.#thrown.error;
    if (failure instanceof EscapeError) {
      const details = { ...failure.details, kind: "throw", steps: this.#schedule(), scene: lastScene } as const;
      throw new RunError(failure.message, details, { cause: failure.cause });
    }
    if (failure) throw new ScheduledError(failure.message, this.#schedule(), { cause: failure.cause });
    // With real I/O a step may not end in a point, and its count would never come.
    if (this.#counting && realIo.uncontrolled !== undefined) this.#counted.count ??= 1;
    return this.#counting;
  }

  #record(steps: readonly Step[]): void {
    const { execution } = this;
    const { recorder, picker, program, environment } = execution;
    // From here on the process has been given choices that nobody picked.
    if (picker.stepsLeft <= 0) return;
    try {
      if (this.#placing) recorder.arriveAtMidpoint();
      else program.caveats.sawMicrotasks(recorder.arrive(environment).microtasks.count);
    } catch (error) {
      if (!(error instanceof Difference)) throw error;
      if (execution.realIo.uncontrolled !== undefined) return;
      const scene = execution.narrated ? new ProgramPoint(steps, [], [], execution).scene() : undefined;
      throw new NondeterminismError(this.#schedule(), error.message, scene);
    }
  }

  #schedule(): StepName[] {
    const { interruptions } = this.#run.program.rules;
    return this.picks.map((step) => (this.#counting ? interruptions.plain(step) : step).name);
  }

  #advance(step: Step): void {
    this.#run.picked[this.#depth++] = step;
    progress.publish(step.name);
    if (this.#placing) this.execution.recorder.placed(step, this.execution.environment);
    this.#placing = false;
  }
}
