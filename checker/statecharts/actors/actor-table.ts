import type { AnyEventObject, AnyMachineSnapshot, AnyStateMachine } from "xstate";
import { InputError, messageOf, TooLargeError } from "../../errors.ts";
import { memo } from "../../memo.ts";
import { type ActorTree, canonical } from "./actor-tree.ts";
import { restartedGroups } from "./fairness.ts";
import { failsWith, NOT_STARTED, restore, STOPPED, save, start } from "./internals.ts";
import { type PromiseLink, promiseMessages, RESTART, SETTLE, settlingTrigger } from "./promise-link.ts";
import { withoutClockOrRandomness } from "./purity.ts";
import { Sandbox } from "./sandbox.ts";
import { type Declarations, type SpontaneousMove, spontaneousMoves, type Trigger } from "./spontaneous.ts";
import { nothingVisited, type Send, type StepResult } from "./step-result.ts";

/** After a search, this many of the earliest transitions are run again, to catch a function whose answers change. */
const AUDITED = 100;

export interface Failure {
  readonly error: unknown;
  /** The type of the event that the actor was handling. */
  readonly event: string;
}

/** One distinct state of one named actor and its descendants. */
export interface ActorState {
  /** Its place in `ActorTable.states`. */
  readonly id: number;
  readonly key: string;
  readonly tree: ActorTree;
  /** Set if an exception has stopped the actor. A run that comes here ends with that error. */
  readonly failure: Failure | undefined;
  /** By event key. */
  readonly reactions: Map<string, Reaction>;
  /** Set if the actor has stopped: its reaction to every event. */
  whenStopped?: Reaction;
  /** The reaction that first led here. */
  origin?: Reaction;
  spontaneous?: readonly (SpontaneousMove & { readonly reaction: Reaction })[];
}

/** A stored transition: what the actor does about one event in one state. */
export interface Reaction extends Omit<StepResult, "tree"> {
  /** Both are absent for the initial transition. */
  readonly from: ActorState | undefined;
  readonly trigger: Trigger | undefined;
  readonly next: ActorState;
  /** See `Step.restarts`. */
  readonly restarts: readonly string[] | undefined;
  /** Set once a run has taken it, for coverage. */
  reached: boolean;
}

export interface ActorTableOptions extends Declarations {
  readonly name: string;
  readonly machine: AnyStateMachine;
  readonly input?: unknown;
  readonly link?: PromiseLink;
  /** Shared by the actors of one system. Without it the table gets its own, from `peers` and `trusted`. */
  readonly sandbox?: Sandbox;
  readonly peers?: readonly string[];
  readonly trusted?: boolean;
}

/** An unhandled rejection that the user declared is behaviour to model. Any other error is a bug in the machine. */
function failureOf(from: ActorState | undefined, trigger: Trigger | undefined, tree: ActorTree): Failure | undefined {
  const after = tree.actors[0]?.snapshot;
  if (after?.status !== "error" || after === from?.tree.actors[0]?.snapshot || trigger === undefined) return undefined;
  return failsWith(trigger.event, after.error) ? undefined : { error: after.error, event: trigger.event.type };
}

/** Numbers the states of one named actor and stores its transitions, so that a search seldom has to call XState. */
export class ActorTable {
  readonly name: string;
  readonly states: ActorState[] = [];
  /** In the order in which they were computed. */
  readonly reactions: Reaction[] = [];
  readonly start: Reaction;
  /** The total length of the keys. */
  characters = 0;
  /** Whether some stored state has a `failure`. */
  canFail = false;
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

  react(state: ActorState, event: AnyEventObject, eventKey?: string): Reaction {
    if (event.type === RESTART) return this.start;
    if (state.whenStopped !== undefined) return state.whenStopped;
    const key = eventKey ?? this.#sandbox.eventKey(event);
    return memo(state.reactions, key, () => {
      const { link } = this.#options;
      const settling = link && event.type === SETTLE ? settlingTrigger(link, state.tree, event) : undefined;
      return this.#compute(state, settling ?? { target: this.#sandbox.root(this.name), event });
    });
  }

  /** The timers that can fire, the promises that can settle, and what callbacks and observables can send. */
  spontaneous(state: ActorState): NonNullable<ActorState["spontaneous"]> {
    state.spontaneous ??= spontaneousMoves(state.tree, this.#sandbox, this.#options).map((move) => ({
      ...move,
      reaction: this.#compute(state, move.trigger),
    }));
    return state.spontaneous;
  }

  /** The XState snapshot. Its refs to children show the children in this state only until the table is next used. */
  snapshot(state: ActorState): AnyMachineSnapshot {
    if (state.tree.actors.length > 1) restore(state.tree.actors);
    return state.tree.actors[0]?.snapshot as AnyMachineSnapshot;
  }

  /** Refuses the actor if a stored state has changed since it was stored, or a transition now goes elsewhere. */
  audit(heartbeat: () => void): void {
    if (this.#sandbox.trusted) return;
    for (const state of this.states) {
      heartbeat();
      if (!this.#changed(state)) continue;
      throw new InputError(
        `The context of actor "${this.name}" was mutated after it was stored. Predicates and actions must not change it in place.`,
      );
    }
    for (const { from, trigger, next, sends } of this.reactions.slice(0, AUDITED)) {
      this.#explaining(trigger, () => this.#confirm(from, trigger, next.key, sends));
    }
  }

  #changed(state: ActorState): boolean {
    return canonical(state.tree, this.#sandbox).key !== state.key;
  }

  #compute(from: ActorState | undefined, trigger: Trigger | undefined): Reaction {
    return this.#explaining(trigger, () => {
      const { trusted } = this.#sandbox;
      const outcome = trusted
        ? this.#execute(from, trigger)
        : withoutClockOrRandomness(this.#sandbox.refuseImpureCall, () => this.#execute(from, trigger));
      const { sends, emits, visited } = outcome;
      if (!trusted && from !== undefined && this.#changed(from))
        throw new InputError("it mutates context. Return a new value from assign() instead.");
      const { key, tree } = canonical(outcome.tree, this.#sandbox);
      if (!trusted) this.#confirm(from, trigger, key, sends);
      const failure = failureOf(from, trigger, tree);
      // Our own machines have no story to tell of their bugs.
      if (failure && trusted) throw new InputError(`it threw: ${messageOf(failure.error)}`, { cause: failure.error });
      const next = this.#intern(key, tree, failure);
      const handled = outcome.handled || failure !== undefined;
      const restarts = from && restartedGroups(from.tree, tree, this.#sandbox);
      const reaction: Reaction = { from, trigger, next, restarts, sends, emits, visited, handled, reached: false };
      next.origin ??= reaction;
      this.reactions.push(reaction);
      return reaction;
    });
  }

  /** Runs a transition again, which must give the same state and the same messages. */
  #confirm(from: ActorState | undefined, trigger: Trigger | undefined, key: string, sends: readonly Send[]): void {
    const sandbox = this.#sandbox;
    const sent = (list: readonly Send[]): string => list.map(({ to, event }) => to + sandbox.eventKey(event)).join();
    let again: StepResult;
    try {
      sandbox.effects.repeating = true;
      again = this.#execute(from, trigger);
    } finally {
      sandbox.effects.repeating = false;
    }
    if (canonical(again.tree, sandbox).key !== key || sent(again.sends) !== sent(sends)) {
      throw new InputError(
        "a guard or assign is impure: the same state and event gave two different results. (A function created in assign() counts as different each time.)",
      );
    }
  }

  #execute(from: ActorState | undefined, trigger: Trigger | undefined): StepResult {
    const sandbox = this.#sandbox;
    const outcome =
      from === undefined || trigger === undefined
        ? this.#boot()
        : sandbox.execute(this.name, from.tree, (timers) => {
            if (trigger.chain !== undefined) timers.expire(trigger.chain);
            sandbox.relay(trigger.target, trigger.event);
          });
    const { link } = this.#options;
    if (link === undefined) return outcome;
    return { ...outcome, sends: [...outcome.sends, ...promiseMessages(link, from?.tree, outcome, sandbox)] };
  }

  #boot(): StepResult {
    const ref = this.#sandbox.root(this.name);
    const { machine, input } = this.#options;
    const tree = {
      actors: [{ ...save(ref), processing: NOT_STARTED, observers: [] }],
      timers: [],
      registry: new Map(),
    };
    const outcome = this.#sandbox.execute(this.name, tree, () => start(ref, machine, input));
    const { status, error } = save(ref).snapshot;
    if (status === "error") throw new InputError(`it threw: ${messageOf(error)}`, { cause: error });
    return outcome;
  }

  #intern(key: string, tree: ActorTree, failure: Failure | undefined): ActorState {
    return memo(this.#byKey, failure ? `${key}!${failure.event}` : key, () => {
      const id = this.states.length;
      // Every field is set here, so that all states have one shape for the JavaScript engine.
      const state: ActorState = {
        id,
        key,
        tree,
        failure,
        reactions: new Map(),
        whenStopped: undefined,
        origin: undefined,
        spontaneous: undefined,
      };
      if (tree.actors[0]?.processing === STOPPED) {
        const nothing = { sends: [], emits: [], visited: nothingVisited(), handled: false, reached: false };
        state.whenStopped = { from: state, trigger: undefined, next: state, restarts: undefined, ...nothing };
      }
      this.states.push(state);
      this.canFail ||= failure !== undefined;
      this.characters += key.length;
      return state;
    });
  }

  /** Runs `work`. An error from it is thrown again with the actor and the event named. */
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
