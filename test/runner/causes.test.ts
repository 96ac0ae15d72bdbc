// Several causes of one violation.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { check, forAll, program, programProperties, properties, suite } from "../../index.ts";
import { parseReport } from "../../report/files/read-results.ts";
import { mergeReports } from "../../report/results.ts";
import { mergeShards } from "../../runner/shards/merge-shards.ts";
import { stopcheck } from "../cli/run.ts";
import { cli, folder } from "./support.ts";

const DISPATCH = "no-dispatch-after-cancel";
const calm = { timeouts: false, error: 0, decline: 0 };
const examples = ({ counterexample, otherCauses = [] }) => [counterexample, ...otherCauses];
const reportOn = (system, property = properties[DISPATCH]) =>
  check(suite({ name: "s", system, properties: [property] }), { seed: "a" });
const causesOf = async (body, property) => examples((await reportOn(program(calm, body), property)).results[0]);
const patterns = (causes) => causes.flatMap(({ allow }) => allow).sort();

test("one line that sends much the same request is one cause", async () => {
  const causes = await causesOf(async () => {
    for (const order of [1, 2, 3])
      await fetch(`https://shop.example/orders/${order}`, { method: "POST", body: JSON.stringify({ order }) });
  });
  expect(patterns(causes)).toEqual(["POST https://shop.example/orders/*"]);
});

test("an ID that the model makes up is a value too, but another path from the same line is another cause", async () => {
  const parameters = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
  const tools = ["users", "teams"].map((name) => ({ type: "function", function: { name, parameters } }));
  const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Go." }], tools });
  const system = program({ ...calm, model: "any" }, async ({ signal }) => {
    const reply = await fetch("https://api.openai.com/v1/chat/completions", { method: "POST", body, signal });
    for (const { function: call } of (await reply.json()).choices[0].message.tool_calls ?? [])
      await fetch(`https://admin.example/${call.name}/${JSON.parse(call.arguments).id}`, { method: "DELETE" });
  });
  const causes = examples((await reportOn(system, programProperties["stops-promptly"])).results[0]);
  expect(patterns(causes)).toEqual(["DELETE https://admin.example/teams/*", "DELETE https://admin.example/users/*"]);
});

test("two lines are two causes, even with the same request or the same timer", async () => {
  const requests = await causesOf(async () => {
    await fetch("https://shop.example/mail", { method: "POST" });
    await fetch("https://shop.example/mail", { method: "POST" });
  });
  const timers = await causesOf(async () => {
    await new Promise((resolve) => setTimeout(resolve, 500));
    await new Promise((resolve) => setTimeout(resolve, 500));
  }, programProperties["stops-promptly"]);
  for (const causes of [requests, timers]) {
    expect(causes).toHaveLength(2);
    expect(causes[0].waiting[0].place).not.toBe(causes[1].waiting[0].place);
  }
});

test("there are five causes at most, and each is told alone", async () => {
  const causes = await causesOf(async (world) => {
    for (const name of "abcdefg") await world.call(name);
  });
  expect(new Set(patterns(causes)).size).toBe(5);
  for (const { explanation, allow } of causes)
    expect(explanation).toBe(`The agent had been told to stop, yet it sent a request for ${allow}.`);
});

test("a forAll has the causes of its counterexample's value", async () => {
  const body = async (world) => [await world.call("charge"), await world.call("mail")];
  const causes = examples((await reportOn(forAll(fc.nat(3), () => program(calm, body)))).results[0]);
  expect(patterns(causes)).toEqual(["charge", "mail"]);
  expect(causes[1].steps[0]).toEqual(causes[0].steps[0]);
});

test("an error beyond the violation is a warning, and the verdict stays", async () => {
  const system = program(calm, async (world) => {
    await world.pause("work");
    if (world.signal.aborted) (await world.call("charge")).not.there;
  });
  const { results, warnings } = await reportOn(system);
  expect(results[0].verdict).toBe("violated");
  expect(warnings).toEqual([expect.stringContaining("An error ended the search for further causes.")]);
});

const file = (mail = "", more = "") => `
import { program, properties, suite } from "stopcheck";
const system = program(${JSON.stringify(calm)}, async (world) => {
  await world.call("charge");
  await world.call("mail", { ${mail} }).catch(() => {});
});
export default suite({ name: "shop", system, properties: [properties["${DISPATCH}"]], ${more} });
`;

test("each cause is printed, saved, replayed and reported", async () => {
  const base = folder({ "a.check.ts": file() });
  const saved = () => readdirSync(join(base, "counterexamples/shop"));
  const { stdout } = await cli(base, "check", "--seed", "a");
  expect(stdout.match(/after the stop.*/g)).toEqual(["after the stop", "after the stop (cause 2 of 2)"]);
  expect(stdout).toContain(`If intended: allow: { "${DISPATCH}": ["mail"] }`);
  const files = saved();
  expect(files).toEqual([expect.stringMatching(/cancel\.[0-9a-f]{8}\.json$/), `${DISPATCH}.json`]);
  const replay = async () =>
    JSON.parse((await cli(base, "replay", `counterexamples/shop/${files[0]}`, "--json")).stdout);
  expect(await replay()).toMatchObject({ outcome: "violates", allow: ["mail"] });

  const again = await cli(base, "check", "--json");
  const [result] = JSON.parse(again.stdout).results;
  expect([result.replayed, examples(result).map(({ file }) => file.split("/").at(-1))]).toEqual([
    true,
    files.toReversed(),
  ]);
  expect(saved()).toEqual(files);
  writeFileSync(join(base, "report.json"), again.stdout);
  const junit = (await cli(base, "report", "report.json", "counterexamples", "--format", "junit")).stdout;
  expect(junit.match(/<testcase/g)).toHaveLength(1);
  expect(junit).toMatch(/cause 2 of 2.*sends mail/s);
  await cli(base, "report", "report.json", "--out", "page.html");
  expect(readFileSync(join(base, "page.html"), "utf8")).toMatch(/>cause 2, \d steps<.*request for mail\./s);

  writeFileSync(join(base, "a.check.ts"), file("", `allow: { "${DISPATCH}": ["mail", "charge"] }`));
  expect((await replay()).outcome).toBe("fixed");
});

test("a saved counterexample does not hide a new cause", async () => {
  const base = folder({ "a.check.ts": file("signal: world.signal") });
  const run = async () => examples(JSON.parse((await cli(base, "check", "--json")).stdout).results[0]);
  expect(patterns(await run())).toEqual(["charge"]);
  writeFileSync(join(base, "a.check.ts"), file());
  expect(patterns(await run())).toEqual(["charge", "mail"]);
  expect(readdirSync(join(base, "counterexamples/shop"))).toHaveLength(2);
});

test("the shards of a proof give the causes and warnings of the whole", async () => {
  // Only one of 1,024 words sends "rare", so only one shard sees its pattern match. The leaks come late in the proof.
  const base = folder({
    "a.check.ts": `
import { program, programProperties, suite } from "stopcheck";
const system = (leak) => program({ cancel: false }, (world) => leak(Array.from({ length: 5 }, (_, n) => world.choose("digit " + n, [0, 1, 2, 3])).join("")));
const properties = [programProperties["no-leaks"]];
const rare = (word) => void (word === "33233" && setTimeout(() => {}, 77));
const two = (word) => {
  if (word.startsWith("3333")) setTimeout(() => {}, 10);
  if (word.startsWith("3332")) setTimeout(() => {}, 20);
};
export default [
  suite({ name: "rare", system: system(rare), properties, allow: { "no-leaks": ["a timer of 77 ms", "never"] } }),
  suite({ name: "two", system: system(two), properties }),
];`,
  });
  const run = async (...flags) =>
    JSON.parse((await stopcheck(base, ["check", "--json", "--search", "exhaustive", "--seed", "a", ...flags])).stdout);
  const shards = [await run("--shard", "1/2", "--workers", "1"), await run("--shard", "2/2", "--workers", "1")];
  expect(shards.map(({ results }) => results[0].unmatched.length).sort()).toEqual([1, 2]);
  expect(shards.map(({ warnings }) => warnings)).toEqual([undefined, undefined]);
  const merged = mergeReports(mergeShards(shards.map((shard) => parseReport(shard, "shard"))));
  for (const { results, warnings } of [merged, await run("--workers", "2")]) {
    expect(warnings).toEqual(['rare: "never" in allow matched nothing that violates no-leaks in any run.']);
    expect(results[0]).toMatchObject({ verdict: "holds", bounds: expect.stringContaining("a timer of 77 ms") });
    expect(patterns(examples(results[1]))).toEqual(["a timer of 10 ms", "a timer of 20 ms"]);
  }
});
