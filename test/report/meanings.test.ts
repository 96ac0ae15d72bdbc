import { expect, test } from "vitest";
import { properties } from "../../properties/all.ts";
import { programProperties } from "../../properties/programs/all.ts";
import { meaningOf } from "../../report/meanings.ts";

test.each(Object.keys({ ...properties, ...programProperties }))("%s has a meaning, a headline and a cure", (name) => {
  const { means, wrong, cure } = meaningOf(name) ?? {};
  expect(means).toMatch(/^[A-Z].+\.$/);
  expect(cure).toMatch(/^[A-Z].+\.$/);
  expect(`✗ ${name}: ${wrong}`.length).toBeLessThanOrEqual(80);
});

test("a property of the user's has none", () => {
  expect(meaningOf("pays-once")).toBeUndefined();
  expect(meaningOf("constructor")).toBeUndefined();
});
