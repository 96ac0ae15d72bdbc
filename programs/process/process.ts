// The user's code, running in Node under control. It knows nothing of providers: it submits requests and hears wakes.
//
// Invariants:
// - The program's code runs only within `run`, or in the microtasks that follow it. Anything else is real I/O.
// - What it does depends on its wakes so far and on nothing else. The session checks that.
//
// Where it departs from real Node:
// - A step takes no time. Timers fire when the environment says, and the clocks read what the environment says.
// - Randomness is seeded. HTTP, commands and databases go to the world. A socket that nothing serves is refused,
//   and so is `process.exit` outside a main program.
// - Its changes to the disk stay in memory, and its variables are those that the suite gives.
// - A crash only drops the waits, timers and handlers. The dead program's objects stay in memory.
import { blindSpot, type Caveat, seen } from "../../checker/caveat.ts";
import type { Gist } from "../../checker/scene.ts";
import { InputError } from "../../checker/support/errors.ts";
import { refuseUnseenAddons } from "../../sandbox/addons.ts";
import { here } from "../../sandbox/call-sites.ts";
import { drained } from "../../sandbox/drain.ts";
import { beginWrites } from "../../sandbox/own-writes.ts";
import { asHost, asStep, currentOwner, type Given, type Intercepts, type Owner } from "../../sandbox/owner.ts";
import { RealIo } from "../../sandbox/real-io.ts";
import { realPid } from "../../sandbox/start-up-values.ts";
import { Random } from "../../sandbox/time/random.ts";
import { Timers } from "../../sandbox/time/timers.ts";
import { Withheld } from "../../sandbox/withheld.ts";
import type { Callback, Cost, Origin, ProcessRequest, Story, Wake } from "../seam.ts";
import { Cancel } from "./cancel.ts";
import { Clock } from "./clock.ts";
import { Contexts, type MainProgram } from "./contexts.ts";
import { Faults } from "./endings.ts";
import { type Escape, programError } from "./errors.ts";
import { Leaks } from "./leaks.ts";
import { SET_UP, SetUp } from "./set-up.ts";
import { StepLimits } from "./step-limits.ts";
import type { Application, Supervisor } from "./supervisor.ts";
import { Waits } from "./waits.ts";

/** No process on Linux or macOS has a higher ID. Windows uses multiples of 4. */
export const MAX_PID = 2 ** 22;
/** A program may go on using the disk for ever. */
const MAX_LATE_CALLBACKS = 200;

export class Process implements Owner {
  readonly contexts: Contexts;
  readonly leaks: Leaks;
  readonly cancel: Cancel = new Cancel(this);
  readonly realIo: RealIo;
  readonly withheld: Withheld;
  readonly application: Application;
  readonly faults = new Faults();
  /** The main programs that have been started. */
  readonly mains = new Set<MainProgram>();
  readonly waits: Waits = new Waits(this);
  readonly timers: Timers = new Timers((request) => this.setUp.submitTimer(request));
  readonly setUp: SetUp = new SetUp(this);
  refused = false;
  closed = false;
  readonly #supervisor: Supervisor;
  readonly #clock: Clock;
  readonly #limits: StepLimits = new StepLimits(this);
  readonly #cleanUps = new Set<() => void>();
  #handlers: ((callback: Callback) => unknown)[] = [];
  #random: Random | undefined;
  #lives = 0;
  #ended = false;
  #signalHasListener = false;

  constructor(supervisor: Supervisor, launch: (process: Process) => Application) {
    this.#supervisor = supervisor;
    this.contexts = new Contexts(supervisor.narrated);
    this.leaks = new Leaks(this.contexts, () => this.setUp.isInBackground);
    this.realIo = new RealIo(supervisor.realIo);
    this.#clock = new Clock(this, supervisor);
    this.application = launch(this);
    this.withheld = new Withheld(this.settings);
  }

  /** One step: the process hears the wakes at the time `now`. Resolves when it has nothing left to run. */
  run(wakes: readonly Wake[], now: number): Promise<void> {
    const [first] = wakes;
    const enter = (): Promise<void> => {
      this.#limits.reset();
      this.#clock.now = now;
      // After a timer's callback, `nextTick`s come before promise reactions. Starting from one gives the same order.
      if (first?.type === "timer") process.nextTick(() => this.#step(wakes));
      else this.#step(wakes);
      return drained();
    };
    const prepared = first?.type === "answer" && this.waits.get(first.wait)?.prepare?.();
    return prepared ? prepared.then(enter, (error) => this.fail(error)) : enter();
  }

  /** Ends the execution. Whatever the program still does is ignored. Returns a promise if callbacks are left to finish. */
  close(): Promise<void> | undefined {
    this.#release();
    const { unfinished } = this.application.services;
    return unfinished.size > 0 ? this.#finish(unfinished) : undefined;
  }

  async #finish(unfinished: Iterable<() => void>): Promise<void> {
    let left = MAX_LATE_CALLBACKS;
    for (const callback of unfinished) {
      if (left-- === 0) break;
      try {
        asStep(this, callback);
      } catch {
        // Nothing that the program does now is checked.
      }
      await drained();
    }
    this.#release();
  }

  /** Tells the environment what Node has no hook for. Call it after each step. */
  reportChanges(): void {
    this.timers.reportChanges();
    for (const hooks of this.application.hooks) hooks.afterStep?.();
    if (!this.#ended) {
      const isBlocked = this.contexts.narrated && !this.waits.any && this.timers.size === 0;
      if (isBlocked) this.#supervisor.blockedAt(this.contexts.blockedAt());
      return;
    }
    const leaks = this.leaks.changedList(this.waits.anyAtAll || this.timers.hasImmediate);
    const value = leaks?.map(({ place, byLibrary, ...leak }) => leak);
    if (value) this.submit({ type: "show", name: "leaks", value }, { value: leaks });
    if (this.cancel.source || this.cancel.hasListener === this.#signalHasListener) return;
    this.#signalHasListener = !this.#signalHasListener;
    this.submit({ type: "listen", to: "cancel", listening: this.#signalHasListener });
  }

  submit(request: ProcessRequest, story?: Story): void {
    for (const wake of this.#ask(request, story)) this.#hear(wake);
  }

  /** Returns the index of the value that the search picks. In set-up that is the first. */
  choose(label: string, values: readonly string[], others?: Cost): number {
    return this.setUp.isFixed ? 0 : this.chooseAlways(label, values, others);
  }

  chooseAlways(label: string, values: readonly string[], others?: Cost): number {
    const [wake] = this.#ask({ type: "choose", label, values, others });
    return wake?.type === "choice" ? wake.index : 0;
  }

  tell(text: string, lane?: string, gist?: Gist): void {
    if (this.contexts.narrated && !this.closed && this.main?.alive !== false)
      this.#supervisor.tell(
        { text, lane, place: text ? this.contexts.place() : undefined, ...gist },
        this.contexts.current?.run?.label,
      );
  }

  caveat(caveat: Caveat): void {
    this.#supervisor.caveat(caveat);
  }

  listen(handler: (callback: Callback) => unknown): void {
    this.#handlers.push(handler);
    this.submit({ type: "listen", to: "callbacks", listening: true });
  }

  /** Call it before each use of the world. Returns false if the use is to be ignored, and throws if it is not allowed. */
  admit(): boolean {
    const caller = currentOwner();
    if (this.closed) {
      const message = `The program used the world of an earlier run${here()}. Make clients and other state inside its function, or load their module with world.import.`;
      if (caller !== this && caller instanceof Process) caller.fail(new InputError(message));
      return false;
    }
    if (caller !== this) throw new InputError(`it was called from outside the run${here()}, as by world.io's work.`);
    return this.main?.alive !== false && this.#limits.allowsUse();
  }

  /** Whether the program, or another run, may reject with this error. */
  isNormalEnd(error: unknown): boolean {
    const { cancel, faults } = this;
    if (faults.isBug(error)) return false;
    if (!faults.hadBadAnswer && !cancel.arrived && this.#ask({ type: "ask-faulted" }).length === 0) return false;
    if (error !== cancel.reason && !faults.comesFromWorld(error))
      this.caveat(blindSpot("own-error", "an error of your own after a cancel or a fault"));
    return true;
  }

  fail(error: unknown, how: Escape = "threw"): void {
    this.#supervisor.fail(programError(how, error, this.application.services.withoutValues, this.withheld.advice));
  }

  // The rest is what the sandbox asks of an `Owner`.

  /** After a crash it is one that no real process has, in case the program sends itself a signal. */
  get pid(): number {
    return this.main?.pid ?? (this.#lives > 1 ? MAX_PID + 2 * this.#lives + 1 : realPid);
  }

  get main(): MainProgram | undefined {
    return this.contexts.current?.main;
  }

  get random(): Random {
    this.#random ??= new Random(this);
    return this.#random;
  }

  get settings(): Given {
    return this.application.given;
  }

  get intercepts(): Intercepts {
    return this.application.services;
  }

  beforeMicrotask(resource: object): void {
    const wakes = this.closed ? undefined : this.#supervisor.beforeMicrotask();
    if (wakes) this.#step(wakes);
    this.#limits.countMicrotask(resource);
  }

  created(type: string, resource: object): void {
    if (!this.timers.adopt(resource)) this.realIo.created(type, resource);
    else if (this.closed) asHost(() => queueMicrotask(() => this.timers.clear()));
  }

  woken(resource?: object): void {
    if (!resource || !this.timers.has(resource)) asHost(() => this.realIo.woken(resource));
  }

  escaped(how: Escape, error: unknown, main = this.main): void {
    if (how !== "threw" && main?.escaped(how, error)) return;
    // After real I/O, the error is most likely that of a refused connection, and the doubt says more.
    if (this.#supervisor.realIo.uncontrolled === undefined) this.fail(error, how);
  }

  refuse(what: string, advice: string): never {
    const error = new InputError(`The program ${what}${here()}. ${advice}`);
    this.refused = true;
    this.fail(error);
    throw error;
  }

  refuseProtocol(what: string, where?: Error): Error {
    return this.realIo.refuse(what, where);
  }

  onDeath(cleanUp: () => void): () => void {
    this.#cleanUps.add(cleanUp);
    return () => this.#cleanUps.delete(cleanUp);
  }

  elapsed(): number {
    return this.#clock.elapsed();
  }

  date(): number {
    return this.#clock.date();
  }

  fileTime(): number {
    if (!this.closed) this.#supervisor.readClock(this.#clock.now);
    return this.peekDate();
  }

  peekDate(): number {
    return this.#clock.epoch + this.#clock.now;
  }

  keep<T>(value: T): T {
    this.cancel.keep(value);
    return value;
  }

  /** Submits a request, and returns the wakes that answer it at once. The other run that makes it, if any, sees it too. */
  #ask(request: ProcessRequest, story?: Story): readonly Wake[] {
    if (this.closed) return [];
    const context = this.contexts.capture();
    if (context?.main?.alive === false) return [];
    for (const hooks of this.application.hooks) hooks.beforeRequest?.(request);
    const isSetUps = this.setUp.owns(request);
    if (context === undefined && !isSetUps && !this.contexts.narrated) return this.#supervisor.submit(request);
    const run = isSetUps ? SET_UP : context?.run?.label;
    context?.run?.sawRequest(request);
    context?.main?.sawRequest(request);
    const told = story && this.contexts.narrated && { story };
    const origin: Origin = { ...context?.trail?.origin(), ...(run && { run }), ...told };
    return this.#supervisor.submit(request, origin);
  }

  #step(wakes: readonly Wake[]): void {
    try {
      asStep(this, () => {
        for (const wake of wakes) this.#hear(wake);
      });
    } catch (error) {
      const main = [...this.mains].find((each) => wakes.some((wake) => each.awaits(wake)));
      asStep(this, () => this.escaped("uncaughtException", error, main));
    }
  }

  #hear(wake: Wake): void {
    this.faults.beforeWake(wake, this.waits.any);
    this.setUp.beforeWake(wake);
    for (const hooks of this.application.hooks) hooks.beforeWake?.(wake);
    if (wake.type === "answer") this.waits.get(wake.wait)?.hear(wake);
    else if (wake.type === "timer") this.timers.fire(wake.timer);
    else if (wake.type === "start") this.#start(wake.beforeMidnight);
    else if (wake.type === "callback") for (const handler of [...this.#handlers]) handler({ ...wake.callback });
    // Between two microtasks, the next one's context is already in place.
    else if (wake.type === "cancel") this.contexts.within(undefined, () => this.cancel.arrive(wake.source));
    else if (wake.type === "crash") this.#die();
  }

  #die(): void {
    this.waits.clear();
    this.timers.clear();
    this.leaks.clear();
    for (const cleanUp of this.#cleanUps) asHost(cleanUp);
    this.#cleanUps.clear();
    this.#handlers = [];
    this.cancel.forgetSignal();
  }

  #release(): void {
    this.closed = true;
    this.#die();
    this.cancel.close();
  }

  #start(beforeMidnight = false): void {
    if (beforeMidnight) this.#clock.epoch -= 1;
    beginWrites();
    const life = ++this.#lives;
    this.#ended = false;
    const end = (rejection?: { readonly error: unknown }): void => {
      if (life !== this.#lives) return;
      this.#ended = true;
      this.submit({ type: "record", fact: { type: "end" } });
      this.tell("the run ends");
      this.#supervisor.ended();
      if (!rejection) this.caveat(seen("returned"));
      else if (!this.closed && !this.isNormalEnd(rejection.error)) this.escaped("threw", rejection.error);
    };
    try {
      refuseUnseenAddons(this);
      Promise.resolve(this.application.main()).then(
        () => end(),
        (error) => end({ error }),
      );
    } catch (error) {
      queueMicrotask(() => end({ error }));
    }
  }
}
