import fc from "fast-check";
import { expect, test } from "vitest";
import { PackedStore } from "../../checker/search/states/packed-store.ts";

/** Each slot counts through its values. Every third step also resets the slot before it. */
function counters(values) {
  const nextOf = (slot, cell) => values[slot][values[slot].indexOf(cell) + 1];
  const alone = (slot, cell) => slot === 0 || values[slot].indexOf(cell) % 3 !== 1;
  const outline = (slot, cell) => {
    const next = nextOf(slot, cell);
    if (next === undefined) return [];
    if (alone(slot, cell)) return [{ next }];
    const nextCells = { get: (other) => (other % 3 === 0 ? -1 : values[slot - 1][0]) };
    return [cell % 2 === 0 ? undefined : { next, effect: { slot: slot - 1, nextCells } }];
  };
  const take = (state, slot) => {
    const next = state.with(slot, nextOf(slot, state[slot]));
    return alone(slot, state[slot]) ? next : next.with(slot - 1, values[slot - 1][0]);
  };
  const successors = (state) => values.flatMap((_, slot) => outline(slot, state[slot]).map(() => take(state, slot)));
  return { slots: values.length, outline, take, successors, initial: Int32Array.from(values, ([first]) => first) };
}

function compare(values) {
  const graph = counters(values);
  const runs = new Map([[graph.initial.join(), { state: graph.initial, parent: undefined }]]);
  for (const [key, { state }] of runs) {
    for (const next of graph.successors(state))
      if (!runs.has(next.join())) runs.set(next.join(), { state: next, parent: key });
  }
  const keys = [...runs.keys()];
  const lastRun = [];
  for (let key = keys.at(-1); key !== undefined; key = runs.get(key).parent) lastRun.unshift(key);
  for (const bySlot of values.flat().every((cell) => cell < 2 ** 20) ? [false, true] : [false]) {
    const found = [];
    const store = new PackedStore(values.length, (state, index) => {
      found[index] = state.join();
    });
    store.offer(graph.initial);
    store.flush();
    for (let index = 0; index < store.size; index++) {
      const state = store.get(index);
      if (bySlot) store.offerSuccessors(graph);
      else for (const next of graph.successors(state)) store.offer(next);
      if (index + 1 === store.size) store.flush();
    }
    expect(found.join(" ") === keys.join(" ")).toBe(true);
    expect(store.runTo(store.size - 1).map((state) => state.join())).toEqual(lastRun);
  }
}

test("states get the numbers and parents of a plain search, whatever the size of their cells", () => {
  const cell = fc.oneof(
    { arbitrary: fc.nat(20), weight: 6 },
    { arbitrary: fc.nat(70_000), weight: 12 },
    { arbitrary: fc.nat(2 ** 31 - 1), weight: 1 },
  );
  const values = fc.array(fc.uniqueArray(cell, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 6 });
  fc.assert(fc.property(values, compare), { seed: 1, numRuns: 60 });
});

test("rows can grow longer after the first chunk is full", () => {
  const upTo = (length) => Array.from({ length }, (_, cell) => cell);
  const late = [...upTo(100), 2 ** 19];
  compare([late, [...upTo(90), 2 ** 19], [0, 2 ** 19], [2 ** 8]]);
});
