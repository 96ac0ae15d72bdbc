import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { bound, doubt, guess, seen, standing, union } from "../../checker/caveat.ts";

const ids = (caveats, needs) => standing(caveats, needs).map(({ id }) => id);

test("an observation in any part lifts a caveat of another", () => {
  const lack = doubt("lack", "Nothing.", { unless: ["thing"] });
  expect(ids([lack])).toEqual(["lack"]);
  expect(ids(union([lack], [seen("thing")]))).toEqual([]);
});

test("a caveat stands only beside those that it is given, and tells their texts", () => {
  const report = doubt("report", "A.", { given: ["silent"], paste: "b: 1" });
  const silent = { ...seen("silent"), text: "B.", unless: ["spoke"] };
  expect(ids([report])).toEqual([]);
  expect(standing([report, silent])).toMatchObject([{ text: "A. B. To settle it, add: b: 1" }]);
  expect(ids([report, silent, seen("spoke")])).toEqual([]);
});

test("one with a topic bears only on the properties that need it", () => {
  const caveats = [guess("topical", "A.", { about: "files" })];
  expect([ids(caveats, ["dispatch"]), ids(caveats, ["files"])]).toEqual([[], ["topical"]]);
});

test("a union does not depend on the order or the grouping of its parts", () => {
  const one = fc
    .record({ id: fc.constantFrom("a", "b", "c"), subject: fc.constantFrom(undefined, "x"), rank: fc.nat(2) })
    .map(({ id, ...details }) => bound(id, `${id} ${details.rank}`, details));
  const part = fc.array(one, { maxLength: 5 });
  const property = fc.property(part, part, part, (a, b, c) => {
    expect(union(union(a, b), c)).toEqual(union(c, union(b, a), a));
  });
  fc.assert(property, { seed: 22 });
});

test("the manual explains each blind spot in the source, and no other", () => {
  const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
  const folders = JSON.parse(read("tsconfig.build.json")).include;
  const files = globSync(
    folders.map((folder) => `${folder}/**/*.ts`),
    { cwd: fileURLToPath(new URL("../..", import.meta.url)) },
  );
  const raised = files.flatMap((file) => [...read(file).matchAll(/blindSpot\(\s*"([^"]+)"/g)].map(([, id]) => id));
  // A row of the table, or an item of the list, begins with its IDs.
  const listed = read("docs/verdicts.md")
    .split("## What `holds` can still miss")[1]
    .match(/(?<=^[|-] (?:`[\w-]+`, )*`)[\w-]+/gm);
  expect(new Set(listed)).toEqual(new Set(raised));
});
