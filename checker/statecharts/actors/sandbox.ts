import type { AnyEventObject } from "xstate";
import { InputError, unknownName } from "../../errors.ts";
import { hiddenChange } from "./effects.ts";
import { type Family, type Naming, restore, save } from "./family.ts";
import {
  actorActions,
  createBlankRef,
  type ExecutableAction,
  type Inspection,
  isMachine,
  kindOf,
  type Ref,
  STOPPED,
} from "./internals.ts";
import { emptyTrail, type Outcome, type Send, type Trail } from "./outcome.ts";
import { SystemIds } from "./system-ids.ts";
import { Timers } from "./timers.ts";
import { KeyWriter } from "./value-key.ts";

/** The most microsteps and messages between relatives in one step. Past it, the step is taken never to end. */
const MAX_MICROSTEPS = 10_000;

/** The step being executed. */
interface Turn {
  readonly name: string;
  readonly refs: Ref[];
  readonly timers: Timers;
  readonly registry: Map<string, Ref>;
  readonly sends: Send[];
  readonly emits: AnyEventObject[];
  readonly trail: Trail;
  handled?: boolean;
  microsteps: number;
  /** A system ID that was just asked for in vain. */
  missing?: string;
  /** XState catches whatever a transition throws, so a refusal is kept here as well. */
  refusal?: InputError;
}

/**
 * Runs real XState actors one step at a time, inside an actor system of our own. Relatives talk as they do in XState.
 * Whatever would leave the family is held back: messages to other named actors, timers, promises and effects.
 */
export class Sandbox implements Naming {
  readonly trusted: boolean;
  readonly #roots = new Map<string, Ref>();
  readonly #names = new Map<object, string>();
  readonly #children = new WeakSet<object>();
  readonly #systemIds = new SystemIds((reason) => this.#refuse(reason));
  #turn: Turn | undefined;

  /** `trusted` machines are known to be pure, and skip the checks for that. */
  constructor(names: readonly string[], trusted: boolean) {
    this.trusted = trusted;
    const system = this.#system();
    for (const name of names) {
      const ref = createBlankRef(name, system);
      ref.sessionId = name;
      ref._actorScope.emit = (event) => this.#current.emits.push(event);
      ref.getSnapshot = () => this.#snapshotOf(ref, name);
      this.#roots.set(name, ref);
      this.#names.set(ref, name);
    }
  }

  root(name: string): Ref {
    const ref = this.#roots.get(name);
    if (ref === undefined) throw unknownName("actor", name, [...this.#roots.keys()]);
    return ref;
  }

  nameOf(value: object): string | undefined {
    return this.#names.get(value);
  }

  isChild(value: object): value is Ref {
    return this.#children.has(value);
  }

  /** The key of an event that crosses the network. */
  eventKey(event: AnyEventObject): string {
    const ref = (value: object): string | undefined => {
      if (!this.isChild(value)) return this.nameOf(value);
      throw new InputError(
        `the event "${event.type}" takes a ref to the child "${value.sessionId}" out of its family. Only named actors can be addressed over the network.`,
      );
    };
    return new KeyWriter({ ref, structural: this.trusted }).field("event", event).text;
  }

  /** Returns the family's actors to `family`, lets `act` poke them, and collects what happened. */
  execute(name: string, family: Family, act: (timers: Timers) => void): Outcome {
    restore(family);
    const turn: Turn = {
      name,
      refs: family.members.map((member) => member.ref),
      timers: new Timers(family.timers),
      registry: new Map(family.registry),
      sends: [],
      emits: [],
      trail: emptyTrail(),
      microsteps: 0,
    };
    this.#turn = turn;
    try {
      act(turn.timers);
    } finally {
      this.#turn = undefined;
    }
    if (turn.refusal) throw turn.refusal;
    const { refs, timers, registry, sends, emits, trail, handled = false } = turn;
    return { family: { members: refs.map(save), timers: timers.chains(), registry }, sends, emits, trail, handled };
  }

  readonly refuseChance = (source: string): never =>
    this.#refuse(
      `a guard, assign or other expression is impure: it calls ${source}. Pass such values in with an event.`,
    );

  get #current(): Turn {
    if (this.#turn === undefined) throw new InputError("actors can only be sent events by other actors.");
    return this.#turn;
  }

  #refuse(reason: string | InputError): never {
    this.#current.refusal ??= typeof reason === "string" ? new InputError(reason) : reason;
    throw this.#current.refusal;
  }

  #snapshotOf(ref: Ref, name: string): Ref["_snapshot"] {
    if (this.#turn === undefined)
      throw new InputError(`read the state of "${name}" as actors[${JSON.stringify(name)}], not through a ref.`);
    if (this.#turn.name !== name)
      this.#refuse(`it reads the snapshot of "${name}". Named actors share nothing but messages.`);
    return ref._snapshot;
  }

  /** What XState's actors expect of their system. */
  #system(): object {
    const timers = (): Timers => this.#current.timers;
    return {
      get: (id: string) => this.#lookUp(id),
      getAll: () => Object.fromEntries([...this.#roots, ...this.#current.registry]),
      scheduler: {
        schedule: (source: Ref, target: Ref, event: AnyEventObject, delay: number, id?: string) =>
          timers().schedule(source, target, event, delay, id),
        cancel: (source: Ref, id: string) => timers().cancel(source, id),
        cancelAll: (source: Ref) => timers().cancelAll(source),
      },
      _logger: () => {},
      _bookId: () => this.#freeId(),
      _register: () => {},
      _set: (id: string, ref: Ref) => this.#register(id, ref),
      _unregister: (ref: Ref) =>
        this.#current.registry.get(ref.systemId ?? "") === ref && this.#current.registry.delete(ref.systemId ?? ""),
      _relay: (_source: Ref | undefined, target: Ref, event: AnyEventObject) => this.relay(target, event),
      _sendInspectionEvent: (inspection: Inspection) => this.#inspect(inspection),
    };
  }

  /** XState numbers anonymous children from a global counter. The first free number keeps states finite. */
  #freeId(): string {
    const used = new Set(this.#turn?.refs.map((ref) => ref.id));
    let number = 1;
    while (used.has(`x:${number}`)) number++;
    return `x:${number}`;
  }

  #lookUp(id: string): Ref | undefined {
    const turn = this.#current;
    const found = this.#roots.get(id) ?? turn.registry.get(id);
    if (found !== undefined) return found;
    this.#systemIds.note(id, "askers", turn.name);
    turn.missing = id;
    return undefined;
  }

  #register(id: string, ref: Ref): void {
    const turn = this.#current;
    if (this.#roots.has(id)) this.#refuse(`a child has the system ID "${id}", which is already the name of an actor.`);
    if ((turn.registry.get(id) ?? ref) !== ref) throw new Error(`Two children have the system ID "${id}".`);
    turn.registry.set(id, ref);
    this.#systemIds.note(id, "owners", turn.name);
  }

  /** Delivers an event to a relative, or holds it back for the network. */
  relay(target: Ref, event: AnyEventObject): void {
    const turn = this.#current;
    const name = this.#names.get(target);
    if (name !== undefined && name !== turn.name) turn.sends.push({ to: name, event });
    else if (turn.refs.includes(target)) this.#deliver(target, event);
    else if (target?.id !== undefined) this.#refuse(`it sends "${event.type}" to an actor outside the checked system.`);
    else if (!/^xstate\.(done|error)\.actor\./.test(event.type)) {
      this.#refuse(
        `it sends "${event.type}" to its parent, but a named actor has none. Check it as a child of the machine that invokes it.`,
      );
    }
  }

  #deliver(target: Ref, event: AnyEventObject): void {
    this.#count("actors keep sending each other events");
    // XState drops events for stopped actors too, but with a warning on the console.
    if (target._processingStatus !== STOPPED) target._send(event);
  }

  #count(loop: string): void {
    if (++this.#current.microsteps > MAX_MICROSTEPS)
      this.#refuse(`${loop}: the step has not ended after ${MAX_MICROSTEPS} microsteps.`);
  }

  #inspect(inspection: Inspection): void {
    if (inspection.type === "@xstate.actor") this.#adopt(inspection.actorRef);
    if (inspection.type !== "@xstate.microstep") return;
    const { snapshot, _transitions: transitions } = inspection;
    const turn = this.#current;
    turn.handled ??= transitions.some((transition) => transition.target !== undefined || transition.actions.length > 0);
    if (transitions.length === 0) return;
    // No microstep reports the initial states, so those left at once are known only as sources.
    turn.trail.nodes.push(...snapshot._nodes, ...transitions.map(({ source }) => source));
    turn.trail.transitions.push(...transitions);
    this.#count(`an endless ${transitions[0]?.eventType ? "raise" : "always"} loop at "${transitions[0]?.source.id}"`);
  }

  /** Called as an actor is constructed, before its initial transition. */
  #adopt(ref: Ref): void {
    const execute = ref._actorScope.actionExecutor;
    ref._actorScope.actionExecutor = (action) => (this.#allows(ref, action) ? execute(action) : undefined);
    if (this.#turn === undefined) return;
    this.#turn.refs.push(ref);
    this.#children.add(ref);
    ref.sessionId = `${ref._parent?.sessionId}/${ref.id}`;
    const kind = kindOf(ref.logic);
    if (isMachine(ref.logic)) this.#turn.trail.started.push({ ref, machine: ref.logic });
    else if (kind === "promise") ref.logic = { ...ref.logic, start: undefined };
    else {
      const name = typeof ref.src === "string" ? ref.src : ref.id;
      this.#refuse(
        `"${name}" is a ${kind} actor, which cannot be modelled. Replace it with a machine or a promise through machine.provide().`,
      );
    }
  }

  #allows(ref: Ref, action: ExecutableAction): boolean {
    const turn = this.#current;
    const { missing } = turn;
    turn.missing = undefined;
    // XState takes an undefined target to mean the sender itself, which would hide a misspelt name.
    if (
      missing !== undefined &&
      action.type === "xstate.sendTo" &&
      action.params?.to === ref &&
      !this.#systemIds.isOwned(missing)
    ) {
      this.#refuse(unknownName("actor", missing, [...this.#roots.keys(), ...turn.registry.keys()]));
    }
    // XState starts nothing for an unknown source and goes on, which would hide all that the actor does.
    if (action.type === "xstate.spawnChild" && action.params?.actorRef === undefined) {
      this.#refuse(`the actor "${action.params?.src}" has no implementation. Give it one through machine.provide().`);
    }
    if (actorActions.has(action.type)) return true;
    turn.trail.skipped.push({ ref, action: action.type });
    const change = action.type !== "xstate.log" && hiddenChange(action.exec);
    return change ? this.#refuse(`the action "${action.type}" ${change}.`) : false;
  }
}
