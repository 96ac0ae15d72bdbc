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
  const offers = environment.offers.all();
  const idle = offers.every(({ step }) => step.fair === undefined);
  return idle && !environment.stage.ledger.ended ? whenStuck(environment, offers) : decide(environment, offers);
}

function decide(environment: Environment, offers: readonly Offer[]): Offer | undefined | Promise<undefined> {
  const { navigator } = environment;
  return offers.length > 0 && navigator.atLimit ? runOn(environment) : navigator.decide(offers);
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

/** Past `maxSteps`, the rest of the run is one step. After it nothing is offered, so an endless run never settles. */
async function runOn(environment: Environment): Promise<undefined> {
  const { stage, navigator, survey } = environment;
  const limit = RUN_ON * stage.settings.maxSteps;
  survey.sawOverrun(stage.settings);
  const step = stage.steps.get({ actor: "agent", action: "run-on" }, { fair: true });
  const text = `goes on in a fair order for up to ${limit} more steps`;
  if (!stage.ledger.ended && navigator.decide([{ step, lane: "agent", text, wakes: false, take: () => {} }])) {
    const { story } = stage;
    stage.story = undefined;
    await proceedFairly(environment, limit, () => stage.ledger.ended || environment.failure !== undefined);
    stage.story = story;
    stage.tell(stage.ledger.ended ? "the run ends" : "the run has still not ended");
  }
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
  if (!offer.prepare) return environment.enter(offer.take);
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
