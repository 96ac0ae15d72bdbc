import type { Property } from "../../property.ts";
import type { Quotient, Space, State, Tester } from "../../space.ts";
import { Budget, type SpaceOptions } from "../budget.ts";
import type { Proof } from "../proof.ts";
import { breadthFirst } from "./breadth-first.ts";
import { searchLiveness } from "./liveness.ts";
import { searchProduct } from "./product.ts";
import { StateStore } from "./state-store.ts";

/**
 * Searches a space for one `eventually`, for one monitor, or for any number of invariants and `sometimes`. Those get
 * whatever reduction the space offers, unless there is a `maxDepth`. A search for a loop ignores `maxDepth`.
 */
export async function searchSpace<V>(
  space: Space<V>,
  properties: readonly Property<V>[],
  options: SpaceOptions,
): Promise<Proof[]> {
  const { limits, pacer, maxDepth } = options;
  const budget = (): Budget => new Budget(space, limits, pacer);
  const [first] = properties;
  if (first?.monitor) return [await searchProduct(space, first, first.monitor, options)];
  if (first?.kind === "eventually") return [await searchLiveness(space, first, budget())];
  const { quotient, symmetry } = maxDepth === undefined ? space : {};
  const reduced = quotient ? await searchClasses(space, quotient, properties, budget()) : [];
  const rest = properties.filter((_, index) => reduced[index] === undefined);
  const plain = rest.length > 0 ? await breadthFirst(space, rest, { budget: budget(), symmetry, maxDepth }) : [];
  return properties.map((property, index) => reduced[index] ?? (plain[rest.indexOf(property)] as Proof));
}

/**
 * Goes on only from the first state that it finds of each class. So every stored state is on a real run, and no state of
 * its class is nearer to the start. A property gets no result if what it looks for may be in a class, but is not in
 * that state: a run may or may not reach the other one.
 */
async function searchClasses<V>(
  space: Space<V>,
  quotient: Quotient<V>,
  properties: readonly Property<V>[],
  budget: Budget,
): Promise<(Proof | undefined)[]> {
  const classes = new StateStore(quotient.width);
  const isNew = (state: State): boolean => classes.size === classes.add(quotient.classOf(state), -1);
  const unsure = new Set<Property<V>>();
  const tester = (property: Property<V>): Tester => {
    const wanted = property.kind === "sometimes";
    const test = space.tester(property);
    const mayGive = quotient.finder(property, wanted);
    return (state) => {
      if (test(state) === wanted) return wanted;
      if (!mayGive(state)) return !wanted;
      unsure.add(property);
      return wanted;
    };
  };
  const proofs = await breadthFirst({ ...space, tester }, properties, { budget, admit: isNew });
  return properties.map((property, index) => (unsure.has(property) ? undefined : proofs[index]));
}
