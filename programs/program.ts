import { InputError } from "../checker/errors.ts";
import type { Caveats, Display, Effort, Scheduler, Session, System } from "../checker/system.ts";
import { brief } from "../checker/validate.ts";
import type { View } from "../models/view.ts";
import { type ProgramOptions, type ProgramSettings, resolveProgramOptions } from "./options.ts";
import { ProviderChart } from "./provider/provider-chart.ts";
import { inTurn, release } from "./runtime/turns.ts";
import { drive } from "./scheduler/drive.ts";
import type { Subject } from "./scheduler/environment.ts";
import { History } from "./scheduler/history.ts";
import { StepBook } from "./scheduler/steps.ts";
import { Survey } from "./scheduler/survey.ts";
import { warmUp } from "./scheduler/warm-up.ts";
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
  // Modules load only once, so only the first session need wait for them.
  const patience = [1000];
  return { open: () => new ProgramSession(settings, body, patience) };
}

class ProgramSession implements Session<View> {
  readonly display: Display;
  readonly effort: Partial<Effort>;
  readonly #subject: Subject;
  readonly #history = new History();
  readonly #patience: number[];
  #warm = false;

  constructor(settings: ProgramSettings, body: Subject["body"], patience: number[]) {
    this.#patience = patience;
    const chart = new ProviderChart(settings);
    const survey = new Survey([100, 50, 20]);
    const lanes = ["agent", "tool", "provider"];
    this.display = { lanes, machines: () => ({ provider: chart.machine }), coverage: () => undefined };
    this.#subject = { body, settings, chart, survey, steps: new StepBook(), lanes };
    // The limit leaves room for the offset of a cancel and for the step that finishes a long run.
    this.effort = { runs: 500, maxSteps: settings.maxSteps + 3, autoSchedules: 5000 };
  }

  run(scheduler: Scheduler<View>, { narrate = false } = {}): Promise<void> {
    const options = { history: this.#history, narrate };
    return inTurn(async () => {
      if (!this.#warm) await warmUp(this.#subject, this.#history, this.#patience);
      this.#warm = true;
      await drive(this.#subject, scheduler, options);
    });
  }

  caveats(): Caveats {
    const { survey, settings } = this.#subject;
    return { bounds: survey.bounds(settings), doubt: survey.doubt(), cutShort: survey.cutShort };
  }

  close(): void {
    release();
  }
}
