import type { AnyEventObject, AnyMachineSnapshot, AnyStateMachine } from "xstate";
import { canonical, type Family, restore } from "./actors/family.ts";
import { NOT_STARTED } from "./actors/internals.ts";
import { type OwnMove, ownMoves, type PromiseOutcome, type Trigger } from "./actors/own-moves.ts";
import { type Outcome, Sandbox } from "./actors/sandbox.ts";
import { InputError, messageOf, TooLargeError } from "./errors.ts";

/** How many early transitions an audit runs again, to catch functions whose answers drift. */
const AUDITED = 100;

/** One distinct state of one named actor and its descendants. */
export interface Local {
  /** Its place in `ActorTable.locals`. */
  readonly id: number;
  readonly key: string;
  readonly family: Family;
  /** By event key. */
  readonly reactions: Map<string, Reaction>;
  /** The reaction that first led here. */
  origin?: Reaction;
  own?: readonly (OwnMove & { readonly reaction: Reaction })[];
}

/** A memoised transition. */
export interface Reaction extends Omit<Outcome, "family"> {
  /** Both absent for the initial transition. */
  readonly from: Local | undefined;
  readonly trigger: Trigger | undefined;
  readonly next: Local;
  /** Set once a run has taken it, for coverage. */
  reached: boolean;
}

export interface ActorTableOptions {
  readonly name: string;
  readonly machine: AnyStateMachine;
  readonly input?: unknown;
  readonly outcomes?: Readonly<Record<string, readonly PromiseOutcome[]>>;
  /** Shared by the actors of one system. Without it the table gets its own, from `peers` and `trusted`. */
  readonly sandbox?: Sandbox;
  readonly peers?: readonly string[];
  readonly trusted?: boolean;
}

/** Interns the states of one named actor and memoises its transitions, so XState computes each only once. */
export class ActorTable {
  readonly name: string;
  readonly locals: Local[] = [];
  /** In the order in which they were computed. */
  readonly reactions: Reaction[] = [];
  readonly start: Reaction;
  /** The total length of the keys. */
  characters = 0;
  readonly #options: ActorTableOptions;
  readonly #sandbox: Sandbox;
  readonly #byKey = new Map<string, Local>();

  constructor(options: ActorTableOptions) {
    this.name = options.name;
    this.#options = options;
    this.#sandbox = options.sandbox ?? new Sandbox([options.name, ...(options.peers ?? [])], options.trusted ?? false);
    this.start = this.#compute(undefined, undefined);
    this.start.reached = true;
  }

  react(local: Local, event: AnyEventObject, key = this.#sandbox.eventKey(event)): Reaction {
    let reaction = local.reactions.get(key);
    if (reaction === undefined) {
      reaction = this.#compute(local, { target: this.#sandbox.root(this.name), event });
      local.reactions.set(key, reaction);
    }
    return reaction;
  }

  /** The timers that can fire and the promises that can settle. */
  own(local: Local): NonNullable<Local["own"]> {
    local.own ??= ownMoves(local.family, this.#options.outcomes ?? {}).map((move) => ({
      ...move,
      reaction: this.#compute(local, move.trigger),
    }));
    return local.own;
  }

  /** The XState snapshot. Refs to children give their state in `local` until the table is next used. */
  snapshot(local: Local): AnyMachineSnapshot {
    if (local.family.members.length > 1) restore(local.family);
    return local.family.members[0]?.snapshot as AnyMachineSnapshot;
  }

  /** Refuses the actor if a stored state has changed since it was stored, or a transition now goes elsewhere. */
  audit(): void {
    if (this.#sandbox.trusted) return;
    if (this.locals.some((local) => this.#changed(local))) {
      throw new InputError(
        `The context of actor "${this.name}" was mutated after it was stored. Predicates and actions must not change it in place.`,
      );
    }
    for (const { from, trigger, next, ...outcome } of this.reactions.slice(0, AUDITED)) {
      this.#explaining(trigger, () => this.#confirm(from, trigger, { ...outcome, key: next.key }));
    }
  }

  #changed(local: Local): boolean {
    return canonical(local.family, this.#sandbox).key !== local.key;
  }

  #compute(from: Local | undefined, trigger: Trigger | undefined): Reaction {
    return this.#explaining(trigger, () => {
      const { trusted } = this.#sandbox;
      const { key, family, sends, emits, trail, handled } = this.#execute(from, trigger);
      if (!trusted && from !== undefined && this.#changed(from))
        throw new InputError("it mutates context. Return a new value from assign() instead.");
      if (!trusted) this.#confirm(from, trigger, { key, sends });
      const next = this.#intern(key, family);
      const reaction: Reaction = { from, trigger, next, sends, emits, trail, handled, reached: false };
      next.origin ??= reaction;
      this.reactions.push(reaction);
      return reaction;
    });
  }

  #confirm(
    from: Local | undefined,
    trigger: Trigger | undefined,
    first: Pick<Outcome, "sends"> & { key: string },
  ): void {
    const sent = ({ sends }: Pick<Outcome, "sends">): string =>
      sends.map(({ to, event }) => to + this.#sandbox.eventKey(event)).join();
    const second = this.#execute(from, trigger);
    if (second.key !== first.key || sent(second) !== sent(first)) {
      throw new InputError(
        "a guard or assign is impure: the same state and event gave two different results. (A function created in assign() counts as different each time.)",
      );
    }
  }

  #execute(from: Local | undefined, trigger: Trigger | undefined): Outcome & { key: string } {
    const sandbox = this.#sandbox;
    const outcome =
      from === undefined || trigger === undefined
        ? this.#boot()
        : sandbox.execute(this.name, from.family, (timers) => {
            if (trigger.chain !== undefined) timers.expire(trigger.chain);
            sandbox.relay(trigger.target, trigger.event);
          });
    const before = from?.family.members[0]?.snapshot;
    const after = outcome.family.members[0]?.snapshot;
    // An unhandled rejection that the user declared is behaviour to model. Any other error is a bug in the machine.
    const declared = trigger?.event.type === "xstate.promise.reject" && Object.is(after?.error, trigger.event.data);
    if (after?.status === "error" && after !== before && !declared)
      throw new InputError(`it threw: ${messageOf(after.error)}`, { cause: after.error });
    const untouched =
      from !== undefined &&
      after === before &&
      trigger?.target === sandbox.root(this.name) &&
      !outcome.handled &&
      trigger.chain === undefined;
    return { ...outcome, ...(untouched ? { key: from.key, family: from.family } : canonical(outcome.family, sandbox)) };
  }

  #boot(): Outcome {
    const ref = this.#sandbox.root(this.name);
    const members = [{ ref, snapshot: ref._snapshot, processing: NOT_STARTED, observers: [] }];
    return this.#sandbox.execute(this.name, { members, timers: [], registry: new Map() }, () => {
      ref.logic = this.#options.machine;
      ref.options.input = this.#options.input;
      ref._initState();
      ref.start();
    });
  }

  #intern(key: string, family: Family): Local {
    let local = this.#byKey.get(key);
    if (local === undefined) {
      local = { id: this.locals.length, key, family, reactions: new Map(), origin: undefined, own: undefined };
      this.locals.push(local);
      this.#byKey.set(key, local);
      this.characters += key.length;
    }
    return local;
  }

  /** Says which actor and event an error is about. */
  #explaining<T>(trigger: Trigger | undefined, work: () => T): T {
    try {
      return work();
    } catch (cause) {
      const where = `"${this.name}" ${trigger ? `on the event "${trigger.event.type}"` : "at its start"}`;
      if (cause instanceof TooLargeError) throw new TooLargeError(`In actor ${where}, ${cause.message}`);
      throw new InputError(`Cannot model actor ${where}: ${messageOf(cause)}`, { cause });
    }
  }
}
