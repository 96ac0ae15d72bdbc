// The states of a proof: an environment, and what the properties remember of the way there. No process is part of one,
// so all the histories that leave the environment alike share its states, and all that follows from them.
import { TooLargeError } from "../../checker/errors.ts";
import { memo } from "../../checker/memo.ts";
import { evaluate, type Property } from "../../checker/property.ts";
import { count } from "../../checker/search/budget.ts";
import { isOpen, type Memory, type Moment, type Tracker } from "../../checker/search/tracker.ts";
import type { Step } from "../../checker/step.ts";
import type { View } from "../../models/view.ts";
import { enabledMoves, isFair } from "../environment/enabled.ts";
import { take } from "../environment/environment.ts";
import { Identities } from "../environment/identity.ts";
import type { Rules } from "../environment/rules.ts";
import type { Environment, Move } from "../environment/state.ts";
import { viewOf } from "../environment/view.ts";
import { play, type Reaction, wakesKey } from "../histories/reaction.ts";
import { canWait } from "./deferral.ts";

/** An environment at a point of a run. At a `midpoint`, only the offset of a cancel can be picked. */
class Place implements Moment<View> {
  readonly environment: Environment;
  readonly moves: readonly Move[];
  readonly steps: readonly Step[];
  readonly atRest: boolean;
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

export interface State {
  readonly id: number;
  readonly place: Place;
  readonly memory: Memory;
  silent?: Silent[];
  waking?: Waking[];
}

/** A step that the process does not hear of. */
export interface Silent {
  readonly step: Step;
  readonly move: Move;
  taken?: { readonly to: State; readonly deferred: boolean };
}

/** A step that sets the process going. Where it leads depends on the reaction. */
export interface Waking {
  readonly from: State;
  readonly step: Step;
  /** Undefined for the offset of a cancel. */
  readonly move?: Move;
  /** What the process hears, and the environment at that moment. */
  readonly key: string;
  readonly environment: Environment;
  /** `null` for a reaction that does not fit. */
  ends?: Map<Reaction, State | null>;
}

export interface StatesOptions {
  readonly rules: Rules;
  readonly tracker: Tracker<View>;
  /** Whether to take the steps that only liveness can tell from others. */
  readonly idle: boolean;
  readonly limit: number;
  /** Is shown each environment in which a process is at rest. */
  sawPoint(environment: Environment, moves: readonly Move[]): void;
  /** Is called often. It may throw a `TooLargeError` to end the search. */
  heartbeat(): void;
}

export class States {
  size = 0;
  readonly options: StatesOptions;
  /** A monitor is told each step's name, so to it no step is the same as another. */
  readonly everyStep: boolean;
  readonly #identities = new Identities();
  readonly #places = new Map<string, Place>();

  constructor(options: StatesOptions) {
    this.options = options;
    this.everyStep = options.tracker.properties.some(({ monitor }) => monitor);
  }

  initial(): State {
    return this.#state(this.options.rules.initial, false);
  }

  silentSteps(state: State): readonly Silent[] {
    const wanted = (move: Move): boolean => !move.wakes && (this.options.idle || !move.step.idle);
    state.silent ??= this.#moves(state, wanted);
    return state.silent;
  }

  wakingSteps(from: State): readonly Waking[] {
    from.waking ??= this.#moves(from, ({ wakes }) => wakes).map(({ step, move }) => {
      const { next, wakes } = take(this.options.rules, from.place.environment, move);
      return { from, step, move, key: wakesKey(wakes), environment: next };
    });
    return from.waking;
  }

  afterSilent(from: State, silent: Silent): NonNullable<Silent["taken"]> {
    if (silent.taken === undefined) {
      const { environment } = from.place;
      const { next } = take(this.options.rules, environment, silent.move);
      const to = this.#state(next, false, from, silent.step);
      silent.taken = { to, deferred: !this.everyStep && canWait(environment, silent.move, next, to.place.moves) };
    }
    return silent.taken;
  }

  /** Undefined if the process would not react so here. With `midpoint`, the reaction is only the opening of one. */
  afterWaking(waking: Waking, reaction: Reaction, midpoint: boolean): State | undefined {
    waking.ends ??= new Map();
    const end = memo(waking.ends, reaction, () => {
      const next = play(this.options.rules, waking.environment, reaction);
      return next ? this.#state(next, midpoint, waking.from, waking.step) : null;
    });
    return end ?? undefined;
  }

  #moves({ place: { moves, steps }, memory }: State, wanted: (move: Move) => boolean): Silent[] {
    if (!memory.entries.some(isOpen)) return [];
    return moves.flatMap((move, index) => (wanted(move) ? { step: steps[index] as Step, move } : []));
  }

  #state(environment: Environment, midpoint: boolean, from?: State, step?: Step): State {
    const { rules, tracker, limit, sawPoint, heartbeat } = this.options;
    heartbeat();
    const place = memo(this.#places, `${+midpoint}${this.#identities.keyOf(environment)}`, () => {
      const made = new Place(rules, environment, midpoint);
      if (made.atRest) sawPoint(environment, made.moves);
      return made;
    });
    const memory = tracker.next(place, from && step && { memory: from.memory, moment: from.place, step });
    const known = place.states.find((other) => other.memory.key === memory.key);
    if (known) return known;
    if (this.size >= limit) throw new TooLargeError(`The search stopped at its limit of ${count(limit)} states.`);
    const state: State = { id: this.size++, place, memory, silent: undefined, waking: undefined };
    place.states.push(state);
    return state;
  }
}
