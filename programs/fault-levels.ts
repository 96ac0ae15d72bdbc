// Which levels of faults a program's options ask for.
import type { Level } from "../checker/search/levels.ts";
import { faults } from "../models/agent/options.ts";
import type { ProgramSettings } from "./options.ts";
import type { Cost } from "./seam.ts";

function budgetedFaults(settings: ProgramSettings): number {
  const { timeouts } = settings;
  return faults.reduce((sum, name) => sum + settings[name], typeof timeouts === "number" ? timeouts : 0);
}

/** The level that `holds` needs. */
export function neededLevel(settings: ProgramSettings): number {
  return Number.isFinite(settings.faults) ? settings.faults : Math.max(1, budgetedFaults(settings));
}

/** What a search of every run may claim. Where the budgets limit every kind of fault, that is not "any number". */
export function topLevel(settings: ProgramSettings): Level {
  const isOpen = settings.timeouts === true || budgetedFaults(settings) === 0;
  return isOpen && !Number.isFinite(settings.faults) ? "any" : neededLevel(settings);
}

/** Why a level that `holds` needs cannot be finished. */
export const longRunText = ({ maxSteps }: ProgramSettings): string =>
  `Some runs go on past ${maxSteps} steps (the maxSteps option). Raise it for a long run, or have an endless loop end.`;

/** Is seen once a proof has covered every run with no fault. */
export const LEVEL_0 = "level 0 finished";

/** What a resource's fault costs. It is free if it is among the `open` ones, and undefined if the suite has turned it off. */
export function costOf(
  settings: ProgramSettings,
  fault: "error" | "decline",
  open = settings.unbudgeted,
): Cost | undefined {
  if (open[fault]) return { fault, free: true };
  return settings[fault] > 0 ? { fault } : undefined;
}
