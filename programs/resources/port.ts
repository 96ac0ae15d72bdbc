// Everything that a program touches, beside the provider and the clock, is a resource. It runs beside the process, so its
// state is a function of the wakes too, and it reaches the search through a port. Adding a resource changes its own
// folder, its option, and the list in `all.ts`.
import type { Caveat } from "../../checker/caveat.ts";
import type { StepName } from "../../checker/step.ts";
import type { Leak } from "../../models/program-facts.ts";
import type { Intercepts } from "../../sandbox/owner.ts";
import { currentOwner } from "../../sandbox/owner.ts";
import type { ProgramSettings } from "../options.ts";
import { guard } from "../process/arguments.ts";
import type { Faults } from "../process/endings.ts";
import { Parent } from "../process/parent.ts";
import { Process } from "../process/process.ts";
import { SET_UP } from "../process/set-up.ts";
import type { Application, IdlePoolLines } from "../process/supervisor.ts";
import type { OfferOptions, WaitOptions } from "../process/waits.ts";
import type { AnswerWake, Call, Cost, LedgerFact, Offer, Way } from "../seam.ts";
import type { World } from "../world-interface.ts";
import type { Protocol } from "./protocol.ts";

type Parts = Readonly<Record<string, unknown>>;

export interface Resource {
  /** The parts that it adds to the view, with the values that they have until it shows others. */
  readonly shows?: Parts | ((settings: ProgramSettings) => Parts);
  /** See `Session.mistake`. */
  mistake?(settings: ProgramSettings): string | undefined;
  /** Called once for each session. The function that it returns is called once for each execution. */
  open(settings: ProgramSettings): (port: Port) => Attachment;
}

export function shownAtFirst(resources: readonly Resource[], settings: ProgramSettings): Parts {
  return Object.assign({}, ...resources.map(({ shows }) => (typeof shows === "function" ? shows(settings) : shows)));
}

/** A resource in one execution. It outlives the program's crashes. */
export interface Attachment
  extends Partial<
    Pick<Application, "withoutValues" | "beforeWake" | "beforeRequest" | "afterStep" | "unfinished" | "whyStuck">
  > {
  /** The functions that it adds to the world. */
  readonly world?: Partial<World>;
  /** The connections to outside the run that it serves. */
  readonly protocol?: Protocol;
  /** The parts of Node that it stands in for. */
  readonly intercepts?: Partial<Intercepts>;
}

/** What the search needs to know of an offered step. */
export interface About extends Omit<Way, "step">, Pick<Offer, "awaited" | "lasting">, OfferOptions {
  /** Other steps, of which one may come in its place. */
  readonly instead?: readonly Way[];
}

export class Port {
  readonly #process: Process;

  constructor(process: Process) {
    this.#process = process;
  }

  /** The port of the program whose code is running, if any is. */
  static current(): Port | undefined {
    const owner = currentOwner();
    return owner instanceof Process ? new Port(owner) : undefined;
  }

  /** A step that the search may take. `take` runs, as the program's code, when it does. Returns a function that withdraws it. */
  offer(step: StepName, about: About, take: (wake: AnswerWake) => void): () => void {
    const { fair, fault, kind, quick, awaited, lasting, instead = [] } = about;
    const ways = [{ step, fair, fault, kind, quick }, ...instead];
    return this.offerAll({ ways, awaited, lasting }, take, about);
  }

  /** The same for any number of ways, of which `take` gets the one that is taken. With none, it is only a wait. */
  offerAll(offer: Omit<Offer, "type">, take: (wake: AnswerWake) => void, options?: OfferOptions): () => void {
    return this.#process.waits.offer({ type: "offer", ...offer }, take, options);
  }

  /** An offer, or a call to the provider, as a promise that a signal can end. */
  wait<T>(request: Offer | Call, options: WaitOptions<T>): Promise<T> {
    return this.#process.waits.start(request, options);
  }

  /** Returns a rejected promise if the signal has aborted. `unsent` then names the request, for the story. */
  refuseAborted(signal: AbortSignal | undefined, unsent?: () => string): Promise<never> | undefined {
    return this.#process.waits.refuseAborted(signal, unsent);
  }

  /** The program has looked at something in which the variants of this answer differ, so the search must try them. */
  inspect({ wait }: AnswerWake): void {
    this.#process.submit({ type: "inspect", wait });
  }

  /** Returns the index of the value that the search picks, at once. With `others`, each value but the first is that fault. */
  choose(label: string, values: readonly string[], others?: Cost): number {
    return this.#process.choose(label, values, others);
  }

  record(fact: LedgerFact): void {
    this.#process.submit({ type: "record", fact });
  }

  /** Sets what predicates read under this name. It is plain data that is never changed. A story has `told` in its place. */
  show(name: string, value: unknown, told?: unknown): void {
    this.#process.submit({ type: "show", name, value }, { value: told });
  }

  /** The same, for one more item of a list. */
  append(name: string, value: unknown, told?: unknown): void {
    this.#process.submit({ type: "append", name, value }, { value: told });
  }

  caveat(caveat: Caveat): void {
    this.#process.caveat(caveat);
  }

  /** Adds a clause to the story of the step. It names its `lane`, if that is not the step's. */
  tell(clause: string, lane?: string): void {
    this.#process.tell(clause, lane);
  }

  /** While `isOpen`, this is a leak of a run that has ended. */
  watchBody(text: string, isOpen: () => boolean): void {
    this.#process.leaks.watchBody(text, isOpen);
  }

  /** The same for any kind. */
  watch(kind: Leak["kind"], text: string, isOpen: () => boolean): void {
    this.#process.leaks.watch(kind, text, isOpen);
  }

  /** See the request `hurry-timer`. */
  hurryTimer(timer: number): void {
    this.#process.submit({ type: "hurry-timer", timer });
  }

  /** The timer does nothing but close a connection. */
  parkTimer(timer: number): void {
    this.#process.submit({ type: "park-timer", timer });
  }

  /**
   * Call it in the cancel's step. If the cancel is a call of `world.stopWith`'s function, the ledger loses it until the
   * function that is returned is called.
   */
  deferCancel(): (() => void) | undefined {
    const defer = (deferred: boolean): void => {
      this.#process.cancel.isDeferred = deferred;
      this.#process.submit({ type: "defer-cancel", deferred });
    };
    if (this.#process.cancel.stop === undefined) return undefined;
    defer(true);
    return () => defer(false);
  }

  /** Those of all the resources. */
  get protocols(): readonly Protocol[] {
    return this.#process.application.protocols as Protocol[];
  }

  get idlePools(): IdlePoolLines {
    return this.#process.application.idlePools;
  }

  /** Nothing holds from now on. Returns the error for the code that tried it, whose stack `where` has. */
  refuseProtocol(what: string, where: Error): Error {
    return this.#process.refuseProtocol(what, where);
  }

  /** `cleanUp` runs, as the host's code, at a crash or when the execution is over. */
  onDeath(cleanUp: () => void): void {
    this.#process.onDeath(cleanUp);
  }

  /** The run has just ended, and a crash can still come ahead of that. */
  allowLateCrash(): void {
    this.#process.submit({ type: "allow-late-crash" });
  }

  /** The running code, as the parent of a process that it is about to start. */
  parent(): Parent {
    return new Parent(this.#process);
  }

  /** Runs one function of the world, unless the program has been stopped. Bad arguments end the check. */
  use<T>(member: string, firstArgument: string, action: () => T): T | undefined {
    return guard(this.#process, member, firstArgument, action);
  }

  /** The run's date. If anything comes to depend on it, call `readDate` in the same step. */
  peekDate(): number {
    return this.#process.peekDate();
  }

  readDate(): number {
    return this.#process.date();
  }

  /** Ends the check, whatever the program catches. */
  fail(error: unknown): void {
    this.#process.fail(error);
  }

  /** Keeps a value from the garbage collector for as long as the execution lasts. */
  keep(value: unknown): void {
    this.#process.keep(value);
  }

  withoutValues(text: string): string {
    return this.#process.application.withoutValues(text);
  }

  /** Whether a story is being told. */
  get narrated(): boolean {
    return this.#process.contexts.narrated;
  }

  /** Whether the run replays a file of format 1, and needs the world as it was then. */
  get asFormat1(): boolean {
    return this.#process.asFormat1;
  }

  get faults(): Faults {
    return this.#process.faults;
  }

  /** Whether the ledger has the cancel. */
  get cancelled(): boolean {
    return this.stopped && !this.#process.cancel.isDeferred;
  }

  /** Whether the program has been told to stop. */
  get stopped(): boolean {
    return this.#process.cancel.arrived;
  }

  /** Whether the execution is over, so that no step will be taken. */
  get closed(): boolean {
    return this.#process.closed;
  }

  /** Whether the running code is the program's, and not that of a test runner that prints one of its values. */
  get isProgram(): boolean {
    return currentOwner() === this.#process;
  }

  /** The label of the other run that the running code works for. */
  get run(): string | undefined {
    return this.#process.setUp.isFixed ? SET_UP : this.#process.contexts.current?.run?.label;
  }

  /** The user's line that led here, as a field to spread. It is known only while a story is told. */
  get place(): { readonly place?: string } {
    const place = this.#process.contexts.place();
    return place === undefined ? {} : { place };
  }

  /** The UUIDs that the program has drawn. */
  get uuids(): ReadonlySet<string> {
    return this.#process.random.uuids;
  }
}
