// Everything that a program touches, beside the provider and the clock, is a resource. It runs beside the process, so its
// state is a function of the wakes too, and it reaches the search through a port. Adding a resource changes its own
// folder, its option, and the list in `all.ts`.
import type { Caveat } from "../../checker/caveat.ts";
import type { Gist } from "../../checker/scene.ts";
import { InputError } from "../../checker/support/errors.ts";
import { statusGist } from "../../models/network/words.ts";
import type { Status } from "../../models/status.ts";
import { currentOwner } from "../../sandbox/owner.ts";
import type { ProgramSettings } from "../options.ts";
import { nonEmpty } from "../process/arguments.ts";
import type { Faults } from "../process/endings.ts";
import { Parent } from "../process/parent.ts";
import { Process } from "../process/process.ts";
import { SET_UP } from "../process/set-up.ts";
import type { Hooks, Services } from "../process/supervisor.ts";
import type { OfferOptions, WaitOptions } from "../process/waits.ts";
import type { AnswerWake, Call, Cost, LedgerFact, Offer } from "../seam.ts";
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
export interface Attachment extends Hooks {
  /** The functions that it adds to the world. */
  readonly world?: Partial<World>;
  /** The connections to outside the run that it serves. */
  readonly protocol?: Protocol;
  readonly services?: Partial<Services>;
}

const NOT_MEMBERS: Readonly<Record<string, string>> = {
  HTTP: "an HTTP request",
  command: "a command",
  socket: "a socket",
};

export class Port {
  /** For what few resources need, such as the clock, the leaks and the death of the process. */
  readonly process: Process;

  constructor(process: Process) {
    this.process = process;
  }

  /** The port of the program whose code is running, if any is. */
  static current(): Port | undefined {
    const owner = currentOwner();
    return owner instanceof Process ? new Port(owner) : undefined;
  }

  /**
   * Steps that the search may take. `take` runs, as the program's code, with the one that it does take. With no ways, it
   * is only a wait. Returns a function that withdraws the offer.
   */
  offer(offer: Omit<Offer, "type">, take: (wake: AnswerWake) => void, options?: OfferOptions): () => void {
    return this.process.waits.offer({ type: "offer", ...offer }, take, options);
  }

  /** An offer, or a call to the provider, as a promise that a signal can end. */
  wait<T>(request: Offer | Call, options: WaitOptions<T>): Promise<T> {
    return this.process.waits.start(request, options);
  }

  /** Returns the index of the value that the search picks, at once. With `others`, each value but the first is that fault. */
  choose(label: string, values: readonly string[], others?: Cost): number {
    return this.process.choose(label, values, others);
  }

  record(fact: LedgerFact): void {
    this.process.submit({ type: "record", fact });
  }

  /** Records an effect that the program has the receipt for at once. See `Fact` for `times`. */
  commit(call: string, times?: number): void {
    this.record({ type: "commit", call, effect: true, times });
    this.record({ type: "receipt", call });
  }

  report(call: string, status: Status): void {
    this.record({ type: "status", call, status });
    this.tell(`${call} is now "${status}"`, undefined, { who: "agent", ...statusGist(call, status) });
  }

  /** Sets what predicates read under this name. It is plain data that is never changed. A story has `told` in its place. */
  show(name: string, value: unknown, told?: unknown): void {
    this.process.submit({ type: "show", name, value }, { value: told });
  }

  /** The same, for one more item of a list. */
  append(name: string, value: unknown, told?: unknown): void {
    this.process.submit({ type: "append", name, value }, { value: told });
  }

  caveat(caveat: Caveat): void {
    this.process.caveat(caveat);
  }

  /** Adds a clause to the story of the step. It names its `lane`, if that is not the step's. */
  tell(clause: string, lane?: string, gist?: Gist): void {
    this.process.tell(clause, lane, gist);
  }

  /** Runs one function of the world, unless the program has been stopped. Bad arguments end the check. */
  use<T>(member: string, firstArgument: string, action: () => T): T | undefined {
    try {
      if (!this.process.admit()) return undefined;
      nonEmpty("The first argument", firstArgument);
      return action();
    } catch (cause) {
      if (!(cause instanceof InputError)) throw cause;
      const error = new InputError(`In ${NOT_MEMBERS[member] ?? `world.${member}()`}: ${cause.message}`);
      this.process.fail(error);
      throw error;
    }
  }

  /** The running code, as the parent of a process or a socket that it is about to start. */
  parent(): Parent {
    return new Parent(this.process);
  }

  withoutValues(text: string): string {
    return this.process.application.services.withoutValues(text);
  }

  /** Whether a story is being told. */
  get narrated(): boolean {
    return this.process.contexts.narrated;
  }

  get faults(): Faults {
    return this.process.faults;
  }

  /** Whether the program has been told to stop. */
  get stopped(): boolean {
    return this.process.cancel.arrived;
  }

  /** Whether the running code is the program's, and not that of a test runner that prints one of its values. */
  get isProgram(): boolean {
    return currentOwner() === this.process;
  }

  /** The label of the other run that the running code works for. */
  get run(): string | undefined {
    return this.process.setUp.isFixed ? SET_UP : this.process.contexts.current?.run?.label;
  }

  /** The user's line that led here, as a field to spread. It is known only while a story is told. */
  get place(): { readonly place?: string } {
    const place = this.process.contexts.place();
    return place === undefined ? {} : { place };
  }
}
