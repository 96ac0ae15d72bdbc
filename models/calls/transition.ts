import type { AnyEventObject } from "xstate";
import type { Gist, Hop } from "../../checker/scene.ts";
import { SERVICE, SETTLE } from "../../statecharts/actors/promise-link.ts";
import type { Send } from "../../statecharts/actors/step-result.ts";
import { type Fact, type Ledger, record } from "../ledger.ts";
import { NetworkTransition } from "../network/transition.ts";
import type { ProviderTable } from "../provider/table.ts";
import type { CallCaveats } from "./caveats.ts";
import type { Settling } from "./promises.ts";
import type { CallSettings, Source } from "./settings.ts";
import { type Answer, type ChartOperation, type Outside, settles, type Wait } from "./state.ts";

/** What all the states of one session have in common. */
export interface Rules {
  readonly settings: CallSettings;
  /** In the order of `settings.providers`. */
  readonly tables: readonly ProviderTable[];
  readonly seen: CallCaveats;
}

/** A clause of a step's story, perhaps with an arrow of its drawing. */
export interface Note {
  readonly type: "note";
  /** The subject of the clause, if it needs one. */
  readonly lane?: string;
  readonly text: string;
  readonly hop?: Hop;
  readonly gist?: Gist;
}

/** Builds the next `Outside`, and collects the messages and the story on the way. */
export class Transition extends NetworkTransition<ChartOperation> {
  readonly rules: Rules;
  readonly next: { -readonly [Field in keyof Outside]: Outside[Field] };
  readonly sends: Send[] = [];
  readonly narrated = true;

  constructor(rules: Rules, from: Outside) {
    super();
    this.rules = rules;
    this.next = { ...from };
  }

  /** The calls that are not in the plan are sorted, so that the order of their first facts makes no new state. */
  record(fact: Fact): Ledger {
    let ledger = record(this.next.ledger, fact);
    if (ledger.calls.length > this.next.ledger.calls.length) {
      const known = this.rules.settings.plan.length;
      const others = ledger.calls.slice(known).sort((a, b) => (a.id < b.id ? -1 : 1));
      ledger = { ...ledger, calls: [...ledger.calls.slice(0, known), ...others] };
    }
    this.next.ledger = ledger;
    return ledger;
  }

  operation(call: string): ChartOperation {
    return this.next.operations.find(({ id }) => id === call) as ChartOperation;
  }

  chartOf(call: string): ProviderTable {
    return this.rules.tables[this.operation(call).provider] as ProviderTable;
  }

  source(name: string | undefined): Source | undefined {
    return name === undefined ? undefined : this.rules.settings.sources.get(name);
  }

  send(to: string, event: AnyEventObject): void {
    this.sends.push({ to, event });
  }

  tell(text: string, lane?: string, hop?: Hop, gist?: Gist): void {
    this.send(SERVICE, { type: "note", lane, text, hop, gist } satisfies Note);
  }

  /** The answers in flight to the promise's request are removed too, unless another promise waits for them. */
  endWait(wait: Wait): void {
    const waits = this.next.waits.filter((other) => other !== wait);
    const wanted = (answer: Answer): boolean =>
      wait.kind !== "dispatch" || !settles(answer, wait) || waits.some((other) => settles(answer, other));
    this.next.waits = waits;
    this.next.answers = this.next.answers.filter(wanted);
  }

  settle(wait: Wait, answer: Settling["answer"], choice = 0): void {
    const { call, actor, promise } = wait;
    const receipt = this.hear(call, answer);
    this.endWait(wait);
    this.send(actor, { type: SETTLE, promise, settling: { call, answer, receipt, choice } satisfies Settling });
  }
}
