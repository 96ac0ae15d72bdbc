import type { Hop } from "../../checker/scene.ts";
import { emptyLedger, type Fact, type Ledger, record } from "../../models/ledger.ts";
import type { faults } from "../../models/options.ts";
import type { ProgramSettings } from "../options.ts";
import type { Offer, StepBook } from "./steps.ts";

/** A step that is due: a delivery, or the end of a pause. */
export interface Due extends Offer {
  /** While this gives false, it is not offered. */
  ready?(): boolean;
  /** Whether it is a request that may still be in the program's process, and so die with it. */
  unsent?(): boolean;
  /** What may happen to it instead. */
  faults?(): Offer[];
}

/** What the parts of one execution share: the facts so far, what is due, and what is left of the budgets. */
export class Stage {
  readonly settings: ProgramSettings;
  readonly steps: StepBook;
  readonly left: Record<(typeof faults)[number], number>;
  ledger: Ledger = emptyLedger();
  marks: readonly string[] = [];
  /** Oldest first. */
  readonly due: Due[] = [];
  readonly timeouts: Offer[] = [];
  /** What the program's process is waiting for. Each function gives up one wait, without telling the program. */
  readonly waits = new Set<() => void>();
  /** The reasons of the signals that have ended a wait. The program may end with one of them. */
  readonly abortReasons: unknown[] = [];
  /** The facts since the last point, to compare with other runs of the same schedule. */
  trail = "";
  /** What has happened since the last point, in a run that is narrated. */
  story: { lane: string; clauses: string[]; hops: Hop[] } | undefined;

  constructor(settings: ProgramSettings, steps: StepBook) {
    this.settings = settings;
    this.steps = steps;
    const { drop, duplicate, error, decline, crash } = settings;
    this.left = { drop, duplicate, error, decline, crash };
  }

  record(fact: Fact): void {
    this.ledger = record(this.ledger, fact);
    this.trail += `, ${"status" in fact ? fact.status : fact.type}${"call" in fact ? ` ${fact.call}` : ""}`;
  }

  mark(name: string): void {
    this.marks = [...this.marks, name];
    this.trail += `, mark ${name}`;
    this.tell(`marks "${name}"`, "agent");
  }

  /** Adds a clause to the story. With a `subject` other than the step's lane, the clause names it. */
  tell(clause: string, subject?: string): void {
    this.story?.clauses.push(subject && subject !== this.story.lane ? `the ${subject} ${clause}` : clause);
  }

  hop({ from, to, label }: Omit<Hop, "fate">, fate: Hop["fate"]): void {
    this.story?.hops.push({ from, to, label, fate });
  }
}

export function remove<T>(items: T[], item: T): void {
  const index = items.indexOf(item);
  if (index >= 0) items.splice(index, 1);
}
