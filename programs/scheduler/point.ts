import { evaluate, type Property, strictView } from "../../checker/property.ts";
import type { Scene } from "../../checker/scene.ts";
import type { Step } from "../../checker/step.ts";
import type { Point } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import type { Client } from "../provider/client.ts";

/** A program's run between two steps, as schedulers and reports see it. */
export class ProgramPoint implements Point<View> {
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
      .filter(({ effect, state }) => effect !== undefined || state !== chart.start)
      .map(({ id, state }) => ({ actor: `provider (${id})`, machine: "provider", states: chart.activeStates(state) }));
    const data = { ledger: stage.ledger, ...(stage.marks.length > 0 && { marks: stage.marks }) };
    return { lane, text: clauses.join("; "), hops: [...hops], active, data: JSON.parse(JSON.stringify(data)) };
  }
}
