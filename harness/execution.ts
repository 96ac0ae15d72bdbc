import seedrandom from "seedrandom";
import { InputError } from "../checker/errors.ts";
import type { Step } from "../checker/step.ts";
import { Agent } from "./agent.ts";
import { Client } from "./client.ts";
import { Clock } from "./clock.ts";
import { type Host, WorldActions } from "./create-world.ts";
import { failure, isExpected } from "./failures.ts";
import { type Guide, Navigator } from "./navigator.ts";
import { Offers } from "./offers.ts";
import type { ProgramSettings } from "./options.ts";
import { drained, Outside } from "./outside.ts";
import { asHost, asStep, currentOwner, type Owner } from "./owner.ts";
import type { ProviderChart } from "./provider-chart.ts";
import { Stage } from "./stage.ts";
import type { Offer, StepBook } from "./steps.ts";
import type { Survey } from "./survey.ts";
import { here } from "./telling.ts";
import type { World } from "./world.ts";

/** What the executions of a session share. */
export interface Subject {
  readonly body: (world: World) => unknown;
  readonly settings: ProgramSettings;
  readonly steps: StepBook;
  readonly chart: ProviderChart;
  readonly survey: Survey;
  readonly lanes: string[];
}

/** A run past `maxSteps` gets this many times as many steps to come to its end. */
const RUN_ON = 5;
/** The steps that an abandoned run gets, so that its `finally` blocks release what it shares with the next. */
const WIND_DOWN = 100;
/** More uses of the world than this in one step are taken for a loop that never waits. */
const SPIN = 1000;

/** One execution of a program from its start, under a guide. */
export class Execution implements Owner, Host {
  readonly client: Client;
  readonly durable = new Map<string, unknown>();
  readonly survey: Survey;
  /** Why the program cannot be checked. It ends the execution. */
  failure: InputError | undefined;
  readonly #subject: Subject;
  readonly #stage: Stage;
  readonly #clock = new Clock();
  readonly #offers: Offers;
  readonly #outside: Outside;
  readonly #navigator: Navigator;
  readonly #kept: unknown[] = [];
  #phase: "guided" | "abandoned" | "closed" = "guided";
  #random: (() => number) | undefined;
  #uses = 0;

  constructor(subject: Subject, guide: Guide) {
    this.#subject = subject;
    this.survey = subject.survey;
    this.#stage = new Stage(subject.settings, subject.steps);
    this.client = new Client(this.#stage, subject.chart);
    this.#outside = new Outside(subject.survey);
    const actions = new WorldActions(this);
    const agent = new Agent(this.#stage, {
      start: (signal) => subject.body(actions.world(signal)),
      kill: () => this.#kill(),
      ended: (rejection) => this.#ended(rejection),
    });
    this.#offers = new Offers(this.client, this.#clock, agent);
    this.#navigator = new Navigator(this.#stage, agent, {
      ...guide,
      pick: (steps: readonly Step[]) => (this.failure ? undefined : asHost(() => guide.pick(steps))),
    });
  }

  async run(): Promise<void> {
    try {
      for (let offer = await this.#next(); offer !== undefined; ) {
        if (offer.wakes) await this.#wake(offer);
        else offer.take();
        const next = this.#next();
        offer = next instanceof Promise ? await next : next;
      }
      this.survey.sawRun(this.#stage.ledger);
      this.#phase = "abandoned";
      this.#navigator.stop();
      if (!this.#stage.ledger.ended) await this.#proceed(WIND_DOWN, () => this.#stage.ledger.ended);
    } finally {
      this.#phase = "closed";
      this.#kill();
    }
  }

  #next(): Offer | undefined | Promise<Offer | undefined> {
    if (this.failure || this.#navigator.stopped) return undefined;
    const offers = this.#offers.all();
    const idle = offers.every(({ step }) => step.fair === undefined);
    if (idle && !this.#stage.ledger.ended) return this.#whenStuck(offers);
    if (offers.length === 0 || !this.#navigator.atLimit) return this.#navigator.decide(offers);
    return this.#runOn();
  }

  async #whenStuck(offers: Offer[]): Promise<Offer | undefined> {
    if (await this.#outside.linger()) {
      await this.#outside.settle();
      return this.#next();
    }
    // It may be waiting for real I/O, so this point must not be taken for a run that never settles.
    if (this.survey.uncontrolled !== undefined) return undefined;
    this.note("some runs wait for a promise that nothing in the world settles");
    return offers.length > 0 && this.#navigator.atLimit ? this.#runOn() : this.#navigator.decide(offers);
  }

  /** Past `maxSteps`, the rest of the run is one step. After it nothing is offered, so an endless run never settles. */
  async #runOn(): Promise<undefined> {
    const stage = this.#stage;
    const { maxSteps } = stage.settings;
    const limit = RUN_ON * maxSteps;
    this.survey.cutShort ??= `Some runs go on past ${maxSteps} steps (the maxSteps option). A number for the timeouts option makes endless retries and timers finite.`;
    const step = stage.steps.get({ actor: "agent", action: "run-on" }, { fair: true });
    const text = `goes on in a fair order for up to ${limit} more steps`;
    if (!this.#navigator.decide([{ step, lane: "agent", text, wakes: false, take: () => {} }])) return undefined;
    const { story, ledger } = stage;
    stage.story = undefined;
    await this.#proceed(limit, () => this.failure !== undefined);
    stage.story = story;
    if (!ledger.ended) stage.tell(stage.ledger.ended ? "the run ends" : "the run has still not ended");
    this.#navigator.decide([]);
    return undefined;
  }

  async #proceed(limit: number, done: () => boolean): Promise<void> {
    for (let turn = 0; turn < limit && !done(); turn++) {
      const offer = this.#offers.fair(turn);
      if (offer === undefined) return;
      if (offer.wakes) await this.#wake(offer);
      else offer.take();
    }
  }

  /** Takes a step that runs the program's code, and waits until that has nothing left to run. */
  async #wake(offer: Offer): Promise<void> {
    try {
      if (offer.prepare) await offer.prepare();
    } catch (error) {
      return this.misuse(error);
    }
    this.#uses = 0;
    for (let action: (() => void) | undefined = offer.take; action; action = this.#navigator.overdueCancel()) {
      try {
        asStep(this, action);
      } catch (error) {
        this.escaped("uncaughtException", error);
      }
      await drained();
      if (this.#outside.busy) await this.#outside.settle();
    }
  }

  #kill(): void {
    for (const giveUp of this.#stage.waits) giveUp();
    this.#clock.clear();
    this.client.handlers.length = 0;
  }

  #ended(rejection: { readonly error: unknown } | undefined): void {
    this.#navigator.programEnded();
    if (rejection && !isExpected(rejection.error, this.#stage.ledger.cancelled)) this.escaped("threw", rejection.error);
  }

  beforeMicrotask(): void {
    const cancel = this.#navigator.beforeMicrotask();
    if (cancel) asStep(this, cancel);
  }

  created(type: string, resource: object): void {
    if (!this.#clock.adopt(resource)) this.#outside.created(type, resource);
    else if (this.#phase === "closed") asHost(() => queueMicrotask(() => this.#clock.clear()));
    else this.note("timers fire in the order of their deadlines");
  }

  woken(resource?: object): void {
    if (!resource || !this.#clock.has(resource)) asHost(() => this.#outside.woken(resource));
  }

  escaped(how: Parameters<typeof failure>[0], error: unknown): void {
    // After real I/O, the error is most likely that of a refused connection, and the doubt says more.
    if (this.survey.uncontrolled === undefined) this.misuse(failure(how, error));
  }

  refuse(what: string, fatal: boolean): void {
    if (fatal) this.misuse(new InputError(`The program ${what}${here()}. Give the code world.fetch instead.`));
    else this.survey.uncontrolled ??= `${what}${here()}`;
  }

  misuse(error: unknown): void {
    if (this.#phase === "guided" && !this.#navigator.stopped) this.failure ??= failure("threw", error);
  }

  elapsed(): number {
    this.note("the clock moves only when a timer fires");
    return this.#clock.now;
  }

  random(): number {
    this.note("one seeded sequence of random numbers");
    this.#random ??= seedrandom.alea("stopcheck");
    return this.#random();
  }

  keep(value: unknown): void {
    this.#kept.push(value);
  }

  note(bound: string): void {
    this.survey.notes.add(bound);
  }

  useLane(lane: string): void {
    if (!this.#subject.lanes.includes(lane)) this.#subject.lanes.push(lane);
  }

  choose(offers: readonly Offer[]): void {
    if (!this.#navigator.atLimit) this.#navigator.decide(offers)?.take();
    else this.survey.cutShort ??= `Some runs go on past ${this.#stage.settings.maxSteps} steps (the maxSteps option).`;
  }

  admit(): boolean {
    const caller = currentOwner();
    if (this.#phase === "closed") {
      const message = `The program used the world of an earlier run${here()}. Make clients and other state inside its function.`;
      if (caller !== this && caller instanceof Execution) caller.misuse(new InputError(message));
      return false;
    }
    if (caller !== this) throw new InputError(`it was called from outside the run${here()}, as by world.io's work.`);
    if (++this.#uses === SPIN + 1) {
      this.survey.cutShort ??= `The program used the world ${SPIN} times without waiting, and was stopped there.`;
      this.#stage.tell("the program goes round a loop that never waits");
    }
    return this.#uses <= SPIN;
  }
}
