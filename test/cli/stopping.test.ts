import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bin, cli, folder, honest, localModel, node, suiteFile } from "../runner/support.ts";

/** Blocks its thread as an endless loop does, without using a core. */
const block = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)";

test.each([
  ["a search", 'always("slow", () => (console.log("now"), true))'],
  ["a stuck predicate", `always("slow", () => (console.log("now"), ${block}))`],
])("Ctrl-C during %s keeps what was found", async (_, slow) => {
  const base = folder({ "a.check.ts": suiteFile("a", localModel("optimistic"), `${honest}, ${slow}`) });
  const { child, done } = node(base, [bin, "check", "--json", "--runs", "1e9"]);
  await once(child.stderr, "data");
  child.kill("SIGINT");
  const { code, stdout } = await done;
  const [found, open] = JSON.parse(stdout).results;
  expect([code, found.verdict, open.verdict]).toEqual([1, "violated", "inconclusive"]);
  expect(existsSync(join(base, found.counterexample.file))).toBe(true);
});

test("an endless loop is stopped with its schedule, in check and in replay", async () => {
  const paying = (rest) =>
    suiteFile("a", `program({}, async (world) => { await world.pause("think"); ${rest} })`, honest);
  const base = folder({ "a.check.ts": paying('world.report("pay", "completed");') });
  expect((await cli(base, "check")).code).toBe(1);
  writeFileSync(join(base, "a.check.ts"), paying("for (;;);"));
  const commands = [["check"], ["replay", "counterexamples/a/honest-status.json"]];
  for (const { code, stderr } of await Promise.all(commands.map((args) => cli(base, ...args, "--stall-limit", "2")))) {
    expect(code).toBe(2);
    expect(stderr).toMatch(/no progress for 2 seconds.*schedule: .*think/);
  }
});

test("report stops an endless loop once, and draws the suite's runs as they were recorded", async () => {
  const paying = (rest) =>
    suiteFile(
      "a",
      `program({}, async (world) => { await world.pause("think"); ${rest} })`,
      `${honest}, always("idle", ({ ledger }) => !ledger.ended)`,
    );
  const base = folder({
    "a.check.ts": paying('world.report("pay", "completed");'),
    "b.check.ts": suiteFile("b", localModel("optimistic"), honest),
  });
  await cli(base, "check", "--seed", "s");
  writeFileSync(join(base, "a.check.ts"), paying(`console.log("stuck"); ${block};`));
  const { code, stderr } = await cli(base, "report", "counterexamples", "--out", "report.html", "--stall-limit=2");
  expect(code).toBe(0);
  expect(stderr).toMatch(
    /^stuck\nwarning: honest-status in a, and 1 other run: .*no progress for 2 seconds.*think.*\n$/,
  );
  const page = readFileSync(join(base, "report.html"), "utf8");
  expect(page).toContain("3 unexpected");
  expect(page).toContain('aria-label="Statechart of agent"');
});

test("a step that waits for ever is stopped too", async () => {
  const waiting = 'program({}, (world) => world.io("read", () => new Promise(() => {})))';
  const { code, stderr } = await cli(
    folder({ "a.check.ts": suiteFile("a", waiting, honest) }),
    "check",
    "--stall-limit=2",
  );
  expect([code, stderr]).toEqual([2, expect.stringMatching(/no progress.*schedule: .*read/)]);
});

test("code that exits the process is an error, never a pass", async () => {
  const base = folder({ "a.check.ts": suiteFile("a", localModel("blind"), 'always("quits", () => process.exit(0))') });
  expect(await cli(base, "check")).toMatchObject({ code: 2, stderr: expect.stringContaining("process.exit()") });
});

test("a package that a run loads has the longer limit for loading", async () => {
  const base = folder({
    "a.check.ts": suiteFile("a", 'program({}, (world) => world.import("./agent.ts"))', honest),
    "agent.ts": 'import "huge";',
    "node_modules/huge/index.js": block,
  });
  const { code, stderr } = await cli(base, "check", "--stall-limit=2");
  expect([code, stderr]).toEqual([2, expect.stringContaining('Suite "a": Loading did not finish within 6 seconds')]);
});

test("a violation is printed in full while the check goes on, and not again at its end", async () => {
  const system = 'program({}, async (world) => { await world.pause("think"); world.report("pay", "completed"); })';
  const base = folder({ "a.check.ts": suiteFile("a", system, `always("fine", () => true), ${honest}`) });
  const { child, done } = node(base, [bin, "check", "--runs", "1e9"]);
  const [first] = await once(child.stdout, "data");
  expect(String(first)).toMatch(/✗ honest-status: .*gets past "think".*Saved: /s);
  child.kill("SIGINT");
  const { code, stdout } = await done;
  expect([code, stdout.match(/✗/g).length]).toEqual([1, 1]);
});
