import type { Property } from "./property.ts";
import type { Step, StepName } from "./step.ts";

/** A state: `width` small whole numbers. Two states are the same exactly when all the numbers are. */
export type State = Int32Array;

/** A system's states and steps, for the searches that remember where they have been. */
export interface StateGraph {
  readonly width: number;
  readonly initial: State;
  /**
   * Visits each enabled step, idle ones only on request. `next` is reused, so copy it to keep it.
   * `visit` must not change it, nor call `expand`.
   */
  expand(state: State, visit: (step: Step, next: State) => void, idle?: boolean): void;
  /** The steps of `expand` again, in a form that is faster to search. Whoever replaces `expand` must leave this out. */
  readonly bySlot?: SlotMoves;
  /** Whether the state has no steps only because the user's bounds end here. A run that comes to it does not stop there. */
  readonly beyondBounds?: (state: State) => boolean;
  /** How much is stored apart from the states: distinct actor snapshots, and the characters of their keys. */
  load(): { readonly snapshots: number; readonly characters: number };
  /** A sentence that names the part of the state with the most distinct values. */
  growth(): string;
}

/**
 * The steps that are not idle, for a graph in which each belongs to the number in one slot. They come slot by slot.
 * A search keeps a table with a place for every number up to the largest, so they should have few gaps.
 */
export interface SlotMoves {
  /** Only this many slots have steps, from the first on. */
  readonly slots: number;
  /** For each step: its outline if it has one. The caller must take those. */
  outline(slot: number, cell: number): readonly (Outline | undefined)[];
  /** The result of one of the slot's steps, or undefined if it is not enabled in this state. The result is reused. */
  take(state: State, slot: number, index: number): State | undefined;
}

/** A step that is enabled whatever the other slots hold. */
export interface Outline {
  /** The slot's next number. */
  readonly next: number;
  /** Without this, the step reads and changes no other slot. */
  readonly effect?: Effect;
}

/** What a step does to one other slot. */
export interface Effect {
  readonly slot: number;
  /** By that slot's number, its next one. -1 if that is not known yet or the step does more: then `take` has the result. */
  readonly nextCells: { get(cell: number): number };
}

/** A `Monitor` whose states are numbers. */
export interface StepFunction<V> {
  next(state: number, before: V, after: V, step: StepName): number;
  probe(state: number, before: V, after: V, step: StepName): string;
}

export type Tester = (state: State) => boolean;

/** A state graph together with what predicates see of each state. */
export interface Space<V> extends StateGraph {
  view(state: State): V;
  /** The property's predicate, remembered by the parts of the state that it reads. */
  tester(property: Property<V>): Tester;
  /** The step function of the property's monitor, remembered in the same way. */
  stepper(
    property: Property<V>,
    next: StepFunction<V>,
  ): (state: number, before: State, after: State, step: Step) => number;
  readonly symmetry?: Symmetry<V>;
  readonly quotient?: Quotient<V>;
  /**
   * Called after a search. Throws an `InputError` if a stored state or transition has changed since it was stored.
   * It calls `heartbeat` now and then, to show that it is not stuck.
   */
  audit(heartbeat: () => void): void;
}

/** Interchangeable actors. A class is the set of states that differ only by permuting them. */
export interface Symmetry<V> {
  /** The one state that stands for the class of `state`. The result is reused: copy it to keep it. */
  representative(state: State): State;
  /** Whether the predicate gives `answer` anywhere in a state's class. Predicates need not be symmetric. */
  finder(property: Property<V>, answer: boolean): Tester;
  /** Permutes a whole run so that its last state is accepted. */
  align(run: readonly State[], accept: (state: State) => boolean): State[];
}

/**
 * Classes of states with the same future: the steps of any two states of one class lead to the same classes.
 * Unlike with a `Symmetry`, runs may reach only some states of a class.
 */
export interface Quotient<V> {
  readonly width: number;
  /** `width` numbers that are equal for the states of one class. The result is reused. */
  classOf(state: State): State;
  /** For a state in which the predicate does not give `answer`: whether it may give it in another of the class. */
  finder(property: Property<V>, answer: boolean): Tester;
}
