// The figures and the checksum are those of the Agent Cancellation Propagation Benchmark v0.1.1, by Muzammal Hussain.
import { createHash } from "node:crypto";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { applyRules, publishedFigures } from "../../acpb/figures.ts";
import { generateScenarios } from "../../acpb/scenarios.ts";
import { summarize } from "../../acpb/summary.ts";
import { episodesCsv, scenariosCsv } from "../../acpb/write-csv.ts";

const sha256 = (text) => createHash("sha256").update(text).digest("hex");

test("the scenario file is the published one, byte for byte", () => {
  const text = scenariosCsv(generateScenarios());
  expect(text).toHaveLength(214_020);
  expect(sha256(text)).toBe("2c13d4ecda03c8509d63b31d26e3f3a8df3755f7829dfa9e767bab363f1481b4");
});

// Recorded from CPython 3.11.7, with randint and choice.
test.each([
  [0n, "3f14f55ee98184b4"],
  [-11n, "3c3730ccda05658e"],
  [2n ** 32n - 1n, "b54379128f2044c5"],
  [2n ** 32n, "dfd2d607e890fc4e"],
  [2n ** 53n + 1n, "8d30bbe43ece292e"],
  [-(2n ** 64n) - 7n, "4fcf1cfb0a2348c6"],
  [10n ** 99n + 3n, "b7a9b7b266010a5a"],
])("seed %s gives CPython's scenarios", (seed, digest) => {
  expect(sha256(scenariosCsv(generateScenarios([seed]))).slice(0, 16)).toBe(digest);
});

test("the rules give all twenty published figures", () => {
  const { summary, credit } = publishedFigures();
  expect(summary.map((row) => Object.values(row))).toEqual([
    ["cooperative", 6000, 0, 0, 1, 0.19, 0.81],
    ["polling", 6000, 1, 0.7553, 2, 0.1215, 0],
    ["cancellation_blind", 6000, 2.0098, 1.519, 4.0098, 0.2472, 0],
    ["shielded_section", 6000, 0.2472, 0.7637, 2.2472, 0.2472, 0.7528],
  ]);
  expect(credit).toContain("Muzammal Hussain");
});

test("a tie rounds to the even digit, as in Python", () => {
  const episodes = Array.from({ length: 32 }, (_, index) => ({
    dispatches: Number(index < 1),
    orphans: Number(index < 3),
    latency: 0,
    effects: 0,
    compliance: 0,
  }));
  expect(summarize("p", episodes)).toMatchObject({ mean_post_cancel_dispatches: 0.0312, mean_orphaned_calls: 0.0938 });
});

test("a user's text stays text in the episodes", () => {
  const scenarios = [{ ...generateScenarios([-1n])[0], scenario_id: '=SUM(1,"2")' }];
  const [, row] = parse(episodesCsv(scenarios, applyRules(scenarios)));
  expect(row.slice(0, 2)).toEqual([`'=SUM(1,"2")`, "-1"]);
});
