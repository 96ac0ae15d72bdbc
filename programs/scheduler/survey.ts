import type { Ledger } from "../../models/ledger.ts";
import { faults } from "../../models/options.ts";
import type { ProgramSettings } from "../options.ts";

/** Operation IDs beyond this many are not compared for misspellings. */
const MAX_IDS = 1000;

/** What the runs of a session have shown about the limits of its verdicts. */
export class Survey {
  /** The first thing seen that the scheduler does not control. */
  uncontrolled: string | undefined;
  cutShort: string | undefined;
  /** The most microtasks that a step ran before any cancel. */
  microtasks = 0;
  /** How long to wait, in real milliseconds, each time that a run is left with nothing to do. */
  readonly patience: number[];
  /** What is left of the real milliseconds for waiting on real I/O. */
  waitLeft = 5000;
  /** Whether any run resolved. One that always rejects has probably not done what it was meant to. */
  returned = false;
  readonly notes = new Set<string>();
  readonly #dispatched = new Set<string>();
  readonly #reported = new Set<string>();

  constructor(patience: number[]) {
    this.patience = patience;
  }

  sawReport(id: string): void {
    if (this.#reported.size < MAX_IDS) this.#reported.add(id);
  }

  sawRun({ calls }: Ledger): void {
    for (const { id, dispatches } of calls)
      if (dispatches > 0 && this.#dispatched.size < MAX_IDS) this.#dispatched.add(id);
  }

  sawOverrun({ maxSteps }: ProgramSettings): void {
    this.cutShort ??= `Some runs go on past ${maxSteps} steps (the maxSteps option). A number for the timeouts option makes endless retries and timers finite.`;
  }

  doubt(): string | undefined {
    if (this.uncontrolled !== undefined) {
      return `The program ${this.uncontrolled}, so some orders were not explored. Use the world in its place, or wrap it in world.io().`;
    }
    const [unsent] = this.#unsent();
    const unreported = [...this.#dispatched].find((id) => !this.#reported.has(id));
    if (unsent === undefined || unreported === undefined) return undefined;
    return `The program reports on ${JSON.stringify(unsent)}, which no run dispatches, and never on ${JSON.stringify(unreported)}, which it does. A report needs its operation's ID; for world.fetch, the route option sets that.`;
  }

  bounds(settings: ProgramSettings): string {
    const { timeouts, provider } = settings;
    return [
      `provider ${provider}`,
      ...faults.map((fault) => `${fault} ${settings[fault]}`),
      ...(timeouts === false ? ["no timeouts"] : []),
      ...(typeof timeouts === "number" ? [`early timeouts and timers ${timeouts}`] : []),
      this.#cancelBounds(settings),
      ...[...this.notes].sort(),
      ...(this.#dispatched.size === 0 ? ["no run dispatched anything"] : []),
      ...(this.#reported.size === 0 ? ["no status was ever reported"] : []),
      ...this.#unsent()
        .slice(0, 3)
        .map((id) => `${JSON.stringify(id)} is reported on but never dispatched`),
      ...(this.returned ? [] : ["the program never returned"]),
    ].join(", ");
  }

  #unsent(): string[] {
    return [...this.#reported].filter((id) => !this.#dispatched.has(id)).sort();
  }

  #cancelBounds({ cancel, microtasks }: ProgramSettings): string {
    if (cancel === false) return "no cancel";
    const between = `a cancel (${cancel === "any" ? "any source" : cancel}) between steps`;
    if (microtasks === 0) return `${between} only`;
    return this.microtasks > microtasks
      ? `${between} or before each of a step's first ${microtasks} microtasks (of up to ${this.microtasks})`
      : `${between} or before any microtask (up to ${this.microtasks} in a step)`;
  }
}
