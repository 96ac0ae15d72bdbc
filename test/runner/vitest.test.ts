import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { nodeWords } from "../node-flags.ts";
import { folder, honest, localModel, root, shells, start, suiteFile } from "./support.ts";

/** STOPCHECK_VITEST names the folder of another version of the package to test with. */
const vitest = process.env.STOPCHECK_VITEST ?? join(root, "node_modules/vitest");

/** A project with these files. Returns a function that runs a command line there, and resolves to Vitest's results. */
function project(files) {
  // Vitest leaves an installed package to Node, but would compile one that is only linked.
  const config = "export default { test: { server: { deps: { external: [/\\/dist\\//] } } } };";
  const base = folder({ ...files, "vitest.config.mjs": config });
  mkdirSync(join(base, "node_modules"));
  symlinkSync(root, join(base, "node_modules/stopcheck"));
  symlinkSync(vitest, join(base, "node_modules/vitest"));
  return async (line) => {
    const npx = `npx() { shift; "$NODE" ${nodeWords} node_modules/vitest/vitest.mjs "$@" --reporter=json --outputFile=out.json >&2; }`;
    const script = `${npx}; export STOPCHECK_SEED; ${line}; cat out.json`;
    const { stdout, stderr } = await start(base, shells.at(-1), ["-c", script], { NODE: process.execPath }).done;
    return { tests: JSON.parse(stdout).testResults[0].assertionResults, printed: stderr };
  };
}

const message = ({ failureMessages }) => failureMessages[0].split("\n    at ")[0];

test("each property is a test, and a failure's command runs just that test again, with its seed", async () => {
  const name = " shop > (it's $new)\t\\n*\n";
  const run = project({
    "shop.check.ts": suiteFile(name, localModel("optimistic"), `${honest}, properties["no-orphans"]`),
    "my shop.test.ts": `
      import { testSuite } from "stopcheck/vitest";
      import { describe } from "vitest";
      import shop from "./shop.check.ts";
      describe("outer [1]", () => describe("", () => testSuite(shop)));
      describe("other outer [1]", () => describe("", () => testSuite(shop, { properties: ["honest-status"] })));`,
  });
  const { tests } = await run("npx vitest run");
  expect(tests.map(({ title, status }) => [title, status])).toEqual([
    ["honest-status", "failed"],
    ["no-orphans", "passed"],
    ["honest-status", "failed"],
  ]);
  expect(message(tests[0])).toMatch(/STOP.*but its effect\s+happened.*Fix: /s);

  const again = (await run(/Reproduce: (.*)/.exec(message(tests[0]))[1])).tests;
  expect(again.map(({ status }) => status)).toEqual(["failed", "skipped", "skipped"]);
  expect(message(again[0])).toBe(message(tests[0]));

  // Vitest 3 and 4 match the pattern against names joined with " ", and Vitest 5 against names joined with " > ".
  const pattern = new RegExp(/--testNamePattern=(.*)'/.exec(message(tests[0]))[1].replaceAll("'\\''", "'"));
  for (const joint of [" ", " > "]) expect([...tests[0].ancestorTitles, "honest-status"].join(joint)).toMatch(pattern);
});

test("a guessed result passes, with a warning", async () => {
  const run = project({
    "a.test.ts": `
      import { agentModel, policies, properties, suite } from "stopcheck";
      import { testSuite } from "stopcheck/vitest";
      const open = () => Object.assign(${localModel("reconciling")}.open(), { caveats: () => [{ id: "declare", kind: "guess", text: "Declare it." }] });
      testSuite(suite({ name: "shop", system: { open }, properties: [${honest}] }), { runs: 1 });`,
  });
  const { tests, printed } = await run("npx vitest run --reporter=verbose");
  expect(tests.map(({ status }) => status)).toEqual(["passed"]);
  expect(printed).toContain("rests on a guess. Declare it.");
});

test("the tests of a suite execute as often as one check, whether they are filtered, shuffled or concurrent", async () => {
  const run = project({
    "a.test.ts": `
      import { always, check, program, suite } from "stopcheck";
      import { testSuite } from "stopcheck/vitest";
      import { afterAll, describe } from "vitest";
      // Each execution counts, and so does each use of a predicate, since the properties share their executions.
      const counts = { tests: 0, all: 0, two: 0 };
      const shop = (counter) => suite({
        name: "shop",
        system: program({}, async (world) => { counts[counter]++; await world.call("charge"); }),
        properties: ["p1", "p2", "p3"].map((name) => always(name, () => ++counts[counter] > 0)),
      });
      const options = { seed: "s", runs: 5 };
      describe.concurrent("outer", () => testSuite(shop("tests"), options));
      afterAll(async () => {
        await check(shop("all"), options);
        await check(shop("two"), { ...options, properties: ["p2", "p3"] });
        console.error("counts", JSON.stringify(counts));
      });`,
  });
  const countsOf = async (flags, statuses) => {
    const { tests, printed } = await run(`npx vitest run --reporter=verbose ${flags}`);
    expect(tests.map(({ status }) => status).sort()).toEqual(statuses);
    return JSON.parse(/counts (\{.*\})/.exec(printed)[1]);
  };
  const whole = await countsOf("--sequence.shuffle.tests --sequence.seed=1", ["passed", "passed", "passed"]);
  expect(whole.tests).toBe(whole.all);
  const filtered = await countsOf("-t 'p[23]'", ["passed", "passed", "skipped"]);
  expect(filtered.tests).toBe(filtered.two);
  expect(filtered.two).toBeLessThan(filtered.all);
});

test("a failure tells each cause that is not allowed", async () => {
  const run = project({
    "a.test.ts": `
import { program, properties, suite } from "stopcheck";
import { testSuite } from "stopcheck/vitest";
const system = program({ timeouts: false }, async (world) => {
  for (const name of ["log", "charge", "mail"]) await world.call(name);
});
const name = "no-dispatch-after-cancel";
testSuite(suite({ name: "shop", system, properties: [properties[name]], allow: { [name]: ["log"] } }), { seed: "a" });`,
  });
  const { tests } = await run("npx vitest run");
  const told = tests[0].failureMessages[0].match(/If intended: .*/g).map((line) => /\["(\w+)"\]/.exec(line)[1]);
  expect(told.sort()).toEqual(["charge", "mail"]);
});
