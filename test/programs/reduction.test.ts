// SEED, PROGRAMS and SCHEDULES make this a longer test.
import { expect, test } from "vitest";
import { generated } from "./generated.ts";
import { cases, compare } from "./searches.ts";

test("generated programs reach the same views and get the same verdicts", async () => {
  const specs = generated(Number(process.env.SEED ?? 1), Number(process.env.PROGRAMS ?? 20));
  let compared = 0;
  for (const [index, spec] of specs.entries())
    compared += +(await compare(spec, index % 4 === 3, Number(process.env.SCHEDULES ?? 250)));
  expect(compared).toBeGreaterThan(specs.length / 3);
});

test.each(Object.entries(cases))("%s", async (_, spec) => {
  expect(await compare(spec)).toBe(true);
  expect(await compare(spec, true)).toBe(true);
});
