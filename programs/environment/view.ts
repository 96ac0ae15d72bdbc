import { strictView } from "../../checker/property.ts";
import type { Step } from "../../checker/step.ts";
import type { Ledger } from "../../models/ledger.ts";
import type { Leak, OtherRun, Wait } from "../../models/program-facts.ts";
import type { View } from "../../models/view.ts";
import { readPart } from "../hashed.ts";
import { isRunning, otherRunsOf } from "./facts.ts";
import type { Environment } from "./state.ts";
import { leaksAtRest, waitsAtRest } from "./waiting.ts";

/** An unref'd timer is not fair, since a script may exit first. In a server, where other runs live, it does fire. */
const willCome = ({ fair, name }: Step): boolean => fair !== undefined || name.action === "timer";

/** What predicates see of a program. Its getters do no work until a predicate reads them. */
class ProgramView {
  readonly ledger: Ledger;
  readonly marks: unknown;
  readonly #environment: Environment;
  readonly #next: readonly Step[] | undefined;

  constructor(environment: Environment, next: readonly Step[] | undefined) {
    this.ledger = environment.ledger;
    this.marks = environment.shown.marks;
    this.#environment = environment;
    this.#next = next;
  }

  get waits(): readonly Wait[] {
    return this.#next ? waitsAtRest(this.#environment) : [];
  }

  get stopped(): boolean {
    return this.#environment.facts.atCancel !== undefined;
  }

  get leaks(): readonly Leak[] {
    return this.#next ? leaksAtRest(this.#environment) : [];
  }

  get files(): unknown {
    return readPart(this.#environment.shown.files);
  }

  get tables(): unknown {
    return readPart(this.#environment.shown.tables);
  }

  get otherRuns(): readonly OtherRun[] {
    const otherRuns = otherRunsOf(this.#environment);
    if (this.#next?.some(willCome) ?? true) return otherRuns;
    return otherRuns.map((run) => (isRunning(run) ? { ...run, state: "stuck" } : run));
  }
}

/** `next` is what can happen next if the process is at rest. It is undefined while the process has code to run. */
export function viewOf(environment: Environment, next: readonly Step[] | undefined): View {
  return strictView(new ProgramView(environment, next), "part", environment.shown) as unknown as View;
}
