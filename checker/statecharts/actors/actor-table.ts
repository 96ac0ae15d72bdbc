import type { AnyEventObject, AnyMachineSnapshot, AnyStateMachine } from "xstate";
import { InputError, messageOf, TooLargeError } from "../../errors.ts";
import { canonical, type Family, restore } from "./family.ts";
import { NOT_STARTED, STOPPED } from "./internals.ts";
import { emptyTrail, type Outcome, type Send } from "./outcome.ts";
import { type OwnMove, ownMoves, type PromiseOutcome, type Trigger } from "./own-moves.ts";
import { withoutChance } from "./purity.ts";
import { Sandbox } from "./sandbox.ts";

/** How many early transitions an audit runs again, to catch functions whose answers drift. */
const AUDITED = 100;

/** One distinct state of one named actor and its descendants. */
export interface ActorState {
  /** Its place in `ActorTable.locals`. */
  readonly id: number;
  readonly key: string;
  readonly family: Family;
  /** By event key. */
  readonly reactions: Map<string, Reaction>;
  /** Set if the actor has stopped: its reaction to every event. */
  ignoring?: Reaction;
  /** The reaction that first led here. */
  origin?: Reaction;
  own?: readonly (OwnMove & { readonly reaction: Reaction })[];
}

/** A memoised transition. */
export interface Reaction extends Omit<Outcome, "family"> {
  /** Both are absent for the initial transition. */
  readonly from: ActorState | undefined;
  readonly trigger: Trigger | undefined;
  readonly next: ActorState;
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
  readonly locals: ActorState[] = [];
  /** In the order in which they were computed. */
  readonly reactions: Reaction[] = [];
  readonly start: Reaction;
  /** The total length of the keys. */
  characters = 0;
  readonly #options: ActorTableOptions;
  readonly #sandbox: Sandbox;
  readonly #byKey = new Map<string, ActorState>();

  constructor(options: ActorTableOptions) {
    this.name = options.name;
    this.#options = options;
    this.#sandbox = options.sandbox ?? new Sandbox([options.name, ...(options.peers ?? [])], options.trusted ?? false);
    this.start = this.#compute(undefined, undefined);
    this.start.reached = true;
  }

  react(local: ActorState, event: AnyEventObject, eventKey?: string): Reaction {
    if (local.ignoring !== undefined) return local.ignoring;
    const key = eventKey ?? this.#sandbox.eventKey(event);
    let reaction = local.reactions.get(key);
    if (reaction === undefined) {
      reaction = this.#compute(local, { target: this.#sandbox.root(this.name), event });
      local.reactions.set(key, reaction);
    }
    return reaction;
  }

  /** The timers that can fire and the promises that can settle. */
  own(local: ActorState): NonNullable<ActorState["own"]> {
    local.own ??= ownMoves(local.family, this.#options.outcomes ?? {}).map((move) => ({
      ...move,
      reaction: this.#compute(local, move.trigger),
    }));
    return local.own;
  }

  /** The XState snapshot. Refs to children give their state in `local` until the table is next used. */
  snapshot(local: ActorState): AnyMachineSnapshot {
    if (local.family.members.length > 1) restore(local.family);
    return local.family.members[0]?.snapshot as AnyMachineSnapshot;
  }

  /** Refuses the actor if a stored state has changed since it was stored, or a transition now goes elsewhere. */
  audit(pulse: () => void): void {
    if (this.#sandbox.trusted) return;
    for (const local of this.locals) {
      pulse();
      if (!this.#changed(local)) continue;
      throw new InputError(
        `The context of actor "${this.name}" was mutated after it was stored. Predicates and actions must not change it in place.`,
      );
    }
    for (const { from, trigger, next, sends } of this.reactions.slice(0, AUDITED)) {
      this.#explaining(trigger, () => this.#confirm(from, trigger, next.key, sends));
    }
  }

  #changed(local: ActorState): boolean {
    return canonical(local.family, this.#sandbox).key !== local.key;
  }

  #compute(from: ActorState | undefined, trigger: Trigger | undefined): Reaction {
    return this.#explaining(trigger, () => {
      const { trusted } = this.#sandbox;
      const outcome = trusted
        ? this.#execute(from, trigger)
        : withoutChance(this.#sandbox.refuseChance, () => this.#execute(from, trigger));
      const { sends, emits, trail, handled } = outcome;
      if (!trusted && from !== undefined && this.#changed(from))
        throw new InputError("it mutates context. Return a new value from assign() instead.");
      const { key, family } = canonical(outcome.family, this.#sandbox);
      if (!trusted) this.#confirm(from, trigger, key, sends);
      const next = this.#intern(key, family);
      const reaction: Reaction = { from, trigger, next, sends, emits, trail, handled, reached: false };
      next.origin ??= reaction;
      this.reactions.push(reaction);
      return reaction;
    });
  }

  /** Runs a transition again, which must give the same state and the same messages. */
  #confirm(from: ActorState | undefined, trigger: Trigger | undefined, key: string, sends: readonly Send[]): void {
    const sandbox = this.#sandbox;
    const sent = (list: readonly Send[]): string => list.map(({ to, event }) => to + sandbox.eventKey(event)).join();
    const again = this.#execute(from, trigger);
    if (canonical(again.family, sandbox).key !== key || sent(again.sends) !== sent(sends)) {
      throw new InputError(
        "a guard or assign is impure: the same state and event gave two different results. (A function created in assign() counts as different each time.)",
      );
    }
  }

  #execute(from: ActorState | undefined, trigger: Trigger | undefined): Outcome {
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
    return outcome;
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

  #intern(key: string, family: Family): ActorState {
    let local = this.#byKey.get(key);
    if (local === undefined) {
      local = {
        id: this.locals.length,
        key,
        family,
        reactions: new Map(),
        ignoring: undefined,
        origin: undefined,
        own: undefined,
      };
      if (family.members[0]?.processing === STOPPED) {
        local.ignoring = {
          from: local,
          trigger: undefined,
          next: local,
          sends: [],
          emits: [],
          trail: emptyTrail(),
          handled: false,
          reached: false,
        };
      }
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
