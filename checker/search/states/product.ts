import { type Data, type Monitor, PredicateError, type Property } from "../../property.ts";
import { withSchedule } from "../../run-error.ts";
import type { Space, State } from "../../space.ts";
import type { Step } from "../../step.ts";
import { memo } from "../../support/memo.ts";
import { brief } from "../../support/validate.ts";
import { Budget, count, type SpaceOptions } from "../budget.ts";
import type { Proof } from "../proof.ts";
import { breadthFirst, type Testable } from "./breadth-first.ts";

/** A monitor with fewer states than this is not what keeps a search from ending. */
const FEW_STATES = 8;

/** A monitor's states by number. An error of its functions is a state too, so that the search finds the way to it. */
class MonitorStates<V> {
  readonly states: (Data | PredicateError)[] = [];
  readonly holds: boolean[] = [];
  characters = 0;
  readonly #monitor: Monitor<V>;
  readonly #numbers = new Map<string, number>();

  constructor(monitor: Monitor<V>) {
    this.#monitor = monitor;
    this.numberOf(() => monitor.initial);
  }

  numberOf(compute: () => Data): number {
    try {
      const state = compute();
      return memo(this.#numbers, state.key, () => {
        this.characters += state.key.length;
        return this.#add(state, this.#monitor.holds(state));
      });
    } catch (error) {
      if (!(error instanceof PredicateError)) throw error;
      return memo(this.#numbers, `!${error.message}`, () => this.#add(error, false));
    }
  }

  #add(state: Data | PredicateError, holds: boolean): number {
    this.holds.push(holds);
    return this.states.push(state) - 1;
  }
}

/**
 * Breadth-first search for a step that breaks a monitor. Its states are the system's, with the monitor's in one more
 * slot. It takes idle steps and uses no symmetry, since a monitor can tell every step from every other.
 */
export async function searchProduct<V>(
  space: Space<V>,
  property: Property<V>,
  monitor: Monitor<V>,
  { limits, pacer, maxDepth }: SpaceOptions,
): Promise<Proof> {
  const { width } = space;
  const table = new MonitorStates(monitor);
  const { states, holds } = table;
  const advance = space.stepper(property, {
    next: (state, ...step) => table.numberOf(() => monitor.next(states[state] as Data, ...step)),
    probe: (state, ...step) => monitor.probe(states[state] as Data, ...step),
  });
  const successor = new Int32Array(width + 1);
  /** The monitor's state at the first place where it did not hold. */
  let broken: number | undefined;
  const test = (state: State): boolean => {
    if (holds[state[width] as number]) return true;
    broken ??= state[width];
    return false;
  };
  const product: Testable<V> = {
    width: width + 1,
    initial: Int32Array.of(...space.initial, 0),
    expand(state, visit) {
      const expandOne = (step: Step, next: State): void => {
        for (let slot = 0; slot < width; slot++) successor[slot] = next[slot] as number;
        successor[width] = advance(state[width] as number, state, next, step);
        visit(step, successor);
      };
      space.expand(state, expandOne, true);
    },
    tester: () => test,
    load() {
      const { snapshots, characters } = space.load();
      return { snapshots: snapshots + states.length, characters: characters + table.characters };
    },
    growth() {
      if (states.length < FEW_STATES) return space.growth();
      const example = brief((states.at(-1) as Data).value);
      const own = `The state of the monitor "${property.name}" has had ${count(states.length)} values, such as ${example}.`;
      return `${own} If it can grow for ever, bound it.${states.length < space.load().snapshots ? ` ${space.growth()}` : ""}`;
    },
  };
  const budget = new Budget(product, limits, pacer);
  const [proof] = (await breadthFirst(product, [property], { budget, maxDepth })) as [Proof];
  const reached = states[broken ?? -1];
  if (proof.path && reached instanceof PredicateError) throw withSchedule(reached, proof.path.steps);
  return proof;
}
