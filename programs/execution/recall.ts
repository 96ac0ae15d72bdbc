import type { Property } from "../../checker/property.ts";
import type { Step } from "../../checker/step.ts";
import type { Scheduler } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import { cancellable, enabledMoves, hasWorkLeft, isStuck } from "../environment/enabled.ts";
import { take } from "../environment/environment.ts";
import type { Environment, Move } from "../environment/state.ts";
import type { History } from "../histories/history.ts";
import { play, wakesKey } from "../histories/reaction.ts";
import type { Program } from "./execution.ts";
import { type Demand, type Driver, Picker } from "./picker.ts";
import { ProgramPoint } from "./point.ts";

/** Runs share their first steps, so up to this many points are kept with what follows from them. */
const MAX_KEPT = 10_000;

interface Position {
  readonly history: History;
  readonly environment: Environment;
  readonly moves: readonly Move[];
  readonly isStuck: boolean;
  readonly isCancellable: boolean;
  readonly answers: Map<Property<View>, boolean>;
  /** The steps on offer to a run that has no cancel to place. */
  steps: readonly Step[] | undefined;
  /** By the index of a move. */
  readonly next: Position[];
}

/** Runs schedules on the remembered histories, with no process. */
export class Recall {
  readonly #program: Program;
  #start: Position | undefined;
  #revisions = 0;
  #kept = 0;

  constructor(program: Program) {
    this.#program = program;
  }

  /** Returns false where the histories do not say what comes next. An execution can then go on from `picked`. */
  run(scheduler: Scheduler<View>, picked: Step[]): boolean {
    const program = this.#program;
    const { rules } = program;
    let here = this.#first();
    const now = {
      program,
      environment: rules.initial,
      history: here.history,
      atRest: true,
      narration: undefined,
      answers: here.answers as Position["answers"] | undefined,
    };
    let demanded: readonly Demand[] = [];
    const arrive = (next: Position): void => {
      if (next.history !== here.history)
        demanded = next.history.reaction.inspected.flatMap((wait) => picker.variantsFor(wait));
      here = next;
    };
    const driver: Driver = {
      pick(steps, moves) {
        const step = scheduler(new ProgramPoint(steps, moves, demanded, now));
        demanded = [];
        if (step) picked.push(step);
        return step;
      },
      microtasks: () => here.history.microtasks.count,
      measured: () => {},
    };
    const picker = new Picker(rules, driver);
    // An execution treats long runs, loops and stuck runs in ways of its own.
    while (picker.stepsLeft > 1 && !picker.looping && !here.isStuck) {
      const { environment, moves, isCancellable } = here;
      now.environment = environment;
      now.history = here.history;
      now.atRest = environment.choices.length === 0;
      now.answers = here.answers;
      if (!picker.interrupted) here.steps ??= picker.stepsOf(moves, isCancellable);
      const move = picker.pick(moves, isCancellable, picker.interrupted ? undefined : here.steps);
      if (move === undefined) return true;
      const plain = this.#after(here, move);
      if (plain === undefined) return false;
      arrive(plain);
      const { reaction, microtasks } = plain.history;
      if (!picker.interrupted || reaction.opening === undefined) continue;
      if (microtasks.count === undefined) return false;
      now.environment = play(rules, take(rules, environment, move).next, reaction.opening) as Environment;
      now.atRest = false;
      now.answers = undefined;
      if (!picker.placeCancel()) return true;
      picker.takeCancel(true);
      const reached = plain.history.midpoint.follow(rules, (picked.at(-1) as Step).id, now.environment);
      if (reached === undefined) return false;
      arrive(this.#position(reached.history, reached.next));
    }
    return false;
  }

  #first(): Position {
    const { histories, rules } = this.#program;
    const root = histories.root();
    if (this.#start?.history !== root || this.#revisions !== histories.revisions || this.#kept > MAX_KEPT) {
      this.#start = this.#position(root, rules.initial);
      this.#revisions = histories.revisions;
      this.#kept = 0;
    }
    return this.#start;
  }

  /** Where the move leads if no cancel interrupts it. */
  #after(from: Position, move: Move): Position | undefined {
    const { rules } = this.#program;
    const index = from.moves.indexOf(move);
    if (from.next[index]) return from.next[index];
    const { next, wakes } = take(rules, from.environment, move);
    const reached = move.wakes ? from.history.follow(rules, wakesKey(wakes), next) : { history: from.history, next };
    if (reached === undefined || (move.wakes && reached.history.lines === undefined)) return undefined;
    this.#kept += 1;
    from.next[index] = this.#position(reached.history, reached.next);
    return from.next[index];
  }

  #position(history: History, environment: Environment): Position {
    const { rules } = this.#program;
    const moves = enabledMoves(rules, environment);
    return {
      history,
      environment,
      moves,
      isStuck: isStuck(environment, moves),
      isCancellable: cancellable(environment, hasWorkLeft(environment, moves)),
      answers: new Map(),
      steps: undefined,
      next: [],
    };
  }
}
