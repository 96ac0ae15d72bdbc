import { expect, test } from "vitest";
import { StateStore } from "../../checker/search/states/state-store.ts";

test("states with equal hashes are compared whole", () => {
  const store = new StateStore(2);
  expect(
    [
      [0, 1],
      [0, 2],
      [1, 1],
      [0, 2],
    ].map((state) => store.add(Int32Array.from(state), -1, 5)),
  ).toEqual([0, 1, 2, 1]);
});

test.each([300, 20_000])(
  "%i states keep their numbers and parents as the store grows and its slots pass 16 bits",
  (size) => {
    const store = new StateStore(2);
    const states = Array.from({ length: size }, (_, index) =>
      Int32Array.of(index >> 1, index % 2 === 0 || index < 20 ? index % 2 : 65_536),
    );
    expect(states.every((state, index) => store.add(state, index - 1) === index)).toBe(true);
    expect(
      states.every((state, index) => store.indexOf(state) === index && store.get(index).join() === state.join()),
    ).toBe(true);
    expect(store.runTo(size - 1)).toHaveLength(size);
    expect(store.indexOf(Int32Array.of(0, 2))).toBe(-1);
  },
);
