import { evaluate, type Property } from "../../checker/property.ts";
import type { Scene } from "../../checker/scene.ts";
import type { Step } from "../../checker/step.ts";
import type { Point } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import type { Execution } from "./execution.ts";
import type { Demand } from "./picker.ts";
import { sceneOf } from "./scene.ts";
import { viewOf } from "./view.ts";

/** A program's run between two steps, as schedulers and reports see it. */
export class ProgramPoint implements Point<View> {
  readonly steps: readonly Step[];
  readonly demanded: readonly Demand[];
  readonly #execution: Execution;

  constructor(steps: readonly Step[], demanded: readonly Demand[], execution: Execution) {
    this.demanded = demanded;
    this.steps = steps;
    this.#execution = execution;
  }

  view(): View {
    const { environment, atRest } = this.#execution;
    return viewOf(environment, atRest ? this.steps : undefined);
  }

  test(property: Property<View>): boolean {
    return evaluate(property, this.view());
  }

  scene(): Scene {
    const { environment, narration, program, atRest } = this.#execution;
    return sceneOf(program.rules, environment, narration, atRest);
  }
}
