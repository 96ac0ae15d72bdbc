import { expect, test } from "vitest";
import { providerNames } from "../../models/provider/providers.ts";
import { properties } from "../../properties/all.ts";
import { adviceOf } from "../../report/safest-designs.ts";
import { matrixOf } from "./support.ts";

const cells = (matrix) => adviceOf(matrix).choices.map((choice) => choice.join(" | "));

test("among equally safe designs, the choice follows what the provider offers", () => {
  const policies = ["shielded", "cooperative", "fenced", "reconciling"];
  expect(cells(matrixOf({ policies, providers: providerNames, properties: ["settles"] }))).toEqual([
    "local, plain, expiring | reconciling | none | nothing",
    "idempotent, stale, webhook | reconciling | same-key | nothing",
    "best-effort, fencing | fenced | same-key | nothing",
  ]);
});

test("a safer design wins over a preferred one, and there is one choice even if none beats the others", () => {
  const broken = { reconciling: ["settles", "no-orphans"], blind: ["known-outcome"] };
  const options = { policies: Object.keys(broken), providers: ["plain"] };
  expect(cells(matrixOf(options, ({ policy }, property) => broken[policy].includes(property)))).toEqual([
    "plain | blind | none | known-outcome",
  ]);
});

test("the bounds name a shielded section and a narrowed list of properties, where there is one", () => {
  const bounds = (options) => adviceOf(matrixOf({ providers: ["plain"], ...options })).notes.at(-1);
  expect(bounds({ policies: ["fenced"], properties: Object.keys(properties) })).toMatch(/or crashes\.$/);
  expect(bounds({ policies: ["shielded"], properties: ["settles"] })).toMatch(
    /section of shielded is 1 call.*only properties checked: settles\.$/,
  );
});

test("an undecided matrix recommends nothing", () => {
  const matrix = matrixOf({ policies: ["fenced"], providers: ["local"], properties: ["settles"] });
  expect(adviceOf({ ...matrix, properties: ["settles", "no-orphans"] })).toMatchObject({
    choices: [],
    notes: [expect.stringContaining("none is recommended"), expect.stringContaining("Bounds")],
  });
});
