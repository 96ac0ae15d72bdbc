import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deadlineIn } from "../../checker/search/deadline.ts";
import { checkLine } from "../../cli/progress.ts";
import { always, check, program, suite } from "../../index.ts";
import { SuiteTests } from "../../runner/suite-tests.ts";
import { fakeClock, reason } from "../checker/fake-clock.ts";
import { cli, folder, honest, localModel, suiteFile } from "./support.ts";

const fake = fakeClock();
const fine = always("fine", () => true);

/** A suite whose runs each take this many seconds. */
const taking = (name, seconds, properties = [fine]) => {
  const system = program({}, async (world) => {
    fake.time += seconds;
    await world.pause("think");
  });
  return suite({ name, system, properties });
};
const summary = ({ results }) => results.map(({ verdict, runs }) => `${verdict} ${runs}`);

test("suites share the time", async () => {
  const suites = ["a", "b", "c"].map((name) => taking(name, 1 / 4));
  const report = await check(suites, { search: "random", timeLimit: 100, file: "a.check.ts" });
  expect(fake.time).toBe(90);
  for (const result of report.results) {
    expect(result).toMatchObject({ verdict: "passed", reason, reproduce: expect.stringMatching(/--time-limit 100$/) });
    // Each has 30 seconds, of which its session spends a few on runs of its own.
    expect(result.runs).toBeGreaterThan(100);
    expect(result).not.toHaveProperty("outOfTime");
  }
});

test("a suite that ran out of time gets what later ones leave, and keeps what it had found", async () => {
  const suites = [
    taking("a", 1, [always("wrong", ({ ledger }) => !ledger.ended), fine]),
    taking("b", 0),
    taking("c", 0),
  ];
  const first = await check(suites[0], { search: "random", runs: 1, seed: "s" });
  expect(first.results[0].verdict).toBe("violated");
  fake.time = 0;
  const { results } = await check(suites, { search: "random", runs: 400, timeLimit: 1000, seed: "s" });
  expect(summary({ results })).toEqual(["violated 1", "passed 400", "passed 400", "passed 400"]);
  expect(results.map((each) => each.reason)).toEqual(Array(4).fill(undefined));
});

test("a violation is confirmed and saved after the limit, and a suite that never started is inconclusive", async () => {
  const wrong = always("wrong", () => false);
  const { results } = await check([taking("a", 200, [wrong]), taking("b", 1)], { timeLimit: 100, out: folder() });
  expect(results).toMatchObject([
    { verdict: "violated", counterexample: { explanation: expect.stringContaining("here it is false") } },
    { verdict: "inconclusive", reason },
  ]);
  expect(existsSync(results[0].counterexample.file)).toBe(true);
});

test("the tests of several suites share one limit", async () => {
  const searches = new SuiteTests({ search: "random", runs: 1e6, timeLimit: 100 }, 0);
  const selected = ["fine", "good"];
  const results = [];
  for (const name of ["a", "b"]) {
    const own = taking(name, 1 / 8, [fine, always("good", () => true)]);
    for (const property of selected) {
      const request = { suite: own, property, selected, tests: 4, seed: "s", signal: new AbortController().signal };
      results.push(...(await searches.report(request)).results);
    }
  }
  expect(results).toMatchObject(Array(4).fill({ verdict: "passed", reason }));
  for (const { runs } of results) expect(runs).toBeGreaterThan(100);
  expect(fake.time).toBeLessThanOrEqual(100);
});

test.each([0, -1, Number.NaN, Number.POSITIVE_INFINITY, "60", null])(
  "a timeLimit of %s is refused",
  async (timeLimit) => {
    await expect(check(taking("a", 0), { timeLimit })).rejects.toThrow(/^timeLimit must be a number of seconds/);
  },
);

test("the command line refuses a limit with a unit", async () => {
  const { code, stderr } = await cli(folder(), "check", "--time-limit", "5m");
  expect([code, stderr]).toEqual([2, expect.stringMatching(/--time-limit must be a number of seconds.*not '5m'/)]);
});

test("the command line ends a search that has no other end, and says so if nothing could be loaded", async () => {
  const slow = 'always("slow", () => true)';
  const base = folder({ "a.check.ts": suiteFile("a", localModel("optimistic"), `${honest}, ${slow}`) });
  const { code, stdout } = await cli(
    base,
    "check",
    "--json",
    "--seed=s",
    "--search=random",
    "--runs=1e9",
    "--time-limit=4",
  );
  const [found, open] = JSON.parse(stdout).results;
  expect([code, found.verdict, open.verdict, open.reason]).toEqual([
    1,
    "violated",
    "passed",
    reason.replace("100", "4"),
  ]);
  expect(existsSync(join(base, found.counterexample.file))).toBe(true);
  const late = await cli(base, "check", "--time-limit=0.001");
  expect([late.code, late.stderr]).toEqual([3, expect.stringContaining("before the suites had loaded")]);
});

test("progress says what is done and what is left", () => {
  const sampling = { search: "random", property: "fine", count: 1200, left: 300, unit: "runs" };
  const proving = { search: "exhaustive", count: 5000, left: 70, unit: "states" };
  expect(checkLine(1, 4, "shop", sampling, deadlineIn(42))).toBe("[1/4, 42 s left] 1,200 runs, 300 to go: shop fine");
  expect(checkLine(1, 4, "shop", proving)).toBe("[1/4] 5,000 states, 70 in the frontier: shop");
  expect(checkLine(2, 4, "shop")).toBe("[2/4] shop");
});
