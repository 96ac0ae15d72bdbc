import { expect, test } from "vitest";
import { NameTable } from "../../traces/events/name-table.ts";

test("names keep their numbers as the table grows, even two with one hash", () => {
  const all = ["costarring", "liquid", "", ...Array.from({ length: 5000 }, (_, index) => `run-${index}`)];
  const names = new NameTable();
  const numbers = [...all, ...all].map((name) => names.numberOf(name));
  expect(numbers).toEqual([...all.keys(), ...all.keys()]);
  expect(names.all).toEqual(all);
});
