import { memo } from "../../memo.ts";
import { PredicateError, type Property } from "../../property.ts";
import type { State, StepFunction } from "../../space.ts";
import type { Step } from "../../step.ts";
import type { Composition } from "./composition.ts";
import { DecisionTree } from "./decision-tree.ts";
import { noticingMistakes, viewOf } from "./views.ts";

const NUMBER = { valueId: (cell: number): number => cell };

/**
 * Remembers a monitor's next state by the step, its last state, and the parts of the system that it read.
 * A case is one row: the parts before the step, the parts after it, the step's number and the monitor's state.
 */
export class StepCache<V> {
  readonly #composition: Composition;
  readonly #property: Property<V>;
  readonly #next: StepFunction<V>;
  readonly #tree: DecisionTree;
  readonly #row: Int32Array;
  readonly #steps = new Map<string, number>();

  constructor(composition: Composition, property: Property<V>, next: StepFunction<V>) {
    const { parts } = composition;
    this.#composition = composition;
    this.#property = property;
    this.#next = next;
    this.#tree = new DecisionTree([...parts, ...parts, NUMBER, NUMBER]);
    this.#row = new Int32Array(2 * parts.length + 2);
  }

  advance(state: number, before: State, after: State, step: Step): number {
    const row = this.#row;
    const size = this.#composition.parts.length;
    for (let slot = 0; slot < size; slot++) {
      row[slot] = before[slot] as number;
      row[size + slot] = after[slot] as number;
    }
    row[2 * size] = this.#steps.get(step.id) ?? memo(this.#steps, step.id, () => this.#steps.size);
    row[2 * size + 1] = state;
    return this.#tree.answer(row) ?? this.#learn(state, before, after, step);
  }

  #learn(state: number, before: State, after: State, step: Step): number {
    const composition = this.#composition;
    const size = composition.parts.length;
    const reads = new Set([2 * size, 2 * size + 1]);
    const earlier = viewOf<V>(composition, before, (slot) => reads.add(slot));
    const later = viewOf<V>(composition, after, (slot) => reads.add(size + slot));
    const next = noticingMistakes(composition, this.#property, () => this.#next(state, earlier, later, step.name));
    if (this.#tree.add(this.#row, [...reads], next)) return next;
    throw new PredicateError(`"${this.#property.name}" is impure: it read different things in equal steps.`);
  }
}
