// Commit 02bba0a wrote the files in fixtures/02bba0a. Never regenerate or edit one.
import { randomBytes, randomInt } from "node:crypto";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { replay } from "../../checker/replay.ts";
import { program } from "../../programs/program.ts";
import { replayStored } from "../../runner/load/stored-steps.ts";
import { readCounterexample } from "../../runner/saved-files.ts";
import { cli } from "../runner/support.ts";
import suites from "./fixtures/02bba0a/suites.ts";
import ofModel from "./fixtures/02bba0a-model/suites.ts";

const fixtures = join(import.meta.dirname, "fixtures/02bba0a");
const files = globSync("saved/*/*.json", { cwd: fixtures }).sort();

function opened(file) {
  const saved = readCounterexample(join(fixtures, file));
  const { system, properties } = suites.find(({ name }) => name === saved.suite);
  return { saved, system, property: properties[0] };
}

test("each suite has its file", () => {
  expect(files).toHaveLength(15);
});

test.each(files)("%s is migrated to steps that replay by themselves", async (file) => {
  const { saved, system, property } = opened(file);
  if (!saved.error) expect((await replay(system.open(), property, saved)).outcome).toBe("changed");
  const { outcome, path } = await replayStored(system.open(), property, saved);
  expect(outcome).toBe(saved.error ? "error" : "violates");
  const kinds = (steps) => steps.flatMap(({ actor, action }) => (actor === "disk" ? [] : `${actor} ${action}`));
  expect([kinds(path.steps), path.loop]).toEqual([kinds(saved.steps), saved.loop]);
  expect((await replay(system.open(), property, { ...path, error: saved.error })).outcome).toBe(outcome);
});

test.each(ofModel)(
  "$name replays in the world that it was saved in",
  async ({ name, system, properties: [property] }) => {
    const saved = readCounterexample(join(`${fixtures}-model`, "saved", name, `${property.name}.json`));
    const { outcome, path } = await replayStored(system.open(), property, saved);
    expect([outcome, path.steps.map(({ action }) => action)]).toEqual([
      "violates",
      saved.steps.map(({ action }) => action),
    ]);
  },
);

test.each([
  ["method", "PATCH", "https://shop.example/refunds?order=7"],
  ["host", "POST", "https://other.example/refunds?order=7"],
  ["path", "POST", "https://shop.example/charges?order=7"],
])("an operation with another %s is not taken for the saved one", async (_, method, url) => {
  const { saved, property } = opened("saved/query/no-duplicate-effects.json");
  const send = () => fetch(url, { method });
  const system = program({ cancel: false, timeouts: 1 }, () => send().catch(send));
  expect(await replayStored(system.open(), property, saved)).toMatchObject({ outcome: "changed", changedAt: 2 });
});

test("a file of format 2 is not migrated", async () => {
  const { saved, system, property } = opened("saved/query/no-duplicate-effects.json");
  expect((await replayStored(system.open(), property, { ...saved, format: 2 })).outcome).toBe("changed");
});

test("replay, check and report all migrate, and so is a JSON report", async () => {
  const [replayed, checked, drawn] = await Promise.all([
    cli(fixtures, "replay", "saved/same-path/never-marked.json", "--json"),
    cli(fixtures, "check", "suites.ts", "--out", "saved", "--suite", "reads-files", "--json"),
    cli(fixtures, "report", "report.json", "saved/query", "--format", "mermaid"),
  ]);
  expect(JSON.parse(replayed.stdout)).toMatchObject({ outcome: "violates" });
  expect(JSON.parse(checked.stdout).results).toMatchObject([{ verdict: "violated", replayed: true }]);
  expect(drawn).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining("refunds?order") });
});

test("steps from before crypto's numbers were choices still replay", async () => {
  const { saved, property } = opened("saved/query/no-duplicate-effects.json");
  const send = () => {
    const headers = { "x-request": `${randomInt(100)} ${randomBytes(4).toString("hex")}` };
    return fetch("https://shop.example/refunds?order=7", { method: "POST", headers });
  };
  const system = program({ cancel: false, timeouts: 1 }, () => send().catch(send));
  expect((await replay(system.open(), property, saved)).outcome).toBe("changed");
  expect((await replayStored(system.open(), property, saved)).outcome).toBe("violates");
});
