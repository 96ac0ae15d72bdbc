import { InputError } from "../../checker/errors.ts";
import { NondeterminismError } from "../../checker/nondeterminism.ts";
import { RunError, scheduleText } from "../../checker/run-error.ts";
import type { Step, StepName } from "../../checker/step.ts";
import type { Scheduler } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import { EscapeError } from "../process/errors.ts";
import { Execution, type Program } from "./execution.ts";
import { execute, progress } from "./loop.ts";
import { lookForOnceOnlyCode, type Recording } from "./once-only.ts";
import type { Driver } from "./picker.ts";
import { ProgramPoint } from "./point.ts";
import type { ScheduleNode, ScheduleTree } from "./schedule-tree.ts";

interface RunOptions {
  readonly program: Program;
  readonly tree: ScheduleTree;
  readonly scheduler: Scheduler<View>;
  readonly narrate: boolean;
}

/**
 * One run under a scheduler. It can take several executions. To offer a cancel at each microtask of a step, their
 * number must be known. Where it is not, one execution counts them, and the next returns to that point.
 */
export async function runProgram(options: RunOptions): Promise<void> {
  const root = options.tree.root();
  const picked: Step[] = [];
  for (let again = true; again; ) {
    const driver = new RunDriver(options, root, picked);
    const knownSteps = options.program.rules.steps.size;
    await execute(driver.execution);
    again = driver.finish();
    if (options.program.rules.steps.size > knownSteps) await lookForOnceOnlyCode(driver.execution, driver);
  }
}

/** Drives one execution of a run. It repeats what has been picked so far, and then asks the scheduler. */
class RunDriver implements Driver, Recording {
  readonly execution: Execution;
  count: number | undefined;
  readonly #options: RunOptions;
  readonly #picked: Step[];
  #depth = 0;
  #node: ScheduleNode;
  /** Where the same schedule leads with no step interrupted. */
  #plainNode: ScheduleNode;
  /** Whether the rest of this execution only counts the microtasks of its last step. */
  #counting = false;
  /** An error of the scheduler or the checker. It is kept from the program's code, which may be on the stack. */
  #thrown: { readonly error: unknown } | undefined;

  constructor(options: RunOptions, root: ScheduleNode, picked: Step[]) {
    this.#options = options;
    this.#picked = picked;
    this.#node = root;
    this.#plainNode = root;
    this.execution = new Execution(options.program, this, options.narrate);
  }

  pick(steps: readonly Step[]): Step | undefined {
    const { execution } = this;
    if (this.#counting || execution.failure) return undefined;
    try {
      const requests = execution.takeRequests();
      const difference = this.#node.compare(steps, requests);
      if (difference && execution.realIo.uncontrolled === undefined) {
        const scene = execution.narrated ? new ProgramPoint(steps, [], execution).scene() : undefined;
        throw new NondeterminismError(this.#schedule(), difference, scene);
      }
      const known = this.#picked[this.#depth];
      if (known && !steps.includes(known)) return undefined;
      const demanded = requests.flatMap((made) =>
        made.type === "inspect" ? execution.picker.variantsFor(made.wait) : [],
      );
      const step = known ?? this.#options.scheduler(new ProgramPoint(steps, demanded, execution));
      if (step) this.#advance(step);
      return step;
    } catch (error) {
      this.#thrown = { error };
      return undefined;
    }
  }

  microtasks(): number | undefined {
    this.#counting ||= this.#plainNode.microtasks === undefined;
    this.count = this.#plainNode.microtasks;
    return this.count;
  }

  get picks(): readonly Step[] {
    return this.#picked.slice(0, this.#depth);
  }

  measured(count: number): void {
    const { observations } = this.#options.program;
    this.#plainNode.measure(count);
    observations.microtasks = Math.max(observations.microtasks, this.#plainNode.microtasks ?? 0);
  }

  /** Throws what went wrong. Returns whether the run needs another execution. */
  finish(): boolean {
    const { failure, realIo, lastScene } = this.execution;
    if (this.#thrown) throw this.#thrown.error;
    if (failure instanceof EscapeError) {
      const details = { ...failure.details, kind: "throw", steps: this.#schedule(), scene: lastScene } as const;
      throw new RunError(failure.message, details, { cause: failure.cause });
    }
    if (failure) throw new InputError(`${failure.message} ${scheduleText(this.#schedule())}`, { cause: failure.cause });
    // With real I/O a step may not end in a point, and its count would never come.
    if (this.#counting && realIo.uncontrolled !== undefined) this.#plainNode.microtasks ??= 1;
    return this.#counting;
  }

  #schedule(): StepName[] {
    const { interruptions } = this.#options.program;
    return this.picks.map((step) => (this.#counting ? interruptions.plain(step) : step).name);
  }

  #advance(step: Step): void {
    const { tree, program } = this.#options;
    this.#picked[this.#depth++] = step;
    progress.publish(step.name);
    const plain = program.interruptions.plain(step);
    const together = (this.#plainNode === this.#node && plain === step) || step.name.microtask !== undefined;
    this.#node = tree.child(this.#node, step);
    this.#plainNode = together ? this.#node : tree.child(this.#plainNode, plain);
  }
}
