import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { colorsFor } from "../../cli/output.ts";
import { shellWord } from "../../report/command.ts";
import { outlineIn } from "../../report/outline.ts";
import { exitCode, mergeReports } from "../../report/results.ts";
import { jsonText, noColors, printable } from "../../report/terminal.ts";
import { reportText } from "../../report/text/check.ts";
import { matrixSummary, matrixTables } from "../../report/text/matrix.ts";
import { storyLines } from "../../report/text/story.ts";
import { shells } from "../runner/support.ts";

const result = (rest) => ({
  ...{ suite: "s", property: "p", kind: "always", verdict: "holds", expected: "holds" },
  ...{ search: "exhaustive", seed: "a", runs: 0, states: 9, ...rest },
});
const example = (story, explanation = "It broke.") => ({ steps: story.map(() => ({})), story, explanation });
const text = (report, verbose = false) => reportText(report, { colors: noColors, verbose, agentModels: new Set() });

const told = (given, property) => storyLines(outlineIn(property, given), noColors);

test("a story says who acts in each step, and marks a loop", () => {
  const story = [
    { lane: "agent", text: "sends" },
    { lane: "provider", text: "commits" },
    { lane: "tool", text: "times out" },
  ];
  expect(told({ ...example(story), loop: 1 })).toEqual([
    "   1  agent     sends",
    " ↻ 2  provider  commits",
    " ▸ 3  tool      times out",
    "",
    "  Steps 2 to 3 repeat for ever. It broke.",
  ]);
});

test("the story of an earlier version's report gets short URLs, STOP, a marker and a fix", () => {
  const story = [
    { lane: "agent", text: "is told to stop (user-cancel); the run ends" },
    { lane: "tool", text: "sends a request for POST https://a.example/x?q {b} #12ab", places: ["a.ts:3"] },
  ];
  const steps = [{ action: "cancel" }, { action: "timeout" }];
  const explanation = "It sent POST https://a.example/x?q {b} #12ab, and POST https://a.example/x.";
  expect(told({ steps, story, explanation }, "no-dispatch-after-cancel")).toEqual([
    "   1  STOP  the run ends",
    " ▸ 2  tool  sends a request for POST a.example/x    a.ts:3",
    "",
    "  It sent POST a.example/x, and POST a.example/x #2.",
    "  Fix: check for the stop just before each request.",
  ]);
});

test.each([3, 30, 70])("a story fits 80 columns and loses no word, with names of %i characters", (length) => {
  const story = Array.from({ length: 12 }, (_, index) => ({
    lane: "r".repeat(index % 2 ? Math.min(length, 30) : 1),
    text: "word ".repeat(4 * index + 1).trim(),
    places: [`${"p".repeat(length)}.ts:${index}`],
  }));
  const lines = told(example(story));
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(80);
  expect(lines.join(" ").match(/word/g)).toHaveLength(276);
  for (const { places } of story) expect(lines.join("\n")).toContain(places[0]);
});

test("a search that was cut short is unfinished", () => {
  const output = text({ results: [result({ verdict: "passed", runs: 5, unfinished: true })] });
  expect(output).toContain("passed  unfinished, 5 runs, 9 states");
  expect(text({ results: [result()] })).not.toContain("unfinished");
});

test("users' control characters do not reach the terminal", () => {
  const name = "a\u001b[2J\r\u009b\u202e\u0007b";
  const counterexample = { ...example([{ lane: name, text: name }], name), file: name };
  const reach = { total: 1, unreached: [name] };
  const named = { property: name, seed: name, reason: name, bounds: name, reproduce: name, verdict: "violated" };
  const report = {
    results: Array.from({ length: 7 }, (_, index) => result({ ...named, suite: name + index, counterexample })),
    coverage: [{ suite: `${name}0`, machine: name, states: reach, transitions: reach, skippedActions: [name] }],
  };
  for (const output of [text(report), text(report, true), jsonText(report)]) {
    expect(output).toContain("a\\u001b[2J");
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect(JSON.parse(jsonText(report))).toEqual(report);
});

test("many suites give a grid, one expected story for each property, and every unexpected one", () => {
  const results = [3, 1, 2, 4, 5, 6, 7].map((length) => {
    const counterexample = example(Array.from({ length }, () => ({ lane: "agent", text: "acts" })));
    return result({
      suite: `s${length}`,
      verdict: "violated",
      expected: length > 5 ? "holds" : "violated",
      counterexample,
    });
  });
  const told = (output) => output.match(/(?<=p is violated \(in )s\d/g);
  expect(text({ results })).toMatch(/^s3 +x$.*^s7 +!$/ms);
  expect(told(text({ results }))).toEqual(["s1", "s6", "s7"]);
  expect(told(text({ results }, true))).toHaveLength(7);
});

test("a search that was cut short says why and how far it got, and a proof gives its bounds", () => {
  const cut = result({ property: "q", verdict: "passed", depth: 12, reason: "It stopped." });
  expect(text({ results: [result({ bounds: "2 calls." }), cut] })).toMatch(
    /q: It stopped. Every run of up to 12 steps was covered.\n {2}Bounds: 2 calls./,
  );
});

test("2 comes before 1, and 1 before 3", () => {
  const results = [result({ verdict: "inconclusive" }), result({ verdict: "violated" })];
  expect([{ results, errors: ["bad"] }, { results }, { results: results.slice(0, 1) }].map(exitCode)).toEqual([
    2, 1, 3,
  ]);
});

test("merged coverage lists only what no report reached", () => {
  const report = (...unreached) => {
    const reach = { total: 3, unreached };
    return {
      results: [],
      coverage: [{ suite: "s", machine: "m", states: reach, transitions: reach, skippedActions: [] }],
    };
  };
  expect(mergeReports([report("a", "b"), report("b", "c")])).toEqual(report("b"));
});

test("NO_COLOR wins", () => {
  for (const [name, value] of Object.entries({ NO_COLOR: "", FORCE_COLOR: "", TERM: "xterm" })) vi.stubEnv(name, value);
  expect([{ isTTY: true }, {}].map((stream) => colorsFor(stream).isColorSupported)).toEqual([true, false]);
  vi.stubEnv("NO_COLOR", "1");
  expect(colorsFor({ isTTY: true }).isColorSupported).toBe(false);
  vi.unstubAllEnvs();
});

test.each(shells)("%s gives any quoted text back", (shell) => {
  const unit = fc.constantFrom(..."an0 '\"\\$`!*~=:%#;()-\n\r\t\u001b\u0081\u202eéĄ🛑");
  const awkward = ["a=~", "a=b:~", "\n", "a\n\n", "-\t", "\t';echo run;'", "\u001b1"];
  const words = [...awkward, ...fc.sample(fc.string({ unit, maxLength: 6 }), { seed: 1, numRuns: 500 })];
  const line = `printf '%s\\0' ${words.map(shellWord).join(" ")}`;
  expect(printable(line)).toBe(line);
  expect(execFileSync(shell, ["-c", line], { encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(words);
});

test("the matrix names the fault that breaks a property, and recommends no design that lies", () => {
  const verdict = (broken) => ({ verdict: broken ? "violated" : "holds" });
  const design = (policy, lies, duplicates) =>
    [0, 1].flatMap((drop) =>
      [0, 1].map((duplicate) => ({
        ...{ policy, provider: "plain", retry: "none", drop, duplicate },
        cells: {
          "honest-status": verdict(lies),
          once: verdict(duplicates(drop, duplicate)),
          other: verdict(policy === "worse"),
        },
      })),
    );
  const matrix = {
    properties: ["honest-status", "once", "other"],
    rows: [
      ...design("liar", true, () => 0),
      ...design("best", false, (_, copy) => copy),
      ...design("worse", false, (drop, copy) => drop + copy),
    ],
  };
  expect(matrixTables(matrix, noColors).join("\n")).toMatch(
    /liar +none +x ✓ ✓\n +best +none +✓ c ✓\n +worse +none +✓ f x/,
  );
  expect(matrixSummary(matrix, noColors).slice(4, 6)).toEqual([expect.stringMatching(/^plain +best +none +once$/), ""]);
});

test("the short form recommends no policy that is wrong on purpose, even where it breaks nothing", () => {
  const row = (policy) => ({
    ...{ policy, provider: "local", retry: "none", drop: 0, duplicate: 0 },
    cells: { settles: { verdict: "holds" } },
  });
  const advice = (...names) => matrixSummary({ properties: ["settles"], rows: names.map(row) }, noColors).slice(4, 5);
  const wrong = "optimistic trusting repeating overwriting hasty-failure unchecked-undo hasty-undo".split(" ");
  expect(advice(...wrong, "fenced")).toEqual([expect.stringMatching(/^local +fenced +none +nothing$/)]);
  expect(advice(...wrong)).toEqual([expect.stringMatching(/^local +none of these$/)]);
});
