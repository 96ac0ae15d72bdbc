import { getEventListeners } from "node:events";

/** The descriptions of the symbols under which Node keeps a signal's state. Every way of reading it ends there. */
const STATE = ["kAborted", "kReason"];

function fieldOf(signal: AbortSignal, name: string): symbol | undefined {
  return Object.getOwnPropertySymbols(signal).find(({ description }) => description === name);
}

/** Does not count as the program's look at the signal. It is false for a watched one, whose fields are getters. */
export function isPlainlyAborted(signal: AbortSignal): boolean {
  const field = fieldOf(signal, "kAborted");
  return field !== undefined && Object.getOwnPropertyDescriptor(signal, field)?.value === true;
}

/** How many signals `AbortSignal.any` has derived from this one, even through a reference that was taken early. */
function dependants(signal: AbortSignal): number {
  const field = fieldOf(signal, "kDependantSignals");
  return (field && Reflect.get(signal, field)?.size) ?? 0;
}

/**
 * Finds the stretches of code for which it makes no difference whether an abort comes before or after them.
 *
 * With no listener, an abort only changes the signal's state, so code that does not read it cannot tell. A listener
 * can change anything, such as a flag that later code reads, so while there is one, every stretch counts.
 */
export class SignalWatch {
  /** Whether anything has looked at the cancel since the last `poll`. */
  read = false;
  #listened = false;
  readonly #armed: AbortSignal[] = [];

  /** Whether the code that has run since the last call could tell. `signals` are the cancel's and those derived from it. */
  poll(signals: readonly AbortSignal[]): boolean {
    const unknown = signals[0] !== undefined && dependants(signals[0]) >= signals.length;
    const listened =
      unknown || signals.some((signal) => !this.#arm(signal) || getEventListeners(signal, "abort").length > 0);
    const sensitive = this.read || listened || this.#listened;
    this.#listened = listened;
    this.read = false;
    return sensitive;
  }

  /** Returns false if this version of Node keeps the state elsewhere. */
  #arm(signal: AbortSignal): boolean {
    if (this.#armed.includes(signal)) return true;
    const fields = Object.getOwnPropertySymbols(signal).filter(({ description = "" }) => STATE.includes(description));
    if (fields.length < STATE.length) return false;
    for (const field of fields) {
      let value: unknown = Reflect.get(signal, field);
      Object.defineProperty(signal, field, {
        get: () => {
          this.read = true;
          return value;
        },
        set: (next) => {
          value = next;
        },
      });
    }
    this.#armed.push(signal);
    return true;
  }
}
