import { emptyLedger } from "../../models/ledger.ts";
import { cancelSources } from "../../models/status.ts";
import type { ProgramSettings } from "../options.ts";
import { START } from "../seam.ts";
import { startingClock } from "./clock.ts";
import { noFacts } from "./facts.ts";
import { Interruptions } from "./interruptions.ts";
import { type ProviderCharts, providerCharts } from "./provider-charts.ts";
import type { Cancel, Environment } from "./state.ts";
import { StepTable } from "./step-table.ts";

/** What all the environments of one session have in common. Its tables are caches, so they change no result. */
export interface Rules extends ProviderCharts {
  readonly settings: ProgramSettings;
  readonly steps: StepTable;
  readonly interruptions: Interruptions;
  /** One for each source that the settings allow. */
  readonly cancels: readonly Cancel[];
  /** The environment before the program has started. */
  readonly initial: Environment;
}

/**
 * `shown` are the parts that resources add to the view, with their first values. `holdsCancel` is settled by the program's
 * warm-up, so read `initial` only after that.
 */
export function createRules(
  settings: ProgramSettings,
  shown: Environment["shown"] = {},
  holdsCancel = (): boolean => false,
): Rules {
  const { cancel, timeouts, drop, duplicate, error, decline, crash } = settings;
  const steps = new StepTable();
  const sources = cancel === "any" ? cancelSources : cancel ? [cancel] : [];
  const cancels = sources.map((source): Cancel => {
    const name = { actor: "agent", action: "cancel", ...(source !== "user-cancel" && { source }) };
    const step = steps.get(name, { thread: "cancel", weight: 0.3 / sources.length });
    return { type: "cancel", step, wakes: true, source };
  });
  const early = typeof timeouts === "number" ? timeouts : Number.POSITIVE_INFINITY;
  const initial: Environment = {
    ledger: emptyLedger(),
    shown: { marks: [], waits: [], leaks: [], otherRuns: [], ...shown },
    left: { drop, duplicate, error, decline, crash, early },
    operations: [],
    keyOwners: [],
    due: [
      { type: "start", step: steps.get({ actor: "agent", action: "start" }, { fair: true }), wakes: true, wait: START },
    ],
    timeouts: [],
    waits: [],
    facts: noFacts,
    choices: [],
    clock: startingClock,
    faults: 0,
    started: false,
    cancelIsHeld: false,
    mayCrashLate: false,
    woken: false,
    signalHasListener: false,
    listening: false,
    ownClock: false,
    slowWait: "unneeded",
  };
  const held = { ...initial, cancelIsHeld: true };
  return {
    ...{ settings, steps, cancels, interruptions: new Interruptions() },
    ...providerCharts(settings, steps),
    get initial(): Environment {
      return holdsCancel() ? held : initial;
    },
  };
}
