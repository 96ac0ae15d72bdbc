import type { Step } from "../../checker/step.ts";
import type { Environment } from "./environment.ts";
import type { Offer } from "./steps.ts";

/** A run past `maxSteps` gets this many times as many steps to come to its end. */
const RUN_ON = 5;
/** The steps that an abandoned run gets, so that its `finally` blocks release what it shares with the next. */
const WIND_DOWN = 100;

/** Executes a program once, from its start, for as long as its guide picks steps. */
export async function execute(environment: Environment): Promise<void> {
  const { stage, navigator, outside, survey } = environment;
  try {
    // Most steps need no waiting, and each `await` costs about as much as a step.
    for (;;) {
      const decision = next(environment);
      const offer = decision instanceof Promise ? await decision : decision;
      if (offer === undefined) break;
      const taking = take(environment, offer);
      if (taking) await taking;
      if (outside.busy || navigator.interrupted) await finishStep(environment);
    }
    survey.sawRun(stage.ledger);
    navigator.stop();
    if (!stage.ledger.ended) await proceedFairly(environment, WIND_DOWN, () => stage.ledger.ended);
  } finally {
    environment.close();
  }
}

function next(environment: Environment): Offer | undefined | Promise<Offer | undefined> {
  if (environment.failure || environment.navigator.stopped) return undefined;
  const offers = environment.offers.all(environment.navigator.woken);
  if (environment.offers.outlivesCrashes) environment.note("no crash after the run's end");
  const idle = !offers.some(isFair);
  return idle && !environment.stage.ledger.ended ? whenStuck(environment, offers) : decide(environment, offers);
}

function decide(environment: Environment, offers: readonly Offer[]): Offer | undefined | Promise<undefined> {
  const { navigator, stage, survey } = environment;
  if (offers.length > 0 && navigator.stepsLeft <= 0) {
    survey.sawOverrun(stage.settings);
    return navigator.decide([restOfRun(stage.steps.runOn)]) && runOn(environment);
  }
  if (!navigator.looping || stage.ledger.ended || !offers.some(isFair)) return navigator.decide(offers);
  // Offered early so that the counterexample of an endless loop shrinks to its first few rounds.
  const shortcut = restOfRun(stage.steps.shortcut);
  const offer = navigator.decide([...offers, shortcut]);
  return offer === shortcut ? runOn(environment) : offer;
}

function isFair({ step }: Offer): boolean {
  return step.fair !== undefined;
}

function restOfRun(step: Step): Offer {
  return { step, lane: "agent", text: "goes on in a fair order, with no more faults", wakes: false, take: () => {} };
}

async function whenStuck(environment: Environment, offers: readonly Offer[]): Promise<Offer | undefined> {
  const { outside, survey } = environment;
  if (await outside.linger()) {
    await outside.settle();
    return next(environment);
  }
  // It may be waiting for real I/O, so this point must not be taken for a run that never settles.
  if (survey.uncontrolled !== undefined) return undefined;
  environment.note("some runs are left waiting with nothing due");
  return decide(environment, offers);
}

/** The rest of the run as one step. After it nothing is offered, so an endless run never settles. */
async function runOn(environment: Environment): Promise<undefined> {
  const { stage, navigator } = environment;
  const { story, settings } = stage;
  const early = navigator.stepsLeft >= 0;
  const limit = RUN_ON * settings.maxSteps + Math.max(0, navigator.stepsLeft);
  const failed = (): boolean => environment.failure !== undefined;
  stage.story = undefined;
  navigator.runningOn = true;
  const over = (): boolean => stage.ledger.ended || failed();
  await proceedFairly(environment, Math.ceil(limit / 2), over);
  // A loop with a deadline is not endless, however many rounds fit before that.
  if (!over()) environment.clock.suspend();
  await proceedFairly(environment, Math.floor(limit / 2), over);
  // A shortcut is no place for a search to find anything else: other runs take the same steps one by one.
  if (early && stage.ledger.ended && story === undefined) return undefined;
  // What is still on its way may be what an `eventually` waits for.
  if (stage.ledger.ended) await proceedFairly(environment, WIND_DOWN, failed);
  stage.story = story;
  stage.tell(stage.ledger.ended ? "the run ends" : `${limit} steps and a month later, the run has still not ended`);
  navigator.decide([]);
  return undefined;
}

async function proceedFairly(environment: Environment, limit: number, done: () => boolean): Promise<void> {
  for (let turn = 0; turn < limit && !done(); turn++) {
    const offer = environment.offers.fair(turn);
    if (offer === undefined) return;
    await take(environment, offer);
    if (environment.outside.busy) await environment.outside.settle();
  }
}

/** If the step runs the program's code, gives a promise that this has nothing left to run. */
function take(environment: Environment, offer: Offer): Promise<void> | undefined {
  if (!offer.wakes) return void offer.take();
  if (!offer.prepare) return environment.enter(offer.take, offer.callback);
  return offer.prepare().then(
    () => environment.enter(offer.take),
    (error) => environment.misuse(error),
  );
}

/** Waits for real I/O, and delivers the cancel of an interrupted step that had no microtask to come before. */
async function finishStep(environment: Environment): Promise<void> {
  await environment.outside.settle();
  const cancel = environment.navigator.overdueCancel();
  if (cancel === undefined) return;
  await environment.enter(cancel);
  await environment.outside.settle();
}
