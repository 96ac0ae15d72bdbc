import type { Request } from "../../models/messages.ts";
import { providerOf, providersIn } from "../../models/provider-choice.ts";
import type { ProviderMove } from "../../models/provider-setup.ts";
import { chartName, ProviderTable } from "../../models/provider-table.ts";
import { attemptFields } from "../../models/provider-words.ts";
import type { Provider } from "../../models/providers.ts";
import type { ProgramSettings } from "../options.ts";
import type { Answer } from "../seam.ts";
import { withoutRun } from "./facts.ts";
import type { Move, Operation } from "./state.ts";
import type { StepTable } from "./step-table.ts";

/** One provider's statechart, with its moves as the environment's. */
export class ProviderChart extends ProviderTable {
  /** Its name in drawings. */
  readonly name: string;
  readonly #steps: StepTable;
  /** By operation ID, and then by state. */
  readonly #moves = new Map<string, Move[][]>();

  constructor(provider: Provider, settings: ProgramSettings, steps: StepTable) {
    super(provider, settings);
    this.name = chartName(provider, providersIn(settings.provider));
    this.#steps = steps;
  }

  /** As `react`. No message of a program makes the provider give an answer that the seam lacks. */
  answer(state: number, event: Request | ProviderMove): { state: number; answers: Answer[]; facts: string[] } {
    return this.react(state, event) as ReturnType<ProviderChart["answer"]>;
  }

  /** What the provider can do by itself, whatever is left of the budgets. */
  moves({ id: call, state }: Operation): readonly Move[] {
    const known = this.#moves.get(call) ?? [];
    if (known.length === 0) this.#moves.set(call, known);
    known[state] ??= this.offers(state).map(({ event, fair, budget }) => {
      const name = { actor: "provider", action: event.type, call, ...attemptFields(event) };
      const step = this.#steps.get(name, { fair: fair && `${call} ${fair}` });
      const wakes = event.type === "grant" || event.type === "deny";
      return { type: "provider", step, wakes, spends: budget, call, event };
    });
    return known[state];
  }
}

/** The chart of each provider in the settings, and that of an operation by its ID. */
export function providerCharts(
  settings: ProgramSettings,
  steps: StepTable,
): { readonly charts: readonly ProviderChart[]; chartOf(call: string): ProviderChart } {
  const all = providersIn(settings.provider);
  const charts = all.map((provider) => new ProviderChart(provider, settings, steps));
  const place = (call: string): number =>
    all.length === 1 ? 0 : all.indexOf(providerOf(settings.provider, withoutRun(call)));
  return { charts, chartOf: (call) => charts[place(call)] as ProviderChart };
}
