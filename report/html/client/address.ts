// Finds the run and step that an address names. ../links.ts makes the addresses.
import type { StepperRun } from "./data.ts";

export interface Target {
  /** Undefined if this report has no such run. */
  readonly run: StepperRun | undefined;
  readonly step: number;
  /** How the run differs from the one that the address was made for. */
  readonly notice?: string | undefined;
}

/** Returns undefined for an address that names no run, such as that of a section. */
export function targetOf(hash: string, runs: readonly StepperRun[]): Target | undefined {
  const wanted = new URLSearchParams(hash.slice(1));
  const [suite, property, id] = [wanted.get("suite"), wanted.get("property"), wanted.get("run")];
  if (suite === null || property === null) return undefined;
  const step = Number.parseInt(wanted.get("step") ?? "", 10) || 0;
  const own = runs.filter((run) => run.suite === suite && run.property === property);
  const same = own.filter(({ link }) => id === null || new URLSearchParams(link).get("run") === id);
  if (same.length > 0) return { run: same[Number(wanted.get("seen")) - 1] ?? same[0], step };
  const notice = own[0]
    ? "The link was made for a run with other steps. This is the run that this report has for the same property."
    : `The link is to a run of ${property} in ${suite}, which this report does not have.`;
  return { run: own[0], step, notice };
}

/** Keeps the address on what is shown, so that it can be shared. Steps do not add to the browser's history. */
export function showAddress({ link }: StepperRun, step: number): void {
  const hash = step > 0 ? `${link}&step=${step}` : link;
  if (location.hash !== hash) history.replaceState(history.state, "", hash);
}
