import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { check } from "stopcheck";
import { globSync } from "tinyglobby";
import { afterAll, describe, expect, test } from "vitest";
import { measurer } from "../../acpb/measure.ts";
import { replay } from "../../checker/replay.ts";
import conformance, { columns, rows } from "../../examples/frameworks/conformance-suites.ts";
import findings from "../../examples/frameworks/findings.check.ts";
import { episodes, extremesOf, measureShape, shapeOf } from "../../examples/frameworks/measurement.ts";
import { aiPolicies } from "../../examples/frameworks/policies/ai.ts";
import { langGraphPolicies } from "../../examples/frameworks/policies/langgraph.ts";
import { openAiPolicies } from "../../examples/frameworks/policies/openai-agents.ts";
import { policies } from "../../policies/all.ts";
import { readCounterexample } from "../../runner/saved-files.ts";

const page = readFileSync("docs/frameworks.md", "utf8");
const savedFiles = globSync("examples/frameworks/counterexamples/*/*.json");
const named = (list, name) => list.find((entry) => entry.name === name);
const scratch = mkdtempSync(join(tmpdir(), "stopcheck-frameworks-"));
afterAll(() => rmSync(scratch, { recursive: true }));

async function replayFile(file) {
  const saved = readCounterexample(file);
  const { system, properties } = named([...findings, ...conformance], saved.suite);
  return (await replay(system.open(), named(properties, saved.property), saved)).outcome;
}

describe("findings", () => {
  test.each([
    ["ai-6-generate-late-tool", "no-dispatch-after-cancel", 3],
    ["ai-6-stream-late-tool", "no-dispatch-after-cancel", 3],
    ["ai-5-0-20-abort-during-tool", "model-left-alone", 4],
    ["ai-5-0-20-abort-during-tool", "on-abort-called", 5],
    ["langgraph-resume-repeats-tool", "no-duplicate-effects", 5],
    ["mcp-effect-after-rejection", "nothing-lands-after-abort", 4],
  ])("%s breaks %s under default settings, in %i steps that replay", async (name, property, length) => {
    const { results } = await check(named(findings, name), { seed: "test", properties: [property], out: scratch });
    expect(results[0].verdict).toBe("violated");
    expect(results[0].counterexample.steps).toHaveLength(length);
    expect(await replayFile(results[0].counterexample.file)).toBe("violates");
  });

  test.each(["openai-agents-late-tool", "langgraph-late-tool", "ai-5-0-21-abort-during-tool"])(
    "%s is free of the fault",
    async (name) => {
      const { results } = await check(named(findings, name), { search: "exhaustive" });
      expect(new Set(results.map(({ verdict }) => verdict))).toEqual(new Set(["holds"]));
    },
  );

  test.each(savedFiles)("%s still violates", async (file) => {
    expect(await replayFile(file)).toBe("violates");
  });
});

describe("the manual", () => {
  test("links every saved counterexample, and no other", () => {
    const linked = page.match(/examples\/frameworks\/counterexamples\/[\w/-]+\.json/g);
    expect([...new Set(linked)].sort()).toEqual(savedFiles.toSorted());
  });

  test("has a conformance table of the installed versions", () => {
    expect(page).toContain(columns.map(({ name }) => `\`${name}\``).join(" | "));
    for (const { module, entry } of rows) {
      const { name, version } = JSON.parse(readFileSync(`node_modules/${module}/package.json`, "utf8"));
      expect(page, "Run: npm run conformance").toContain(`| \`${name}\` ${version} | ${entry} |`);
    }
  });

  const snippets = [...page.matchAll(/```ts\n(.*?)```/gs)].map((match) => match[1]);
  const folder = mkdtempSync(join(import.meta.dirname, ".snippets-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  let count = 0;
  async function load(source) {
    const file = join(folder, `${count++}.ts`);
    writeFileSync(file, source);
    return (await import(file)).default;
  }

  test.each([...snippets.keys()])("15 random runs of example %i break only what it expects to break", async (index) => {
    const suite = await load(snippets[index]);
    const { results } = await check(suite, { search: "random", runs: 15, seed: "test" });
    // One run that reaches a `sometimes` property proves it. Sampling proves nothing else.
    const sampled = ({ name, kind }) => suite.expect?.[name] ?? (kind === "sometimes" ? "holds" : "passed");
    expect(results.map(({ verdict }) => verdict)).toEqual(suite.properties.map(sampled));
  });

  test.each([
    [0, "abortSignal?.throwIfAborted();", "no-dispatch-after-cancel"],
    [2, /, key: `.*`/, "no-duplicate-effects"],
  ])("example %i fails without its safeguard", async (index, safeguard, property) => {
    const broken = await load(snippets[index].replace(safeguard, ""));
    const { results } = await check(broken, { seed: "test", properties: [property] });
    expect(results[0].verdict).toBe("violated");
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
