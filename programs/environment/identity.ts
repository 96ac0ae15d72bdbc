import { memo } from "../../checker/support/memo.ts";
import type { Due, Environment } from "./state.ts";

/** Makes the keys by which a search knows equal environments. Most parts outlive many steps, so each is serialized once. */
export class Identities {
  readonly #byObject = new WeakMap<object, number>();
  readonly #byText = new Map<string, number>();

  /** Equal only for environments with the same steps, the same futures and the same views. */
  keyOf(environment: Environment): string {
    const { ledger, woken, slowWait } = environment;
    // With this type, a new field cannot be forgotten.
    const parts: Record<keyof Environment, string | number | boolean> = {
      ledger: `${ledger.cancelled && ledger.cancelSource} ${ledger.ended}${this.#list(ledger.calls)}`,
      shown: this.#number(environment.shown),
      left: this.#number(environment.left),
      operations: this.#list(environment.operations),
      keyOwners: this.#number(environment.keyOwners),
      due: this.#moves(environment.due),
      timeouts: this.#moves(environment.timeouts),
      waits: this.#list(environment.waits),
      facts: this.#number(environment.facts),
      choices: environment.choices.map(({ step }) => step.id).join(),
      clock: this.#number(environment.clock),
      faults: environment.faults,
      started: +environment.started,
      cancelIsHeld: +environment.cancelIsHeld,
      mayCrashLate: +environment.mayCrashLate,
      woken: +(woken && slowWait === "unused"),
      signalHasListener: +environment.signalHasListener,
      listening: +environment.listening,
      slowWait,
      ownClock: +environment.ownClock,
    };
    return Object.values(parts).join();
  }

  /** The order of moves matters only for numbering those with the same name, and this stable sort keeps those in order. */
  #moves(moves: readonly Due[]): string {
    const sorted = moves.length < 2 ? moves : moves.toSorted((a, b) => this.#number(a.step) - this.#number(b.step));
    return this.#list(sorted);
  }

  #list(parts: readonly object[]): string {
    let text = "";
    for (const part of parts) text += ` ${this.#number(part)}`;
    return text;
  }

  #number(part: object): number {
    let number = this.#byObject.get(part);
    if (number === undefined) {
      const data = "step" in part ? { ...part, step: this.#number(part.step as object) } : part;
      number = memo(this.#byText, JSON.stringify(data), () => this.#byText.size);
      this.#byObject.set(part, number);
    }
    return number;
  }
}
