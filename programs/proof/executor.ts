// The executions of a proof. Each is an ordinary run, which leaves what the process did in the tree of histories.
import type { Caveat } from "../../checker/caveat.ts";
import type { Property } from "../../checker/property.ts";
import { Judge } from "../../checker/search/judge.ts";
import type { Level } from "../../checker/search/levels.ts";
import { isRestOfRun, type Path, type Step } from "../../checker/step.ts";
import type { Scheduler } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import type { Rules } from "../environment/rules.ts";
import type { Environment, Move } from "../environment/state.ts";
import type { Histories } from "../histories/history.ts";

/** Of the executions that did something new, this many are repeated, and one more for every `REPEAT_SHARE` executions. */
const MIN_REPEATS = 10;
const REPEAT_SHARE = 10;

export interface Host {
  readonly rules: Rules;
  readonly histories: Histories;
  /** Has a reason once the program is known to keep something between runs. Then nothing holds anyway. */
  readonly runsOnce: { readonly reason?: string };
  run(scheduler: Scheduler<View>): Promise<void> | undefined;
  /** Whether the program has done something that no history accounts for, such as real I/O. */
  outOfControl(): boolean;
  readonly caveats: {
    add(caveat: Caveat): void;
    /** Is shown each environment in which a process is at rest. */
    sawPoint(environment: Environment, moves: readonly Move[]): void;
    /** A search has left the `next` level unfinished. */
    sawLevelsLeft(next: number): void;
    /** A run with this many faults was too long to follow. */
    sawOverrun(faults: number): void;
    /** The highest level that has no such run. */
    readonly topLevel: Level;
  };
}

/** What the search has concluded from the histories so far cannot be relied on. */
export class Unusable extends Error {}

export class Executor {
  readonly #host: Host;
  readonly #undecided: () => readonly Property<View>[];
  readonly #decide: (property: Property<View>, path: Path) => void;
  readonly #revisions: number;
  readonly #novel: (readonly Step[])[] = [];
  #executions = 0;
  #repeats = 0;

  constructor(
    host: Host,
    undecided: () => readonly Property<View>[],
    decide: (property: Property<View>, path: Path) => void,
  ) {
    this.#host = host;
    this.#undecided = undecided;
    this.#decide = decide;
    this.#revisions = host.histories.revisions;
  }

  /** Takes the steps, and goes on to the end of the run, whose histories are all needed too. False if they are too many. */
  async execute(schedule: readonly Step[], faults: number): Promise<boolean> {
    const { histories, rules } = this.#host;
    if (schedule.length >= rules.settings.maxSteps) {
      this.#host.caveats.sawOverrun(faults);
      return false;
    }
    const { variety } = histories;
    await this.#run(schedule);
    this.#executions += 1;
    if (histories.variety > variety) this.#novel.push(schedule);
    return true;
  }

  /** The end of a history is executed only once, so a program that keeps state between runs has to be looked for. */
  async repeatSome(): Promise<void> {
    if (this.#host.runsOnce.reason !== undefined) return;
    const due = Math.floor(MIN_REPEATS + this.#executions / REPEAT_SHARE) - this.#repeats;
    for (const schedule of this.#novel.splice(0, due)) {
      this.#repeats += 1;
      await this.#run(schedule);
    }
    // This shows what the last of them has left behind.
    await this.#run([]);
  }

  /** Call it after any run of the session. */
  requireUsable(): void {
    if (this.#host.outOfControl() || this.#host.histories.revisions > this.#revisions) throw new Unusable();
  }

  async #run(schedule: readonly Step[]): Promise<void> {
    // No set of states shows a run that goes on for ever, so these runs are judged for that.
    const judges = this.#undecided()
      .filter(({ kind }) => kind === "eventually")
      .map((property) => ({ property, judge: new Judge(property) }));
    let taken = 0;
    await this.#host.run((point) => {
      const wanted = schedule[taken++]?.id;
      const step = wanted === undefined ? point.steps[0] : point.steps.find(({ id }) => id === wanted);
      for (const { judge } of judges) if (judge.see(point) && step) judge.took(step);
      return step;
    });
    this.requireUsable();
    for (const { property, judge } of judges) {
      const last = judge.taken.at(-1);
      if (judge.state === "found" && last && isRestOfRun(last)) this.#decide(property, judge.path());
    }
  }
}
