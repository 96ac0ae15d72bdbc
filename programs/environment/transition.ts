import type { Clause, Gist, Hop } from "../../checker/scene.ts";
import { type Fact, type Ledger, record } from "../../models/ledger.ts";
import { NetworkTransition } from "../../models/network/transition.ts";
import { PROVIDER_START, type ProviderTable } from "../../models/provider/table.ts";
import type { FaultKind, Wake } from "../seam.ts";
import { type Facts, otherCall } from "./facts.ts";
import type { Rules } from "./rules.ts";
import type { Environment, ProgramOperation } from "./state.ts";

/** What has happened in one step, in words and messages. */
export interface Narration {
  readonly lane: string;
  readonly clauses: Clause[];
  readonly hops: Hop[];
  /** The line that began the wait, timer or message which the step is about. */
  readonly began?: string | undefined;
}

/** Builds the environment that follows one request or one move. The environment before it is left as it was. */
export class Transition extends NetworkTransition<ProgramOperation> {
  readonly rules: Rules;
  readonly next: { -readonly [Field in keyof Environment]: Environment[Field] };
  readonly wakes: Wake[] = [];
  /** Whether the move being taken delivers only a part of its answer. */
  partial = false;
  readonly #narration: Narration | undefined;

  constructor(rules: Rules, before: Environment, narration: Narration | undefined) {
    super();
    this.rules = rules;
    // Naming the fields is several times faster than a spread, and this runs for every request and move.
    const { ledger, shown, left, operations, keyOwners, due, timeouts, waits, choices, clock, faults } = before;
    const { started, woken, signalHasListener, listening, slowWait, ownClock, facts, cancelIsHeld, mayCrashLate } =
      before;
    // biome-ignore format: one field a line would hide how little this does
    this.next = {
      ledger, shown, left, operations, keyOwners, due, timeouts, waits, choices, clock, faults,
      started, woken, signalHasListener, listening, slowWait, ownClock, facts, cancelIsHeld, mayCrashLate,
    };
    this.#narration = narration;
  }

  get narrated(): boolean {
    return this.#narration !== undefined;
  }

  chartOf(call: string): ProviderTable {
    return this.rules.chartOf(call);
  }

  record(fact: Fact): Ledger {
    const { facts, ledger } = this.next;
    const isOther = "call" in fact && otherCall(facts, fact.call);
    const after = record(isOther ? facts.otherLedger : ledger, fact);
    if (isOther) this.note({ otherLedger: after });
    else this.next.ledger = after;
    return after;
  }

  note(changes: Partial<Facts>): void {
    this.next.facts = { ...this.next.facts, ...changes };
  }

  tell(text: string, lane?: string, hop?: Hop, gist?: Gist): void {
    if (hop) this.hop(hop, hop.fate);
    this.#narration?.clauses.push({ text, lane, ...gist });
  }

  hop(hop: Omit<Hop, "fate">, fate: Hop["fate"]): void {
    this.#narration?.hops.push({ ...hop, fate });
  }

  /** The operation with this ID. It is created when it is first named. */
  operation(id: string): ProgramOperation {
    const { operations } = this.next;
    let operation = operations.find((other) => other.id === id);
    if (operation === undefined) {
      const [receipt, state] = [`ticket-${operations.length + 1}`, PROVIDER_START];
      operation = { id, caller: "tool", receipt, state, keys: [], effective: [], failedKeys: [], arrived: [] };
      this.next.operations = [...operations, operation];
    }
    return operation;
  }

  /** Wakes the process with an answer. The wait stays open. */
  answer(wait: number, answer: string, receipt = "", fault?: FaultKind): void {
    this.wakes.push({ type: "answer", wait, answer, receipt, fault, partial: this.partial || undefined });
  }

  endWait(wait: number): void {
    const { next } = this;
    const unrelated = (item: { readonly wait?: number }): boolean => item.wait !== wait;
    next.waits = next.waits.filter(unrelated);
    next.due = next.due.filter(unrelated);
    if (next.timeouts.length > 0) next.timeouts = next.timeouts.filter(unrelated);
  }
}

export function isWaiting({ waits }: Environment, wait: number): boolean {
  return waits.some((other) => other.wait === wait);
}
