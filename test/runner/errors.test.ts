import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, program, properties, suite } from "../../index.ts";
import { cli, folder, suiteFile } from "./support.ts";

const suiteOf = (body) => suite({ name: "shop", system: program({}, body), properties: [properties.settles] });
const rejection = (body, options = {}) =>
  check(suiteOf(body), { seed: "a", ...options }).then(
    () => expect.unreachable(),
    (error) => error,
  );
const actions = ({ steps }) => steps.map(({ action }) => action);

test.each([
  ["threw", (problem) => Promise.reject(problem)],
  ["left a rejection unhandled", (problem) => void Promise.reject(problem)],
])("a program that %s gets a shrunk story and a file, which the next check replays", async (words, fail) => {
  const body = async (world) => {
    for (const id of ["a", "b", "c"]) world.call(id).catch(() => {});
    await world.call("charge").catch(() => fail(new RangeError("no plan B")));
  };
  const out = folder();
  const error = await rejection(body, { out });
  const [{ verdict, counterexample }] = error.report.results;
  expect(error.message).toMatch(/no plan B.*Schedule: 1. agent start; 2. tool timeout \(call charge\)$/);
  expect([verdict, counterexample.error, ...actions(counterexample)]).toEqual([
    "inconclusive",
    "throw",
    "start",
    "timeout",
  ]);
  expect(counterexample.story[1].text).toContain("times out on charge");
  expect(counterexample.explanation).toMatch(
    new RegExp(`${words}.*no plan B \\(at test/runner/errors.test.ts:\\d+\\)`),
  );
  expect(counterexample.file).toBe(join(out, "shop/settles.error.json"));
  const again = await rejection(body, { out, seed: undefined });
  expect(again.report.results[0]).toMatchObject({ replayed: true, counterexample: { file: counterexample.file } });
});

test("shrinking keeps to the error that was found", async () => {
  const error = await rejection(async (world) => {
    await world.call("charge").catch(() => Promise.reject(new RangeError("other")));
    throw new RangeError("first");
  });
  expect(error.message).toContain("first");
  expect(actions(error.report.results[0].counterexample)).toEqual(["start", "receive", "commit", "receive"]);
});

test("an error in some runs hides no violation in the others, and proves nothing", async () => {
  const system = program({}, async (world) => {
    await world.call("quote").catch(() => Promise.reject(new TypeError("no price")));
    await world.call("charge", { signal: world.signal }).catch(() => world.call("charge").catch(() => {}));
  });
  const names = ["no-dispatch-after-cancel", "settles", "no-duplicate-effects", "stable-status"];
  const shop = suite({ name: "shop", system, properties: names.map((name) => properties[name]) });
  const { message, report } = await check(shop, { seed: "a", runs: 100 }).catch((error) => error);
  expect(message).toContain("no price");
  expect(report.results.map(({ verdict, counterexample }) => [verdict, counterexample?.error])).toEqual([
    ["violated", undefined],
    ["inconclusive", "throw"],
    ["violated", undefined],
    ["inconclusive", undefined],
  ]);
});

test("bad input is no counterexample", async () => {
  expect((await rejection((world) => world.report("a", "done"))).report).toBeUndefined();
});

const file = (body, extra) => suiteFile("shop", `program({}, ${body})`, "properties.settles", extra);
const saved = "counterexamples/shop/settles.error.json";

test("the command line tells, saves, replays and draws a throw, with the same bytes from any folder", async () => {
  const faulty = file(
    `async (world) => {\nawait world.call("charge").catch(() => {\nthrow new RangeError("boom") }) }`,
  );
  const cwd = folder({ "src/shop.check.ts": faulty });
  const checked = await cli(cwd, "check", "--seed", "a", "--runs", "20", "--html", "page.html");
  expect(checked.code).toBe(2);
  expect(checked.stdout).toMatch(
    /a run ends in an error.* src\/shop.check.ts:5.*▸.*throws +src\/shop.check.ts:6.*boom \(at src\/shop.check.ts:6\)/s,
  );
  expect(checked.stdout).toContain(`replay ${saved}`);
  expect(checked.stderr).toMatch(/boom at .*catch it\.\n$/s);
  expect(readFileSync(join(cwd, "page.html"), "utf8")).toMatch(/at src\/shop.check.ts:5.*Error at step 2/s);
  const inner = await cli(
    join(cwd, "src"),
    "check",
    "--seed",
    "a",
    "--runs",
    "20",
    "--out",
    "../counterexamples",
    "--json",
  );
  expect(JSON.parse(inner.stdout).results[0].counterexample.file).toBe(`../${saved}`);
  expect(await cli(cwd, "replay", saved)).toMatchObject({ code: 2, stdout: expect.stringContaining("still ends in") });
  expect((await cli(cwd, "report", saved, "--format", "mermaid")).stdout).toContain("Error at step 2");
  writeFileSync(join(cwd, "src/shop.check.ts"), faulty.replace("throw", "void"));
  expect(await cli(cwd, "replay", saved)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("no longer happens"),
  });
}, 60_000);

test.each([
  ["the first run", "await world.call('charge').catch(() => {}); done = true"],
  ["a cancelled run", "await world.call('charge').catch(() => {}); done ||= world.signal.aborted"],
])(
  "a difference that %s leaves behind replays in a new process",
  async (_, rest) => {
    const cwd = folder({
      // A file with a top-level await is never evaluated afresh.
      "shop.check.ts": file(`async (world) => { if (done) return; ${rest} }`, "let done = await false;"),
    });
    expect((await cli(cwd, "check", "--seed", "a")).code).toBe(2);
    const replayed = await cli(cwd, "replay", saved, "--json");
    expect(replayed.code).toBe(2);
    expect(JSON.parse(replayed.stdout)).toMatchObject({
      outcome: "error",
      error: "difference",
      steps: [{ action: "start" }],
    });
  },
  60_000,
);
