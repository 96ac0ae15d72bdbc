import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { publishedFigures } from "../../acpb/figures.ts";
import { resultOf } from "../report/support.ts";
import { cli, paste, suiteFile } from "../runner/support.ts";
import { stopcheck } from "./run.ts";

const folder = mkdtempSync(join(tmpdir(), "stopcheck-report-"));
const at = (name: string) => join(folder, name);
const read = (name: string) => readFileSync(at(name), "utf8");

function write(name: string, content: unknown): string {
  mkdirSync(dirname(at(name)), { recursive: true });
  writeFileSync(at(name), typeof content === "string" ? content : JSON.stringify(content));
  return at(name);
}

async function report(...args: string[]) {
  const { code, stdout, stderr } = await stopcheck(folder, ["report", ...args]);
  expect(code, stderr).toBe(0);
  return { stdout, stderr };
}

const runsIn = (html: string) => JSON.parse(/<script id="data"[^>]*>(.*?)<\/script>/.exec(html)[1]).runs;

let checked: { results };
let violation: { counterexample };
let file: string;
let saved: { model; steps };

beforeAll(async () => {
  const properties = ["honest-status", "known-outcome", "no-duplicate-effects", "no-orphans"].flatMap((name) => [
    "--property",
    name,
  ]);
  const { stdout } = await stopcheck(folder, [
    "check",
    "--policy",
    "optimistic",
    ...properties,
    "--seed",
    "s",
    "--json",
    "--html",
    "check.html",
  ]);
  checked = JSON.parse(stdout);
  violation = checked.results.find(({ property }) => property === "honest-status");
  file = at(violation.counterexample.file);
  saved = JSON.parse(readFileSync(file, "utf8"));
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("check --html writes the page that report makes of check --json, with its coverage", async () => {
  expect((await report(write("all.json", checked))).stdout).toBe(read("check.html"));
  expect(runsIn(read("check.html")).map(({ property }) => property)).toEqual(["honest-status", "no-orphans"]);
  expect(read("check.html")).toContain('<section id="coverage">');
});

test("shards, one of them given twice, and their saved files merge into the whole", async () => {
  const half = (index: number) => ({
    shard: `${index + 1}/2`,
    results: checked.results.slice(2 * index, 2 * index + 2),
  });
  const first = write("shards/a/1.json", half(0));
  write("shards/b/1.json", `\ufeff${JSON.stringify(half(0), null, 1).replaceAll("\n", "\r\n")}`);
  write("shards/c/2.json", half(1));
  write("shards/package.json", { name: "other" });
  const merged = await report(at("shards"), at("counterexamples"), "--format", "junit");
  expect(merged.stdout).toBe((await report(write("all.json", checked), "--format", "junit")).stdout);
  expect(merged.stdout).toContain('<testsuites name="stopcheck" tests="4" failures="2" errors="0">');
  expect(merged.stderr).toMatch(/^warning: .*package.json was skipped.*\n$/);
  expect((await report(first, "--format", "junit")).stderr).toContain("lacks shard 2/2");
});

test.each([
  ["is on another machine", { suiteFile: "gone.check.ts" }, /gone.check.ts is gone/],
  ["has been repaired", { model: { policy: "cooperative" } }, /no longer end the same way/],
  ["has changed", { model: { policy: "optimistic", provider: "local" } }, /step \d is no longer possible/],
])("a result whose suite %s stays a violation, drawn with a warning", async (_, source, warning) => {
  const { stdout, stderr } = await report(write("moved.json", { results: [{ ...violation, source }] }));
  expect(stderr).toMatch(warning);
  expect(stdout).toContain("1 unexpected");
  expect(runsIn(stdout)).toMatchObject([{ role: "violation", explanation: violation.counterexample.explanation }]);
  expect(stdout.match(/<g class="step/g)).toHaveLength(saved.steps.length);
});

test("a saved file fails while its suite is missing, and is inconclusive once it is repaired", async () => {
  const junit = async (more) => (await report(write("saved.json", { ...saved, ...more }), "--format", "junit")).stdout;
  const missing = await junit({ model: undefined, suiteFile: "gone.check.ts" });
  expect(missing).toContain('failures="1" errors="0"');
  expect(missing).toContain("1  agent     starts call-1");
  expect(await junit({ model: { policy: "cooperative" } })).toContain('failures="0" errors="1"');
});

test("the ending of --out picks the format, and several runs go to Markdown or a folder", async () => {
  await report(file, "--out", at("one.mmd"));
  await report(file, "--out", at("one.itf.json"));
  await report(at("counterexamples"), "--out", at("two.md"));
  await report(at("counterexamples"), "--format", "itf", "--out", at("traces"));
  expect(read("one.mmd")).toMatch(/^sequenceDiagram\n/);
  expect(JSON.parse(read("one.itf.json")).states).toHaveLength(saved.steps.length + 1);
  expect(read("two.md").match(/```mermaid/g)).toHaveLength(2);
  expect(readdirSync(at(join("traces", saved.suite)))).toEqual(["honest-status.itf.json", "no-orphans.itf.json"]);
});

test("--suite finds a program that has moved, and what the program prints stays out of the report", async () => {
  const source = `import { program, properties, suite } from "stopcheck";
    console.log("loading");
    const system = program({}, async (world) => { console.log("running"); await world.call("charge"); });
    export default suite({ name: "shop", system, properties: [properties["no-effect-after-cancel"]] });`;
  const moved = write("moved/shop.check.mjs", source);
  const results = JSON.parse(
    (await cli(folder, "check", moved, "--json", "--out", "moved", "--html", "moved/a.html")).stdout,
  );
  expect(read("moved/a.html")).toContain("console.log");
  results.results[0].source.suiteFile = "gone.check.ts";
  write("gone.json", results);
  const { stdout, stderr } = await paste(
    folder,
    "stopcheck report - --suite moved/shop.check.mjs --format itf < gone.json",
  );
  expect(JSON.parse(stdout).states.at(-1).ledger.calls[0].effectsAfterCancel).toEqual({ "#bigint": "1" });
  expect(stderr).toBe("loading\nrunning\n");
  const [{ command }] = runsIn((await report(at("gone.json"), "--suite", moved)).stdout);
  expect(command).toMatch(/replay moved.shop.no-effect-after-cancel.json --suite .*moved.shop.check.mjs$/);
});

test("check --no-source writes a page with the places and none of the code", async () => {
  const source = suiteFile(
    "till",
    'program({}, (world) => world.call("charge") /* private */)',
    'properties["no-effect-after-cancel"]',
  );
  await stopcheck(folder, ["check", write("till.check.mjs", source), "--out=till", "--html=till.html", "--no-source"]);
  expect(read("till.html")).toContain("till.check.mjs:4");
  expect(read("till.html")).not.toContain("/* private */");
});

test("a trace's violation is drawn from the results alone", async () => {
  const events = [{ type: "cancel" }, { type: "dispatch", call: "charge" }].map((event) =>
    JSON.stringify({ run: "r", ...event }),
  );
  const { stdout } = await stopcheck(folder, ["trace", "-", "--json"], events.join("\n"));
  const drawn = await report(write("trace.json", stdout), "--format", "mermaid");
  expect(drawn.stdout).toMatch(/CANCEL.*charge.*Violated at step 2. Run "r"/s);
  expect(drawn.stderr).toBe("");
});

test("saved matrix and benchmark figures are drawn as given", async () => {
  const cells = { "honest-status": { verdict: "violated", steps: saved.steps }, settles: { verdict: "holds" } };
  const row = { policy: "optimistic", provider: "idempotent", retry: "none", drop: 0, duplicate: 0, states: 1, cells };
  const [published] = publishedFigures().summary;
  const figures = (value) => [{ ...published, mean_orphaned_calls: value, mean_cancel_latency_steps: null }];
  const { stdout, stderr } = await report(
    write("matrix.json", { properties: Object.keys(cells), rows: [row] }),
    write("acpb.json", { summary: figures(0.75), best: figures(0.25), published: figures(1.5) }),
  );
  expect(stderr).toBe("");
  expect(stdout).toMatch(/<td class="violated"><a href="#suite=optimistic\+on\+idempotent&amp;property=honest-status/);
  expect(runsIn(stdout)[0].command).toBe(
    "npx stopcheck check --policy optimistic --provider idempotent --property honest-status --search exhaustive",
  );
  expect(stdout).toContain(
    '"dot published" style="left:75%"></i><i class="dot best" style="left:12.5%"></i><i class="dot worst" style="left:37.5%"',
  );
  expect(stdout).toContain(">unbounded<");
});

test.each([
  [() => [], /Name counterexample files/],
  [() => [at("absent.json")], /no such file/],
  [() => [write("other.json", { name: "x" })], /is not a counterexample file, or/],
  [() => [dirname(write("empty/notes.txt", ""))], /Nothing in/],
  [() => [file, dirname(write("torn/shard.json", '{"results": [{'))], /shard.json is cut short/],
  [() => [write("odd.json", { results: [resultOf({ verdict: "fine" })] })], /results\[0\].verdict/],
  [() => [file, "--format", "junti"], /Did you mean "junit"/],
  [() => [at("counterexamples"), "--format", "itf"], /2 runs.*Name a folder/],
  [() => [write("clean.json", { results: [resultOf()] }), "--format", "itf"], /no counterexample/],
  [() => [file, "--out", file], /would overwrite the input/],
  [() => ["--matrix", "--format", "junit"], /HTML only/],
])("bad input %#: a clear error", async (args, message) => {
  const { code, stdout, stderr } = await stopcheck(folder, ["report", ...args()]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain("STOPCHECK_DEBUG");
});
