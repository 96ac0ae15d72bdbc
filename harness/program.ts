import type { AnyStateMachine } from "xstate";
import { InputError } from "../checker/errors.ts";
import type { Effort, Scheduler, Session, System } from "../checker/system.ts";
import { brief } from "../checker/validate.ts";
import type { View } from "../models/view.ts";
import { drive } from "./drive.ts";
import type { Subject } from "./execution.ts";
import { History } from "./history.ts";
import { type ProgramOptions, type ProgramSettings, resolveProgramOptions } from "./options.ts";
import { ProviderChart } from "./provider-chart.ts";
import { StepBook } from "./steps.ts";
import { Survey } from "./survey.ts";
import { inTurn, release } from "./turns.ts";
import type { World } from "./world.ts";

/**
 * Your own async code as a system. `body` is run again for each schedule, with virtual time and with the cancel, each
 * delivery, commit and timer as a step. The run ends when its promise settles; the provider goes on after that.
 * It must make its clients and other state anew each time.
 */
export function program(options: ProgramOptions, body: (world: World) => unknown): System<View> {
  if (typeof body !== "function") {
    throw new InputError(`program() needs options and then a function of the world, not ${brief(body)}.`);
  }
  const settings = resolveProgramOptions(options);
  return { open: () => new ProgramSession(settings, body) };
}

const firstStep: Scheduler<View> = ({ steps: [first] }) => (first?.fair === undefined ? undefined : first);

class ProgramSession implements Session<View> {
  readonly lanes = ["agent", "tool", "provider"];
  readonly defaults: Partial<Effort>;
  readonly #subject: Subject;
  readonly #history = new History();
  #warm = false;

  constructor(settings: ProgramSettings, body: Subject["body"]) {
    const chart = new ProviderChart(settings);
    const survey = new Survey([100, 50, 20]);
    this.#subject = { body, settings, chart, survey, steps: new StepBook(), lanes: this.lanes };
    // The limit leaves room for the offset of a cancel and for the step that finishes a long run.
    this.defaults = { runs: 500, maxSteps: settings.maxSteps + 3, autoSchedules: 5000 };
  }

  run(scheduler: Scheduler<View>, { narrate = false } = {}): Promise<void> {
    const options = { history: this.#history, narrate };
    return inTurn(async () => {
      if (!this.#warm) await this.#warmUp();
      await drive(this.#subject, scheduler, options);
    });
  }

  /**
   * A library's first run may load modules and fill caches, which says nothing about the program. The second run here
   * must still take the same steps: a program that remembers the first would otherwise pass by doing nothing.
   */
  async #warmUp(): Promise<void> {
    const options = { history: this.#history, narrate: false };
    const survey = new Survey([1000]);
    await drive({ ...this.#subject, survey }, firstStep, options);
    if (survey.uncontrolled !== undefined) this.#history.clear();
    await drive(this.#subject, firstStep, options);
    this.#warm = true;
  }

  bounds(): string {
    return this.#subject.survey.bounds(this.#subject.settings);
  }

  doubt(): string | undefined {
    return this.#subject.survey.doubt();
  }

  cutShort(): string | undefined {
    return this.#subject.survey.cutShort;
  }

  close(): void {
    release();
  }

  machines(): Record<string, AnyStateMachine> {
    return { provider: this.#subject.chart.machine };
  }
}
