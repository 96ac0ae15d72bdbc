import type { StepName } from "./step.ts";
import { InputError, messageOf } from "./support/errors.ts";
import { brief } from "./support/validate.ts";

/** A named claim about the states of a system. `V` is what its predicate sees of one state. */
export interface Property<V> {
  readonly name: string;
  /** `always`: in every state. `eventually`: at some point of every fair run. `sometimes`: in at least one state. */
  readonly kind: "always" | "eventually" | "sometimes";
  /** Must be pure: its answers are remembered. */
  readonly predicate: (view: V) => boolean;
  /** What must be true, in one line. */
  readonly description?: string;
  /** One sentence on a violating state: what was claimed and what was true. */
  readonly explain?: (view: V) => string;
  /** Internal. The topics that decide which caveats bear on it. See `Caveat.about` and `Caveat.spares`. */
  readonly needs?: readonly string[];
  /** Internal. Set on a built-in invariant, so that its causes can be told apart and passed over. */
  readonly complaints?: Complaints<V>;
  /** Internal. A limit of its own under which it holds, as the last clause of its bounds. */
  readonly bound?: string;
  /** Internal. Makes an `eventually` a `leadsTo`: the predicate is owed each time that this one is true. */
  readonly trigger?: Property<V>;
  /** Internal. The user's functions of an `everyStep` or a `monitor`, which take the place of the predicate. */
  readonly watches?: Watch<V>;
  /** Internal. Why those functions check nothing, given the steps that they were shown and one view. */
  readonly misspelt?: (steps: readonly StepName[], view: V) => string | undefined;
  /** Internal. The functions of `watches` in the form that searches use. `guarded` sets it. */
  readonly monitor?: Monitor<V>;
  /** Internal. Set by `guarded`, whose predicate may read a view again later: the user's own predicate. */
  readonly unguarded?: (view: V) => boolean;
}

/** One thing that is wrong in a state. */
export interface Complaint {
  /** What it is about, such as an operation's ID. It is the same whether or not the run is narrated. */
  readonly subject: string;
  /** The ID of the operation that the subject is, or belongs to. */
  readonly operation?: string | undefined;
  /** What sort of operation, wait or leak the subject is. */
  readonly sort?: string;
  /** Its part of the explanation. */
  readonly text: string;
  /** FILE:LINE in the user's code, if the view has it. */
  readonly place?: string | undefined;
  readonly byLibrary?: boolean | undefined;
  /** Complaints of one kind and place are one cause. By default the kind follows from the subject. */
  readonly kind?: string;
  /** In a property that joins several others: the name of the one that it comes from. */
  readonly part?: string;
}

/** What makes an invariant false, item by item. */
export interface Complaints<V> {
  list(view: V): readonly Complaint[];
  /** The explanation of one or more of them. */
  tell(complaints: readonly Complaint[]): string;
}

type Watch<V> =
  | { readonly step: (before: V, after: V, step: StepName) => boolean }
  | {
      readonly initial: unknown;
      readonly next: (state: never, view: V, step: StepName) => unknown;
      readonly holds: (state: never) => boolean;
    };

/** A frozen value, and a text that is equal exactly for equal values. */
export interface Data {
  readonly value: unknown;
  readonly key: string;
}

/** An automaton that follows a run step by step. The state of an `everyStep` is its last answer. */
export interface Monitor<V> {
  readonly initial: Data;
  next(state: Data, before: V, after: V, step: StepName): Data;
  holds(state: Data): boolean;
  /** The key of the next state, with no guard, for a system that tries the step on views which it has altered. */
  probe(state: Data, before: V, after: V, step: StepName): string;
  /** `Property.misspelt`, for the steps that it has followed so far. */
  objection?(): string | undefined;
}

/** One of a property's functions broke its contract. The search that called it adds the schedule. */
export class PredicateError extends InputError {}

/** Runs a predicate. One that throws or gives anything but a boolean is an `InputError`. */
export function evaluate<V>(property: Property<V>, view: V): boolean {
  let answer: unknown;
  try {
    answer = property.predicate(view);
  } catch (cause) {
    if (cause instanceof PredicateError) throw cause;
    throw new PredicateError(`The predicate of "${property.name}" threw: ${messageOf(cause)}`, { cause });
  }
  return typeof answer === "boolean" ? answer : truthOf(`The predicate of "${property.name}"`, answer);
}

/** Refuses an answer that is not a boolean. `subject` names the function that gave it. */
export function truthOf(subject: string, answer: unknown): boolean {
  if (typeof answer === "boolean") return answer;
  if (answer instanceof Promise) answer.catch(() => {});
  const given = answer instanceof Promise ? "a promise" : brief(answer);
  throw new PredicateError(`${subject} returned ${given}; it must return true or false.`);
}

/**
 * Wraps what predicates see, so that reading a part that this system lacks is an error and never a pass. `more` has further
 * parts, and the names of those that `parts` has from its class.
 */
export function strictView<T extends object>(parts: T, noun = "part", more: object = {}): T {
  return new Proxy(parts, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || key === "then" || key === "toJSON")
        return Reflect.get(target, key);
      if (key in more) return Reflect.get(more, key);
      const names = new Set([...Object.keys(target), ...Object.keys(more)]);
      throw new InputError(`this system has no ${noun} "${key}" (it has: ${[...names].join(", ")}).`);
    },
  });
}
