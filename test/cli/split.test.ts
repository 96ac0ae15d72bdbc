// One large proof on several workers and shards.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseReport } from "../../report/files/read-results.ts";
import { mergeShards } from "../../runner/shards/merge-shards.ts";
import { cli, folder } from "../runner/support.ts";
import { stopcheck } from "./run.ts";

// The large program has 1,296 histories, and one of the last has the mark. Each thread that loads it says so.
const files = {
  "digits.ts": "export const digits = [0, 1, 2, 3, 4, 5];",
  "a.check.ts": `
import { always, program, sometimes, suite } from "stopcheck";
import { threadId } from "node:worker_threads";
const words = (length) => program({ cancel: false }, async (world) => {
  const { digits } = await world.import("./digits.ts");
  const word = Array.from({ length }, (_, n) => world.choose("digit " + n, digits)).join("");
  if (word === "5421") world.mark("deep");
});
console.error("thread " + threadId);
const shallow = always("shallow", ({ marks }) => marks.length === 0);
const large = suite({
  name: "large",
  system: words(4),
  properties: [shallow, always("fine", ({ marks }) => marks.length < 2), always("endless", ({ ledger }) => !ledger.ended), sometimes("deep", ({ marks }) => marks.length > 0)],
  expect: { shallow: "violated", endless: "violated" },
});
export default [large, suite({ name: "small", system: words(2), properties: [shallow] })];
`,
};
const check = (base, ...flags) => cli(base, "check", "--json", "--runs", "3", ...flags);
const verdicts = (results) => results.map(({ suite, property, verdict }) => `${suite} ${property} ${verdict}`);
const whole = [
  "large shallow violated",
  "large fine holds",
  "large endless violated",
  "large deep holds",
  "small shallow holds",
];

test("idle workers share a proof, and the results and files are those of one worker", async () => {
  const outcome = async (workers) => {
    const base = folder(files);
    const { code, stdout, stderr } = await check(base, "--suite", "large", "--seed", "s", "--workers", workers);
    const saved = readdirSync(join(base, "counterexamples/large"));
    // How many schedules come before a witness depends on how they are dealt.
    const results = JSON.parse(stdout).results.map(({ states, schedules, ...result }) =>
      result.witness ? result : { ...result, schedules },
    );
    return { threads: stderr.match(/thread \d+/g).length, code, results, saved };
  };
  const [one, two] = await Promise.all([outcome("1"), outcome("2")]);
  expect(verdicts(one.results)).toEqual(whole.slice(0, 4));
  expect(two).toEqual({ ...one, threads: 2 });
}, 60_000);

test("shards share a large proof, and it holds only with each of its parts once", async () => {
  const base = folder(files);
  const shards = await Promise.all([
    check(base, "--shard", "1/2", "--workers", "1", "--seed", "a"),
    check(base, "--shard", "2/2", "--workers", "3", "--seed", "b"),
  ]);
  expect(shards.map(({ code }) => code)).toEqual([0, 0]);
  for (const [index, { stdout }] of shards.entries()) writeFileSync(join(base, `${index + 1}.json`), stdout);
  const read = (name) => parseReport(JSON.parse(readFileSync(join(base, name), "utf8")), name);
  const [first, second] = [read("1.json"), read("2.json")];
  const ordinary = ({ results }) => verdicts(results.filter(({ part }) => !part));
  expect([ordinary(first), ordinary(second)]).toEqual([["large endless violated"], ["small shallow holds"]]);
  for (const { part, verdict, reason } of second.results.filter(({ suite }) => suite === "large"))
    expect([part.index, verdict === "holds", reason]).toEqual([
      2,
      false,
      expect.stringMatching(/part 2 of 2.*stopcheck report/),
    ]);

  const [both, half] = [
    await stopcheck(base, ["report", "2.json", "1.json", "--format", "junit"]),
    await stopcheck(base, ["report", "1.json", "--format", "junit"]),
  ];
  expect([both.code, both.stdout]).toEqual([0, expect.stringContaining('tests="5" failures="0" errors="0"')]);
  expect([half.code, half.stdout]).toEqual([3, expect.stringContaining("The proof lacks part 2 of 2.")]);

  const merged = (...reports) => mergeShards(reports).flatMap(({ results }) => results);
  expect(verdicts(merged(first, second))).toEqual(whole);
  const altered = (change) => {
    const copy = read("2.json");
    for (const { part } of copy.results) if (part) change(part);
    return copy;
  };
  for (const [reason, ...reports] of [
    [/lacks part 1 of 2/, second],
    [/given twice/, first, read("1.json")],
    [/given twice/, first, second, read("2.json")],
    [/splits into 2 and 3/, first, altered((part) => (part.count = 3))],
    [/differ in a.check.ts/, first, altered((part) => (part.evidence.code["a.check.ts"] = "other"))],
    [/differ in digits.ts/, first, altered((part) => (part.evidence.code["digits.ts"] = "other"))],
    [/differ in the time zone/, first, altered((part) => (part.evidence.code["the time zone"] = "other"))],
    [/behaviour/, first, altered((part) => (part.evidence.found.proof.fingerprint = "other"))],
  ]) {
    const results = merged(...reports).filter(({ suite }) => suite === "large");
    expect(results.map(({ verdict }) => verdict)).not.toContain("holds");
    expect(results.find(({ property }) => property === "fine").reason).toMatch(reason);
  }
}, 60_000);
