import type { Step } from "../../checker/step.ts";
import type { Scheduler } from "../../checker/system.ts";
import type { View } from "../../models/view.ts";
import { cancellable, enabledMoves, hasWorkLeft, isStuck } from "../environment/enabled.ts";
import { take } from "../environment/environment.ts";
import type { Environment } from "../environment/state.ts";
import { play, wakesKey } from "../histories/reaction.ts";
import type { Program } from "./execution.ts";
import { type Driver, Picker } from "./picker.ts";
import { ProgramPoint } from "./point.ts";

/**
 * Runs a schedule on the remembered histories, with no process. Returns false where they do not say what comes next.
 * `picked` then has the steps so far, for an execution to go on from.
 */
export function recall(program: Program, scheduler: Scheduler<View>, picked: Step[]): boolean {
  const { rules, interruptions, observations } = program;
  const now = { program, environment: rules.initial, atRest: true, narration: undefined };
  let history = program.histories.root();
  const driver: Driver = {
    pick(steps) {
      const step = scheduler(new ProgramPoint(steps, [], now));
      if (step) picked.push(step);
      return step;
    },
    microtasks: () => history.microtasks.count,
    measured: () => {},
  };
  const picker = new Picker(rules, interruptions, driver);
  // An execution treats long runs, loops and stuck runs in ways of its own.
  while (picker.stepsLeft > 1 && !picker.looping) {
    const { environment } = now;
    const moves = enabledMoves(rules, environment);
    now.atRest = environment.choices.length === 0;
    if (isStuck(environment, moves)) return false;
    if (now.atRest) observations.sawPoint(environment, moves);
    const move = picker.pick(moves, cancellable(environment, hasWorkLeft(environment, moves)));
    if (move === undefined) return true;
    const { next, wakes } = take(rules, environment, move);
    let reached = move.wakes ? history.follow(rules, wakesKey(wakes), next) : { history, next };
    const opening = picker.interrupted ? reached?.history.reaction.opening : undefined;
    if (reached && opening) {
      history = reached.history;
      if (history.microtasks.count === undefined) return false;
      now.environment = play(rules, next, opening) as Environment;
      now.atRest = false;
      if (!picker.placeCancel()) return true;
      picker.takeCancel(true);
      reached = history.midpoint.follow(rules, (picked.at(-1) as Step).id, now.environment);
    }
    if (reached === undefined) return false;
    history = reached.history;
    now.environment = reached.next;
  }
  return false;
}
