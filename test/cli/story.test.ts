// Stories as the terminal, JUnit and GitHub Actions show them.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { always, check, program, properties, suite } from "../../index.ts";
import { annotations } from "../../report/annotations.ts";
import { outlineOf } from "../../report/outline.ts";
import { printable } from "../../report/terminal.ts";
import { folder } from "../runner/support.ts";
import { stopcheck } from "./run.ts";

const files = {
  "support.ts": `import { exec } from "node:child_process";
import { appendFileSync } from "node:fs";
export async function refund(signal) {
  const ask = { method: "POST", signal, body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "hi" }], tools: [{ type: "function", function: { name: "refund" } }] }) };
  await (await fetch("https://api.openai.com/v1/chat/completions", ask)).json();
  const post = () => fetch("https://shop.example/refunds", { method: "POST" });
  await post().catch(post);
}
export async function pay(charge) {
  await charge(4111111111111111, "S3CRET", /S3CRET/).catch(() => charge()); // S3CRET
}
export const log = () => appendFileSync("log.md", "a");
export const deploy = () => new Promise((done) => exec("make", done));
export const hang = () => new Promise(() => {});
export const wrapped = () => fetch(new Request("https://shop.example/parcels", { method: "POST" }));
export const ship = () => fetch("https://shop.example/parcels", { method: "POST", signal: AbortSignal.timeout(900) });
`,
  "fakes.ts": `export const charge = (world) => async () => { await null; return world.call("charge", { key: crypto.randomUUID() }); };`,
  "a.check.ts": `import { program, programProperties, properties, suite } from "stopcheck";
import { charge } from "./fakes.ts";
import { pay } from "./support.ts";
const all = { ...properties, ...programProperties };
const one = (name, property, options, body) => suite({ name, properties: [all[property]], system: program(options, body) });
const loading = (run) => async (world) => run(await world.import("./support.ts"), world);
export default [
  one("refund", "no-dispatch-after-cancel", { model: [{ tool: "refund" }], error: 0, decline: 0 }, loading((app, world) => app.refund(world.signal))),
  one("loaded", "no-duplicate-effects", { provider: "idempotent" }, loading((app, world) => app.pay(charge(world)))),
  one("imported", "no-duplicate-effects", { provider: "plain" }, (world) => pay(() => world.call("charge", { key: "k" }))),
  one("file", "no-dispatch-after-cancel", {}, loading((app) => app.log())),
  one("command", "stops-promptly", {}, loading((app) => app.deploy())),
  one("marks", "stops-promptly", {}, loading((app, world) => { world.mark("ready"); return app.deploy(); })),
  one("hang", "settles", {}, loading((app) => app.hang())),
  one("wrapped", "no-dispatch-after-cancel", {}, loading((app) => app.wrapped())),
  one("sends", "no-dispatch-after-cancel", {}, loading((app) => app.ship())),
  one("waits", "stops-promptly", {}, loading((app) => app.ship())),
];`,
};

const args = (...suites) => ["check", "--seed=a", "--workers=1", ...suites.map((name) => `--suite=${name}`)];

/** The first story of an output, down to its fix. */
const storyIn = (text) => /^✗[\s\S]*?\n {2}Fix: .*/m.exec(text)?.[0];

const REFUND = `✗ no-dispatch-after-cancel: a request was sent after the stop
   1  model  asks for refund
   2  agent  sends POST shop.example/refunds        support.ts:6
   3  STOP
   4  shop   gives no answer in time
 ▸ 5  agent  sends it again                         support.ts:6`;

test("check, replay, JUnit and GitHub tell a retry after the stop in five lines", async () => {
  const cwd = folder(files);
  const env = { GITHUB_ACTIONS: "true", GITHUB_WORKSPACE: join(cwd, "..") };
  const { stdout, stderr } = await stopcheck(cwd, [...args("refund"), "--json"], "", env);
  const [{ counterexample }] = JSON.parse(stdout).results;
  const title = "no-dispatch-after-cancel%3A a request was sent after the stop (in refund)";
  expect(stderr).toMatch(/^::error file=stopcheck-\w+\/support\.ts,line=6,title=(.*?)::.*▸ 5.*%0A {2}Fix: .*\n$/);
  expect(stderr).toContain(title);

  const code = `   6 │ const post = () => fetch("https://shop.example/refunds", { method: …`;
  const whole = `${REFUND}\n\n${code}\n  Fix: pass the signal to this request.`;
  const checked = await stopcheck(cwd, ["check", "--suite=refund", "--workers=1"]);
  expect(storyIn(checked.stdout)).toBe(whole);
  expect(checked.stdout + checked.stderr).not.toContain("::error");
  const replayed = await stopcheck(cwd, ["replay", counterexample.file], "", env);
  expect(storyIn(replayed.stdout)).toBe(whole.replace("stop\n", "stop (in refund)\n"));
  expect(replayed.stdout).toMatch(/^::error file=.*,line=6,/m);

  const junit = (...more) => stopcheck(cwd, ["report", "-", "--format=junit", ...more], stdout);
  expect((await junit()).stdout).toMatch(/▸ 5 {2}agent {2}sends it again.*6 │ const post/s);
  expect((await junit("--no-source")).stdout).not.toContain("const post");
});

test("each story marks the application's line, shows no literal of it, and has the fix for its cause", async () => {
  const { stdout } = await stopcheck(folder(files), args("loaded", "imported", "file", "command", "hang"));
  const stories = stdout
    .split(/^(?=✗)/m)
    .slice(0, 5)
    .map(storyIn);
  const gist = (story) => story.match(/^(✗| ▸| {2}Fix:).*/gm).map((line) => line.replace(/ +/g, " ").trim());
  expect(stories.map(gist)).toEqual([
    [
      "✗ no-duplicate-effects: one operation took effect more than once (in loaded)",
      "▸ 3 agent sends it again, with a new key support.ts:10",
      "Fix: send the same idempotency key with every attempt.",
    ],
    [
      "✗ no-duplicate-effects: one operation took effect more than once (in imported)",
      "▸ 3 agent sends it again, with the same key support.ts:10",
      "Fix: the provider did not honour the key, so look it up and do not retry.",
    ],
    [
      "✗ no-dispatch-after-cancel: a file was changed after the stop (in file)",
      "▸ 2 agent begins to append log.md; the run ends support.ts:12",
      "Fix: check the signal just before this change to the file.",
    ],
    [
      "✗ stops-promptly: the run went on waiting after the stop (in command)",
      '▸ 3 agent still waits for the command "make" support.ts:13',
      "Fix: kill this command's process group when the signal aborts.",
    ],
    [
      "✗ settles: the run never ends (in hang)",
      "▸ 2 agent waits for ever for a promise that the world does not know of",
      "Fix: make every wait end on every path, the stop included.",
    ],
  ]);
  expect(stories[0]).toContain('10 │ await charge(…, "…", …).catch(() => charge());\n');
  expect(stdout).not.toMatch(/S3CRET|4111/);
  expect(Math.max(...stories.flatMap((story) => story.split("\n").map(({ length }) => length)))).toBeLessThanOrEqual(
    80,
  );
});

test("a request that has a signal already is not told to take one", async () => {
  const { stdout } = await stopcheck(folder(files), args("wrapped", "sends", "waits"));
  const fix = "Fix: this request has a signal, but the stop does not abort it. Connect them.";
  expect(stdout.match(/Fix: .*/g)).toEqual(["Fix: pass the signal to this request.", fix, fix]);
});

test("statements say their connection, and the suite's lines give way to the application's", async () => {
  const connections = ["1", "2"].map((connection) => ({ actor: "database", action: "run", connection }));
  const story = connections.map(() => ({ lane: "database", text: "runs `begin`" }));
  const { lines } = outlineOf(undefined, { steps: connections, story, explanation: "" }, { isProgram: true });
  expect(lines.map(({ who }) => who)).toEqual(["db conn 1", "db conn 2"]);
  const { stdout } = await stopcheck(folder(files), args("marks"));
  expect(storyIn(stdout)).toMatch(/marks "ready"\n.*▸.*support\.ts:13/s);
});

test("a fault among the steps that run on is marked there, and explained", () => {
  const steps = ["start", "run-on"].map((action) => ({ actor: "agent", action }));
  const scenes = [
    { lane: "agent", text: "reads", places: ["a.ts:1"], data: { ledger: { calls: [] } } },
    { lane: "agent", text: "goes on", data: { ledger: { calls: [] } } },
  ];
  const details = { isProgram: true, scenes, complaints: [{ subject: "pay", operation: "pay", text: "" }] };
  const { lines, note } = outlineOf(
    "no-dispatch-after-cancel",
    { steps, story: scenes, explanation: "It paid." },
    details,
  );
  expect([lines.find(({ faulty }) => faulty).text, note]).toEqual(["goes on", "It paid."]);
});

test("reads of the disk take two lines", async () => {
  const system = program({ files: { "a.md": "a" } }, async ({ signal, pause }) => {
    for (const _ of [1, 2, 3, 4]) await readFile("a.md");
    signal.throwIfAborted();
    await pause("think");
    await fetch("https://shop.example/refunds", { method: "POST" });
  });
  const property = properties["no-dispatch-after-cancel"];
  const { results } = await check(suite({ name: "a", system, properties: [property] }), { seed: "a" });
  const ofDisk = results[0].counterexample.outline.lines.filter(({ who }) => who === "disk");
  expect(ofDisk.map(({ text }) => text)).toEqual(["does 3 things", "finishes the readFile of a.md"]);
});

test("a long stretch of one actor is folded, and set-up has one line", async () => {
  const system = program({ timeouts: false }, async (world) => {
    for (const _ of [1, 2]) await world.setup(() => {});
    for (const name of "abcdefghi") world.effect(name);
    await world.pause("think");
    world.effect("late");
  });
  const late = always("late", ({ ledger }) => ledger.calls.length < 10);
  const { results } = await check(suite({ name: "a", system, properties: [late] }), { seed: "a" });
  const { outline, story } = results[0].counterexample;
  const told = outline.lines.map(({ text }) => text).join("\n");
  expect(told.match(/set-up/g)).toHaveLength(1);
  expect(told).toMatch(/does \d+ more things.*late/s);
  expect(told).not.toMatch(/\be\b/);
  expect(story.map(({ text }) => text).join()).toMatch(/\be\b/);
});

test("an annotation escapes the user's text, and names no file outside the workspace", () => {
  const story = [{ lane: "a", text: "100%\n::warning::b", places: ["x,y:z%.ts:4"] }];
  const result = { suite: "s\n::set", property: "a,b", counterexample: { steps: [{}], story, explanation: "" } };
  const [line, ...rest] = annotations([result], ".").split("\n");
  expect(rest).toEqual([""]);
  expect(line).toMatch(/^::error file=x%2Cy%3Az%25\.ts,line=4,title=a%2Cb is violated \(in s\\n%3A%3Aset\)::.*100%25/);
  expect(printable("a ::warning::b at ::1")).toBe("a \\u003a:warning::b at ::1");
  expect(annotations([result], "elsewhere")).toMatch(/^::error title=/);
});
