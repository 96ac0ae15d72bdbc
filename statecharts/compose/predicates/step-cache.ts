import { isPlainObject } from "../../../checker/plain-data.ts";
import { PredicateError, type Property } from "../../../checker/property.ts";
import type { State, StepFunction } from "../../../checker/space.ts";
import type { Step } from "../../../checker/step.ts";
import { memo } from "../../../checker/support/memo.ts";
import { mapData } from "../../actors/map-data.ts";
import type { Composition } from "../composition.ts";
import { lazyView } from "../lazy-view.ts";
import { DecisionTree } from "./decision-tree.ts";
import { noteUnknowns, noticingMistakes, treesAt, viewOf } from "./predicate-cache.ts";
import { idsIn, isHeld, type Remembered } from "./remembered-ids.ts";

/** The snapshot with a context of its own, as deep as that can be copied. */
function detached(snapshot: unknown): unknown {
  return isPlainObject(snapshot) && "context" in snapshot
    ? { ...snapshot, context: mapData(snapshot.context, (value) => value) }
    : snapshot;
}

const NUMBER = { valueId: (cell: number): number => cell };

/**
 * Remembers a monitor's next state by the step, its last state, and the parts of the system that it read.
 * A case is one row: the parts before the step, the parts after it, the step's number and the monitor's state.
 */
export class StepCache<V> {
  /** The IDs that the monitor has kept after their actor dropped them. */
  readonly droppedIds = new Map<string, Remembered>();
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
    const next = noticingMistakes(composition, this.#property, () => this.#next.next(state, earlier, later, step.name));
    if (composition.system.unknowns.met) this.#checkUnknowns(state, before, after, step, [...reads]);
    for (const id of this.#idsAfter(state, before, after, step)) {
      // Whether the actor still has the ID must be looked at anew in each of its states.
      reads.add(size + id.actor.slot);
      if (!isHeld(id, after)) this.droppedIds.set(`${id.actor.slot} ${id.number}`, id);
    }
    if (this.#tree.add(this.#row, [...reads], next)) return next;
    throw new PredicateError(`"${this.#property.name}" is impure: it read different things in equal steps.`);
  }

  /** The new IDs in the monitor's next state. */
  #idsAfter(state: number, before: State, after: State, { name }: Step): Remembered[] {
    const composition = this.#composition;
    if (!composition.system.unknowns.drawn) return [];
    try {
      return idsIn(
        composition,
        this.#next.probe(state, viewOf<V>(composition, before), viewOf<V>(composition, after), name),
      );
    } catch {
      // The guarded call has reported the error.
      return [];
    }
  }

  /** A step that stores a new time leaves the state as it was, so the times before it are also kept apart from those after. */
  #checkUnknowns(state: number, before: State, after: State, { name }: Step, reads: readonly number[]): void {
    const composition = this.#composition;
    const { parts } = composition;
    const afterSlots = reads.map((slot) => slot - parts.length);
    const trees = [...treesAt(composition, before, reads), ...treesAt(composition, after, afterSlots)];
    const copies = parts.map((part, slot) => detached(part.value(before[slot] as number)));
    for (const earlier of [viewOf<V>(composition, before), lazyView<V>(composition, (slot) => copies[slot])]) {
      const probe = (): string => this.#next.probe(state, earlier, viewOf<V>(composition, after), name);
      try {
        const key = probe();
        noteUnknowns(composition, this.#property, trees, true, () => probe() === key);
      } catch {
        // The guarded call has reported the error.
      }
    }
  }
}
