// The main loop of an execution: list the moves, pick one, take it.
import { channel } from "node:diagnostics_channel";
import { count } from "../../checker/search/budget.ts";
import { createStep, REST_OF_RUN, type Step } from "../../checker/step.ts";
import { InputError } from "../../checker/support/errors.ts";
import { isFair, isOver, isStuck } from "../environment/enabled.ts";
import type { Move } from "../environment/state.ts";
import { runResets } from "../process/resets.ts";
import { ON_DISK } from "../seam.ts";
import type { Execution } from "./execution.ts";

/** Hears `undefined` when an execution starts, then each step's name, so that an endless loop can be placed. */
export const progress = channel("stopcheck:step");

/** A run past `maxSteps` gets this many times as many steps to come to its end. */
const RUN_ON = 5;
/** Of those, a call on the disk counts for this much. A sound program may read thousands of files. */
const DISK_STEP = 1 / 16;
/** The steps that an abandoned run gets, so that its `finally` blocks release what it shares with the next. */
const WIND_DOWN = 100;

const MAX_SET_UP_STEPS = 10_000;

const runOnStep = createStep({ actor: "agent", action: REST_OF_RUN }, { fair: true });
const restOfRun = (step: Step): Move => ({ type: "run-on", step, wakes: false });
/** Stands for the rest of a run that has reached `maxSteps`. */
const runOnMove = restOfRun(runOnStep);
/** The same, taken early, so that the counterexample of an endless loop shrinks to its first few rounds. */
const shortcut = restOfRun({ ...runOnStep, fair: undefined, weight: 0.05, idle: true });

/** Executes a program once, from its start, for as long as its driver picks steps. */
export async function execute(execution: Execution): Promise<void> {
  const { picker, process } = execution;
  progress.publish(undefined);
  runResets();
  try {
    // Most steps need no waiting, and each `await` costs about as much as a step.
    for (;;) {
      const decision = next(execution);
      const move = decision instanceof Promise ? await decision : decision;
      if (move === undefined) break;
      const running = execution.take(move);
      if (running) await running;
      if (process.realIo.busy || picker.interrupted) await finishStep(execution);
      if (process.setUp.isFixed) await finishSetUp(execution);
    }
    picker.stop();
    // The story of an error is read once the execution is over, and ends here.
    if (execution.failure) execution.endStory();
    if (!hasEnded(execution)) await proceedFairly(execution, WIND_DOWN, () => hasEnded(execution));
  } finally {
    const finishing = process.close();
    if (finishing) await finishing;
  }
}

const hasEnded = ({ environment }: Execution): boolean => isOver(environment);

function next(execution: Execution): Move | undefined | Promise<Move | undefined> {
  if (execution.failure || execution.picker.stopped) return undefined;
  const moves = execution.moves();
  return isStuck(execution.environment, moves) ? whenStuck(execution, moves) : decide(execution, moves);
}

function decide(execution: Execution, moves: readonly Move[]): Move | undefined | Promise<undefined> {
  const { picker } = execution;
  if (moves.length > 0 && picker.stepsLeft <= 0) {
    execution.sawOverrun();
    return execution.pick([runOnMove]) && runOn(execution);
  }
  if (!picker.looping || hasEnded(execution) || !moves.some(isFair)) return execution.pick(moves);
  const move = execution.pick([...moves, shortcut]);
  return move === shortcut ? runOn(execution) : move;
}

async function whenStuck(execution: Execution, moves: readonly Move[]): Promise<Move | undefined> {
  const { realIo, application } = execution.process;
  const excuse = application.hooks.map((hooks) => hooks.whyStuck?.()).find(Boolean);
  if (excuse) {
    execution.realIo.uncontrolled ??= excuse;
    return undefined;
  }
  if (await realIo.awaitWakeUp()) {
    await realIo.settle();
    return next(execution);
  }
  // It may be waiting for real I/O, so this point must not be taken for a run that never settles.
  if (execution.realIo.uncontrolled !== undefined) return undefined;
  return decide(execution, moves);
}

/** Takes the rest of the run as one step. No move follows it, so a run that has still not ended never settles. */
async function runOn(execution: Execution): Promise<undefined> {
  const { picker, narration } = execution;
  const early = picker.stepsLeft >= 0;
  const limit = RUN_ON * execution.program.rules.settings.maxSteps + Math.max(0, picker.stepsLeft);
  const failed = (): boolean => execution.failure !== undefined;
  const over = (): boolean => hasEnded(execution) || failed();
  execution.narration = undefined;
  execution.runningOn = true;
  await proceedFairly(execution, Math.ceil(limit / 2), over);
  // Halfway through, the clock jumps one month, so that code which polls until a deadline can finish.
  if (!over()) execution.passMonth();
  await proceedFairly(execution, Math.floor(limit / 2), over);
  // A search is not shown where a shortcut ends well: other runs take the same steps one by one.
  if (early && hasEnded(execution) && narration === undefined) return undefined;
  // What is still on its way may be what an `eventually` waits for.
  if (hasEnded(execution)) await proceedFairly(execution, WIND_DOWN, failed);
  execution.narration = narration;
  const text = hasEnded(execution) ? "the run ends" : `${limit} steps and a month later, the run has still not ended`;
  narration?.clauses.push({ text });
  execution.rest();
  execution.pick([]);
  return undefined;
}

async function proceedFairly(execution: Execution, limit: number, done: () => boolean): Promise<void> {
  const { realIo } = execution.process;
  for (let turn = 0, spent = 0; spent < limit && !done(); turn++) {
    const move = execution.fairMove(turn);
    if (move === undefined) return;
    spent += move.step.kind === ON_DISK ? DISK_STEP : 1;
    await execution.take(move);
    if (realIo.busy) await realIo.settle();
  }
}

async function finishSetUp(execution: Execution): Promise<void> {
  const { setUp, realIo } = execution.process;
  const fail = (why: string): void =>
    execution.fail(
      new InputError(`The work of world.setup() never ends: ${why}. Await only what makes the application ready.`),
    );
  for (let steps = 0; setUp.isFixed && !execution.failure; steps++) {
    if (steps === MAX_SET_UP_STEPS) return fail(`it has taken ${count(steps)} steps`);
    const taken = await execution.takeSetUpStep();
    if (taken === false && !(await realIo.awaitWakeUp())) return fail("it waits for something that nothing will bring");
    if (realIo.busy) await realIo.settle();
  }
}

/** Waits for real I/O, and delivers the cancel of an interrupted step that had no microtask for it to come before. */
async function finishStep(execution: Execution): Promise<void> {
  const { realIo } = execution.process;
  await realIo.settle();
  const cancel = execution.dueCancel(true);
  if (cancel === undefined) return;
  await execution.take(cancel);
  await realIo.settle();
}
