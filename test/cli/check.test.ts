import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, folder, honest, localModel, paste, shells, suiteFile } from "../runner/support.ts";
import { stopcheck } from "./run.ts";

const demo = "check --policy optimistic --provider local --property honest-status".split(" ");
const read = (...parts) => readFileSync(join(...parts), "utf8");

test("init writes a suite that passes, and never replaces it", async () => {
  const base = folder();
  expect((await stopcheck(base, ["init"])).code).toBe(0);
  const { code, stdout, stderr } = await cli(base, "check");
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/honest-status +holds.*✗ no-effect-after-cancel: .*as expected\).*All as expected/s);
  expect(await stopcheck(base, ["init"])).toMatchObject({ code: 2, stderr: expect.stringContaining("already exists") });
});

test("the printed command writes the same bytes from another folder", async () => {
  const [here, there] = [folder(), folder()];
  const options = "--policy shielded --retry same-key --shield 2 --error 1 --no-timeouts --runs 300".split(" ");
  const first = await cli(here, "check", ...options, "--property", "strict-compliance", "--seed", `-it's "$HOME" \n!`);
  const again = await paste(there, /Reproduce: (.*)/.exec(first.stdout)[1]);
  const file = /Saved: (.*)/.exec(first.stdout)[1];
  expect(first.code).toBe(1);
  expect(again).toEqual(first);
  expect(read(there, file)).toBe(read(here, file));
});

test.each(shells)("in %s, a printed command selects a suite with any name, and runs no part of it", async (shell) => {
  const name = "a\t'; touch ran; '\n";
  const source = suiteFile(name, localModel("optimistic"), honest).replace("export default", "const first =");
  const base = folder({ "a.check.ts": `${source} export default [first, { ...first, name: "b" }];` });
  const [first] = JSON.parse((await stopcheck(base, ["check", "--json", "--suite", name])).stdout).results;
  const again = await paste(base, `${first.reproduce} --json`, { shell });
  expect(JSON.parse(again.stdout).results).toEqual([first]);
  expect(existsSync(join(base, "ran"))).toBe(false);
});

test("replay tells apart a violation, a fix and a changed model, wherever the project has moved", async () => {
  const base = folder({ "old/a.check.ts": suiteFile("a", localModel("optimistic"), honest) });
  expect((await cli(join(base, "old"), "check")).code).toBe(1);
  renameSync(join(base, "old"), join(base, "new"));
  const replay = async (system) => {
    writeFileSync(join(base, "new/a.check.ts"), suiteFile("a", system, honest));
    const { code, stdout } = await cli(base, "replay", "new/counterexamples/a/honest-status.json");
    return [code, stdout];
  };
  expect(await replay(localModel("optimistic"))).toEqual([1, expect.stringContaining("still violates")]);
  expect(await replay(localModel("cooperative"))).toEqual([0, expect.stringContaining("fixed")]);
  const remote = "agentModel({ policy: policies.optimistic })";
  expect(await replay(remote)).toEqual([3, expect.stringContaining("model changed at step 2")]);
});

test("a user's policy file is checked and replayed", async () => {
  const policy = `import { policies } from "stopcheck"; export default { ...policies.optimistic, name: "mine" };`;
  const base = folder({ "mine.mjs": policy });
  const { stdout } = await cli(base, ...demo.with(2, "mine.mjs"), "--json", "--out", "deep/out");
  const { file, steps } = JSON.parse(stdout).results[0].counterexample;
  expect(file).toBe("deep/out/mine-local/honest-status.json");
  const replayed = await cli(folder(), "replay", join(base, file), "--json");
  expect(JSON.parse(replayed.stdout)).toMatchObject({ outcome: "violates", steps });
});

test("results and files are the same however the work is split", async () => {
  const args = "check --builtin --suite local-optimistic --suite local-blind --seed a --seed b --runs 50 --json".split(
    " ",
  );
  const results = async (base, ...more) => JSON.parse((await stopcheck(base, [...args, ...more])).stdout).results;
  const [whole, split] = [folder(), folder()];
  const alone = await results(whole, "--workers", "1");
  const second = await results(split, "--shard", "2/2", "--workers", "2");
  const first = await results(split, "--shard", "1/2", "--workers", "2");
  expect(alone).toHaveLength(44);
  expect([...first, ...second]).toEqual(alone);
  expect(readdirSync(split, { recursive: true }).sort()).toEqual(readdirSync(whole, { recursive: true }).sort());
});

test("an error in one suite exits 2 and keeps the others' verdicts; users' output stays off stdout", async () => {
  const base = folder({
    "a.check.ts": suiteFile(
      "a",
      localModel("blind"),
      'always("odd", () => 1)',
      'console.log("\\u001b[31mhello\\u001b[2J");',
    ),
    "b.check.js": suiteFile("b", localModel("optimistic"), honest),
  });
  const { code, stdout, stderr } = await cli(base, "check", "--json", "--workers", "1");
  expect(code).toBe(2);
  expect(JSON.parse(stdout).results.map(({ verdict }) => verdict)).toEqual(["inconclusive", "violated"]);
  expect(stderr).toMatch(/^hello\\u001b\[2J\nerror: Suite "a": The predicate of "odd" returned 1.*\n$/);
});

test("--html adds nothing to the JSON on stdout, even if the suite prints", async () => {
  const base = folder({ "a.check.ts": suiteFile("a", localModel("optimistic"), honest, 'console.log("hello");') });
  const { stdout } = await cli(base, "check", "--json", "--html", "report.html");
  expect(JSON.parse(stdout).results).toHaveLength(1);
  expect(read(base, "report.html")).toContain('<g class="step violation"');
  expect(read(base, "report.html")).not.toContain("recorded steps alone");
});

test.each([
  ["chek", /Did you mean "check"/],
  ["check --jsno", /Did you mean --json/],
  ["check --policy fensed", /Did you mean "fenced"/],
  ["check --policy fenced --calls 1.5", /--calls must be a whole number/],
  ["check --policy fenced --provider local --drop 1", /local provider has no network/],
  ["check --drop 1", /--drop needs --policy/],
  ["check --builtin --policy fenced", /cannot be used together/],
  ["check --shard 3/2", /--shard must be I\/N/],
  ["replay gone.json", /no such file/],
])("%s exits 2 with one message", async (line, message) => {
  const base = folder();
  const { code, stdout, stderr } = await stopcheck(base, line.split(" "));
  expect([code, stdout, existsSync(join(base, "counterexamples"))]).toEqual([2, "", false]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at |STOPCHECK_DEBUG/);
});

test("a closed pipe is quiet and keeps the exit code", async () => {
  const line = `set -o pipefail; stopcheck ${demo.join(" ")} | true`;
  expect(await paste(folder(), line)).toEqual({ code: 1, stdout: "", stderr: "" });
});

test("list names the policies, providers and properties", async () => {
  expect((await stopcheck(folder(), ["list"])).stdout).toMatch(/ fenced +\S.* webhook +\S.* settles +\S/s);
});

test("matrix prints a row for each design", async () => {
  const { code, stdout } = await stopcheck(folder(), "matrix --csv --provider local --workers 1".split(" "));
  const lines = stdout.trimEnd().split("\n");
  expect([code, lines.length]).toEqual([0, 9]);
  expect(lines[0]).toMatch(
    /^policy,provider,retry,drop,duplicate,no-dispatch-after-cancel,.*,known-outcome,stable-status/,
  );
  expect(stdout).toContain("\noptimistic,local,none,0,0,holds,holds,holds,holds,violated,holds,holds,");
});

test("in a subfolder of a project with suites, the built-in ones do not stand in for them", async () => {
  const base = folder({ "package.json": "{}", "a.check.ts": "", "src/deep/b.ts": "" });
  const { code, stdout, stderr } = await stopcheck(`${base}/src/deep`, ["check"]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain("there are some in ../../;");
});
