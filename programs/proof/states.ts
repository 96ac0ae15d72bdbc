// The states of a proof: an environment, and what the properties remember of the way there. No process is part of one,
// so all the histories that leave the environment alike share its states, and all that follows from them.

import { evaluate, PredicateError, type Property } from "../../checker/property.ts";
import { Automaton, type Memory, type Moment } from "../../checker/search/automaton.ts";
import { count } from "../../checker/search/budget.ts";
import type { Step } from "../../checker/step.ts";
import { TooLargeError } from "../../checker/support/errors.ts";
import { memo } from "../../checker/support/memo.ts";
import type { View } from "../../models/view.ts";
import { enabledMoves, isFair } from "../environment/enabled.ts";
import { take } from "../environment/environment.ts";
import { Identities } from "../environment/identity.ts";
import type { Rules } from "../environment/rules.ts";
import type { Environment, Move } from "../environment/state.ts";
import { viewOf } from "../environment/view.ts";
import { play, type Reaction, wakesKey } from "../histories/reaction.ts";
import { canWait } from "./deferral.ts";
import type { Host } from "./executor.ts";

/** An environment at a point of a run. At a `midpoint`, only the offset of a cancel can be picked. */
class Place implements Moment<View> {
  readonly environment: Environment;
  readonly moves: readonly Move[];
  readonly steps: readonly Step[];
  readonly atRest: boolean;
  /** Whether no step here has to be taken. */
  readonly mayStop: boolean;
  readonly states: State[] = [];
  readonly #answers = new Map<Property<View>, boolean>();

  constructor(rules: Rules, environment: Environment, midpoint: boolean) {
    this.environment = environment;
    this.moves = midpoint ? [] : enabledMoves(rules, environment);
    this.steps = rules.steps.distinct(this.moves);
    this.atRest = !midpoint && environment.choices.length === 0;
    this.mayStop = this.atRest && !this.moves.some(isFair);
  }

  view(): View {
    return viewOf(this.environment, this.atRest ? this.steps : undefined);
  }

  test(property: Property<View>): boolean {
    return memo(this.#answers, property, () => evaluate(property, this.view()));
  }
}

/** What one property remembers in a state, or the error that one of its functions had there. */
type Entry = Memory | PredicateError;

/** Whether the run so far is a counterexample or witness, or has made one of the property's functions fail. */
export const isDecided = (entry: Entry | undefined): boolean => entry === "found" || entry instanceof PredicateError;

/** Whether the rest of the run could still decide the property. */
export const isOpen = (entry: Entry | undefined): entry is Memory => entry !== "cleared" && !isDecided(entry);

function isSame(a: Entry, b: Entry | undefined): boolean {
  if (typeof a === "string" || typeof b !== "object") return a === b;
  return a instanceof Error ? b instanceof Error && a.message === b.message : "key" in b && a.key === b.key;
}

export interface State {
  readonly id: number;
  readonly place: Place;
  /** One entry for each property. */
  readonly memory: readonly Entry[];
  silent?: Silent[];
  waking?: Waking[];
}

/** A step of the environment that does not wake the process. */
export interface Silent {
  readonly step: Step;
  readonly move: Move;
  taken?: { readonly to: State; readonly deferred: boolean };
}

/** A step that wakes the process. The state after it depends on how the process reacts. */
export interface Waking {
  readonly from: State;
  readonly step: Step;
  /** Undefined for the offset of a cancel. */
  readonly move?: Move;
  /** What the process hears, and the environment at that moment. */
  readonly key: string;
  readonly environment: Environment;
  /** The state after each reaction, or `null` if the process cannot react so in this environment. */
  ends?: Map<Reaction, State | null>;
}

interface StatesOptions {
  readonly host: Host;
  readonly properties: readonly Property<View>[];
  /** The properties that the search has decided so far. New states remember nothing for them. */
  readonly decided: Pick<ReadonlySet<Property<View>>, "has">;
  /** Whether to take idle steps, which matter only to liveness and to monitors. */
  readonly idle: boolean;
  readonly limit: number;
  /** Is called often. It may throw a `TooLargeError` to end the search. */
  heartbeat(): void;
}

export class States {
  size = 0;
  readonly rules: Rules;
  readonly options: StatesOptions;
  readonly automata: readonly Automaton<View>[];
  /** Set if a property has a monitor. It reads each step's name, so no step may be left out as equal to another. */
  readonly everyStep: boolean;
  readonly #identities = new Identities();
  readonly #places = new Map<string, Place>();

  constructor(options: StatesOptions) {
    this.rules = options.host.rules;
    this.options = options;
    this.automata = options.properties.map((property) => new Automaton(property));
    this.everyStep = options.properties.some(({ monitor }) => monitor);
  }

  initial(): State {
    return this.#state(this.rules.initial, false);
  }

  silentSteps(state: State): readonly Silent[] {
    const wanted = (move: Move): boolean => !move.wakes && (this.options.idle || !move.step.idle);
    state.silent ??= this.#moves(state, wanted);
    return state.silent;
  }

  wakingSteps(from: State): readonly Waking[] {
    from.waking ??= this.#moves(from, ({ wakes, step }) => wakes && !step.beyondBounds).map(({ step, move }) => {
      const { next, wakes } = take(this.rules, from.place.environment, move);
      return { from, step, move, key: wakesKey(wakes), environment: next };
    });
    return from.waking;
  }

  afterSilent(from: State, silent: Silent): NonNullable<Silent["taken"]> {
    if (silent.taken === undefined) {
      const { environment } = from.place;
      const { next } = take(this.rules, environment, silent.move);
      const to = this.#state(next, false, from, silent.step);
      silent.taken = { to, deferred: !this.everyStep && canWait(environment, silent.move, next, to.place.moves) };
    }
    return silent.taken;
  }

  /** Undefined if the process would not react so here. With `midpoint`, the reaction is only the opening of one. */
  afterWaking(waking: Waking, reaction: Reaction, midpoint: boolean): State | undefined {
    waking.ends ??= new Map();
    const end = memo(waking.ends, reaction, () => {
      const next = play(this.rules, waking.environment, reaction);
      return next ? this.#state(next, midpoint, waking.from, waking.step) : null;
    });
    return end ?? undefined;
  }

  #moves({ place: { moves, steps }, memory }: State, wanted: (move: Move) => boolean): Silent[] {
    if (!memory.some(isOpen)) return [];
    return moves.flatMap((move, index) => (wanted(move) ? { step: steps[index] as Step, move } : []));
  }

  #entriesAt(place: Place, from?: State, step?: Step): Entry[] {
    return this.automata.map((automaton, index) => {
      const before = from?.memory[index];
      if (this.options.decided.has(automaton.property) || !isOpen(before)) return "cleared";
      try {
        const memory = automaton.next(place, before, step, from?.place);
        // Every run of a proof ends, so a goal is missed only by a run that may stop too early.
        return memory === "owed" && place.mayStop ? "found" : memory;
      } catch (error) {
        if (error instanceof PredicateError) return error;
        throw error;
      }
    });
  }

  #state(environment: Environment, midpoint: boolean, from?: State, step?: Step): State {
    const { host, limit, heartbeat } = this.options;
    heartbeat();
    const place = memo(this.#places, `${+midpoint}${this.#identities.keyOf(environment)}`, () => {
      const made = new Place(this.rules, environment, midpoint);
      if (made.atRest) host.caveats.sawPoint(environment, made.moves);
      return made;
    });
    const entries = this.#entriesAt(place, from, step);
    const known = place.states.find(({ memory }) => entries.every((own, index) => isSame(own, memory[index])));
    if (known) return known;
    if (this.size >= limit) throw new TooLargeError(`The search stopped at its limit of ${count(limit)} states.`);
    const state: State = { id: this.size++, place, memory: entries, silent: undefined, waking: undefined };
    place.states.push(state);
    return state;
  }
}
