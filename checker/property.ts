import { InputError, messageOf } from "./errors.ts";
import { brief } from "./validate.ts";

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
  /** Internal. What some run must do for the property to say anything: tags of `Caveats.lacks`. */
  readonly needs?: readonly string[];
}

/** Runs a predicate. One that throws or gives anything but a boolean is an `InputError`. */
export function evaluate<V>(property: Property<V>, view: V): boolean {
  let answer: unknown;
  try {
    answer = property.predicate(view);
  } catch (cause) {
    throw new InputError(`The predicate of "${property.name}" threw: ${messageOf(cause)}`, { cause });
  }
  if (typeof answer === "boolean") return answer;
  if (answer instanceof Promise) answer.catch(() => {});
  const given = answer instanceof Promise ? "a promise" : brief(answer);
  throw new InputError(`The predicate of "${property.name}" returned ${given}; it must return true or false.`);
}

/** Wraps what predicates see, so that reading a part that this system lacks is an error and never a pass. */
export function strictView<T extends object>(parts: T, noun = "part", names?: readonly string[]): T {
  return new Proxy(parts, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || key === "then" || key === "toJSON")
        return Reflect.get(target, key);
      throw new InputError(
        `this system has no ${noun} "${key}" (it has: ${(names ?? Object.keys(target)).join(", ")}).`,
      );
    },
  });
}
