import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { afterAll, describe, expect, test } from "vitest";
import { measurer } from "../../acpb/measure.ts";
import { Pacer } from "../../checker/search/budget.ts";
import { sample } from "../../checker/search/random.ts";
import conformance, { columns, rows } from "../../examples/frameworks/conformance-suites.ts";
import { lineOf, release, withLine } from "../../examples/frameworks/conformance-table.ts";
import findings from "../../examples/frameworks/findings.check.ts";
import { episodes, extremesOf, measureShape, shapeOf } from "../../examples/frameworks/measurement.ts";
import { aiPolicies } from "../../examples/frameworks/policies/ai.ts";
import { langGraphPolicies } from "../../examples/frameworks/policies/langgraph.ts";
import { openAiPolicies } from "../../examples/frameworks/policies/openai-agents.ts";
import { policies } from "../../policies/all.ts";
import { replayStored } from "../../runner/load/stored-steps.ts";
import { readCounterexample } from "../../runner/saved-files.ts";
import { nodeFlags } from "../node-flags.ts";

const named = (list, name) => list.find((entry) => entry.name === name);

const scripts = globSync("examples/frameworks/plain/*.mjs", { ignore: "**/fake-model.mjs" }).sort();

// A script asserts what it sees. One process loads each framework once for them all, while the other tests run.
const everyScript = scripts.map((file) => `await import("./${file}"); console.log("${file}");`).join("");
const scriptsEnded = new Promise((resolve) =>
  execFile(process.execPath, [...nodeFlags, "--input-type=module", "--eval", everyScript], (error, stdout) =>
    resolve({ error, stdout }),
  ),
);

describe("findings", () => {
  const page = readFileSync("docs/findings.md", "utf8");
  const savedFiles = globSync("examples/frameworks/counterexamples/*/*.json").sort();
  const table = readFileSync("examples/frameworks/README.md", "utf8");
  const listed = page.match(/^\| `.*\d \|.*$/gm);
  const all = (text, pattern, path) =>
    [...text.matchAll(pattern)].map(([, name]) => `examples/frameworks/${path(name)}`);
  const savedIn = (text) => all(text, /`([\w-]+\/[\w-]+)`/g, (name) => `counterexamples/${name}.json`);
  const scriptsIn = (text) => all(text, /`([\w-]+\.mjs)`/g, (name) => `plain/${name}`);

  test.each(savedFiles)("%s still violates", async (file) => {
    const saved = readCounterexample(file);
    const { system, properties } = named([...findings, ...conformance], saved.suite);
    const session = system.open();
    // A story needs those stacks too, and nobody reads it here.
    const run = session.run.bind(session);
    session.run = (scheduler, options) => run(scheduler, { ...options, narrate: false });
    expect((await replayStored(session, named(properties, saved.property), saved)).outcome).toBe("violates");
  });

  test("the page and the table name every saved counterexample and script, and no other", () => {
    const linked = all(table, /\((counterexamples\/.+?)\)/g, String);
    expect(new Set([...listed.flatMap(savedIn), ...linked])).toEqual(new Set(savedFiles));
    expect(new Set(listed.flatMap(scriptsIn))).toEqual(new Set(scripts));
  });

  test("each finding has an installed version, a counterexample and a script", () => {
    const releases = rows.map(release);
    for (const line of listed) {
      expect(releases).toEqual(expect.arrayContaining(line.split(" | ")[0].slice(2).split(", ")));
      expect([savedIn(line), scriptsIn(line)], line).not.toContainEqual([]);
    }
  });

  test("a finding whose counterexample has the cancel between microtasks is marked so", () => {
    const needsOffset = (line) => savedIn(line).some((file) => readFileSync(file, "utf8").includes('"microtask"'));
    expect(listed.filter((line) => line.includes("†"))).toEqual(listed.filter(needsOffset));
  });

  test("the table has every row and column, for the installed versions", () => {
    expect(table).toContain(columns.map((name) => `\`${name}\``).join(" | "));
    for (const row of rows)
      expect(table, `Run: npm run conformance -- ${row.name}`).toContain(`| ${release(row)} <!-- ${row.name} --> |`);
  });

  test("writing one row of the table changes no other line", () => {
    const [before, row] = [table.split("\n"), rows[1]];
    const line = lineOf(row, [{ property: "settles", verdict: "holds" }], { search: "random", runs: 7 });
    expect(line).toMatch(/\| n\/a \| holds \| n\/a .*\| random, 7 runs \|$/);
    const at = before.findIndex((text) => text.includes(`<!-- ${row.name} -->`));
    expect(withLine(table, row, line).split("\n")).toEqual(before.with(at, line));
  });
});

describe("the adapters' page", () => {
  const snippets = [...readFileSync("docs/frameworks.md", "utf8").matchAll(/```ts\n(.*?)```/gs)].map(
    (match) => match[1],
  );
  const folder = mkdtempSync(join(import.meta.dirname, ".snippets-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  let count = 0;
  async function load(source) {
    const file = join(folder, `${count++}.ts`);
    writeFileSync(file, source);
    return (await import(file)).default;
  }

  /** Whether sampling breaks the property, or reaches it if it is a `sometimes`. By default it has a check's runs. */
  async function found({ system }, property, effort) {
    const session = system.open();
    const { path } = await sample(session, property, { ...session.effort, ...effort, seed: 1, pacer: new Pacer({}) });
    session.close();
    return path !== undefined;
  }

  test.each([...snippets.keys()])("sampling example %i finds only what it expects", async (index) => {
    const suite = await load(snippets[index]);
    for (const property of suite.properties) {
      const expected = property.kind === "sometimes" || suite.expect?.[property.name] === "violated";
      expect(await found(suite, property, expected ? {} : { runs: 10 }), property.name).toBe(expected);
    }
  });

  test("the AI SDK's example fails without its check of the signal", async () => {
    const broken = await load(snippets[0].replace("abortSignal?.throwIfAborted();", ""));
    expect(await found(broken, broken.properties[0])).toBe(true);
  });

  test.each([
    ["its key", 1, snippets[2]],
    ["no key", 2, snippets[2].replace(/, key: `.*`/, "")],
  ])("with %s, LangGraph's example has %i effects if it is resumed after the charge", async (_, effects, source) => {
    const session = (await load(source)).system.open();
    let ledger: unknown;
    await session.run((point) => {
      ledger = point.view().ledger;
      const cancel = ledger.calls[0]?.effects > 0 && point.steps.find(({ name }) => name.action === "cancel");
      return cancel || point.steps.find(({ fair }) => fair);
    });
    session.close();
    expect(ledger).toMatchObject({ ended: true, calls: [{ dispatches: 2, effects }] });
  });
});

describe("the benchmark on real agents", () => {
  const scenario = (depth, open, effect) => ({
    workflow_depth: depth,
    cancel_after_step: 1,
    in_flight_calls: open,
    side_effect_step: effect,
    failure_mode: "user_cancel",
  });
  const butLatency = ({ worst, best }) => [worst, best].map((metrics) => ({ ...metrics, latency: 0 }));
  const everyFigure = ({ worst, best }) => [worst, best];

  describe.each([
    ["AI SDK", aiPolicies],
    ["OpenAI Agents", openAiPolicies],
    ["LangGraph", langGraphPolicies],
  ])("%s", (_, written) => {
    test.each([
      ["cooperative", "in every figure", everyFigure],
      ["blind", "except in latency", butLatency],
      ["shielded", "except in latency", butLatency],
    ])("%s agrees with its statechart %s", async (name, _, figures) => {
      for (const each of [scenario(4, 1, 3), scenario(3, 2, 2)]) {
        const measured = await measureShape(written[name], shapeOf(each));
        expect(figures(measured)).toEqual(figures(measurer(policies[name])(each)));
      }
    });

    test("polling finishes the turn that it is in, and no more", async () => {
      const worst = async (open) => (await measureShape(written.polling, shapeOf(scenario(4, open, 2)))).worst;
      expect(await worst(0)).toMatchObject({ dispatches: 1, effects: 1, orphans: 0 });
      expect(await worst(1)).toMatchObject({ dispatches: 0, effects: 1, orphans: 0 });
    });
  });

  test("the ranked schedules reach the extremes of all schedules", async () => {
    const shape = { open: 2, later: 1, effect: 2 };
    const episode = episodes(aiPolicies.shielded, shape);
    const all = [];
    const prefixes = [[]];
    for (const prefix of prefixes) {
      const taken = [];
      const order = (steps) => {
        const fresh = taken.length >= prefix.length;
        for (let other = 1; fresh && other < steps.length; other++) prefixes.push([...taken, other]);
        taken.push(prefix[taken.length] ?? 0);
        return steps[taken.at(-1)];
      };
      all.push(await episode(order));
    }
    expect(all.length).toBeGreaterThan(6);
    expect(await measureShape(aiPolicies.shielded, shape)).toEqual(extremesOf(all));
  });
});

test("each plain script sees its fault, in a process without stopcheck", async () => {
  const { error, stdout } = await scriptsEnded;
  expect(error).toBeNull();
  expect(stdout.split("\n").filter((line) => scripts.includes(line))).toEqual(scripts);
});
