import { InputError } from "../../checker/errors.ts";
import { createWorld } from "../members/create-world.ts";
import type { Host } from "../members/host.ts";
import type { ProgramSettings } from "../options.ts";
import { Client } from "../provider/client.ts";
import { HttpService } from "../provider/http.ts";
import type { ProviderChart } from "../provider/provider-chart.ts";
import { Chance } from "../runtime/chance.ts";
import { Clock } from "../runtime/clock.ts";
import { drained } from "../runtime/drain.ts";
import { Outside } from "../runtime/outside.ts";
import { asHost, asStep, currentOwner, type Owner } from "../runtime/owner.ts";
import { here, ownCaller } from "../runtime/places.ts";
import type { World } from "../world.ts";
import { Agent } from "./agent.ts";
import { failure, isExpected } from "./failures.ts";
import { type Guide, Navigator } from "./navigator.ts";
import { Offers } from "./offers.ts";
import { Stage } from "./stage.ts";
import type { Offer, StepBook } from "./steps.ts";
import type { Survey } from "./survey.ts";

/** What the executions of a session share. */
export interface Subject {
  readonly body: (world: World) => unknown;
  readonly settings: ProgramSettings;
  readonly steps: StepBook;
  readonly chart: ProviderChart;
  readonly survey: Survey;
  readonly lanes: string[];
}

/** More uses of the world than this in one step are taken for a loop that never waits. */
const SPIN = 1000;

/** All that surrounds the program in one execution. It answers for Node as `Owner`, and for the world as `Host`. */
export class Environment implements Owner, Host {
  readonly stage: Stage;
  readonly client: Client;
  readonly survey: Survey;
  readonly offers: Offers;
  readonly outside: Outside;
  readonly navigator: Navigator;
  readonly clock = new Clock();
  readonly durable = new Map<string, unknown>();
  readonly announced = new Set<string>();
  /** Why the program cannot be checked. It ends the execution. */
  failure: InputError | undefined;
  readonly #subject: Subject;
  readonly #kept: unknown[] = [];
  #http: HttpService | undefined;
  #chance: Chance | undefined;
  #uses = 0;
  #closed = false;

  constructor(subject: Subject, guide: Guide) {
    this.#subject = subject;
    this.survey = subject.survey;
    this.stage = new Stage(subject.settings, subject.steps);
    this.client = new Client(this.stage, subject.chart);
    this.outside = new Outside(subject.survey);
    const agent = new Agent(this.stage, {
      start: (signal) => subject.body(createWorld(this, signal)),
      kill: () => this.#kill(),
      ended: (rejection) => this.#ended(rejection),
    });
    this.offers = new Offers(this.client, this.clock, agent);
    this.navigator = new Navigator(this.stage, agent, guide);
  }

  get http(): HttpService {
    this.#http ??= new HttpService(this);
    return this.#http;
  }

  get chance(): Chance {
    this.#chance ??= new Chance(this);
    return this.#chance;
  }

  /** Runs the program's code. Resolves when that has nothing left to run. */
  enter(action: () => void, asCallback = false): Promise<void> {
    if (asCallback) process.nextTick(() => this.#run(action));
    else this.#run(action);
    return drained();
  }

  #run(action: () => void): void {
    this.#uses = 0;
    this.clock.beginStep();
    try {
      asStep(this, action);
    } catch (error) {
      this.escaped("uncaughtException", error);
    }
  }

  close(): void {
    this.#closed = true;
    this.#kill();
  }

  /** Gives up all that the program waits for, as the death of its process would. */
  #kill(): void {
    for (const giveUp of this.stage.waits) giveUp();
    this.clock.clear();
    this.client.handlers.length = 0;
  }

  #ended(rejection: { readonly error: unknown } | undefined): void {
    this.navigator.programEnded();
    if (!rejection) this.survey.returned = true;
    if (rejection && !isExpected(rejection.error, this.stage)) this.escaped("threw", rejection.error);
  }

  beforeMicrotask(): void {
    const cancel = this.navigator.beforeMicrotask();
    if (cancel) asStep(this, cancel);
  }

  created(type: string, resource: object): void {
    if (!this.clock.adopt(resource)) this.outside.created(type, resource);
    else if (this.#closed) asHost(() => queueMicrotask(() => this.clock.clear()));
    else this.note("timers fire in the order of their deadlines");
  }

  woken(resource?: object): void {
    if (!resource || !this.clock.has(resource)) asHost(() => this.outside.woken(resource));
  }

  escaped(how: Parameters<typeof failure>[0], error: unknown): void {
    // After real I/O, the error is most likely that of a refused connection, and the doubt says more.
    if (this.survey.uncontrolled === undefined) this.misuse(failure(how, error));
  }

  refuse(what: string, advice?: string): void {
    if (advice) this.misuse(new InputError(`The program ${what}${here()}. ${advice}`));
    else this.survey.uncontrolled ??= `${what}${here()}`;
  }

  misuse(error: unknown): void {
    if (!this.navigator.stopped) this.failure ??= failure("threw", error);
  }

  elapsed(): number {
    this.offers.watchesClock ||= ownCaller() !== undefined;
    const slow = this.offers.watchesClock && this.stage.settings.timeouts !== 0;
    this.note(slow ? "one slow wait in a run moves the clock" : "the clock moves when a timer fires");
    return this.clock.now;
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
    const { navigator } = this;
    const overrun = navigator.stepsLeft <= 0;
    if (overrun && !navigator.runningOn) this.survey.sawOverrun(this.stage.settings);
    (overrun || navigator.runningOn ? navigator.inRotation(offers) : navigator.decide(offers))?.take();
  }

  admit(): boolean {
    const caller = currentOwner();
    if (this.#closed) {
      const message = `The program used the world of an earlier run${here()}. Make clients and other state inside its function.`;
      if (caller !== this && caller instanceof Environment) caller.misuse(new InputError(message));
      return false;
    }
    if (caller !== this) throw new InputError(`it was called from outside the run${here()}, as by world.io's work.`);
    if (++this.#uses === SPIN + 1) {
      this.survey.cutShort ??= `The program used the world ${SPIN} times without waiting, and was stopped there.`;
      this.stage.tell("the program goes round a loop that never waits");
    }
    return this.#uses <= SPIN;
  }
}
