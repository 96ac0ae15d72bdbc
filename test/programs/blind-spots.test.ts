import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { programBlindSpots as spots } from "../../programs/execution/blind-spots.ts";
import { program } from "../../programs/program.ts";
import { proof } from "./support.ts";

test("the manual has a row for each blind spot of programs", () => {
  const rows = readFileSync(new URL("../../docs/verdicts.md", import.meta.url), "utf8").split("\n");
  const listed = (phrase) => rows.some((row) => /^\|[^|]*programs/i.test(row) && row.includes(`| ${phrase} |`));
  expect(Object.values(spots).filter((phrase) => !listed(phrase))).toEqual([]);
});

test.each([
  [{}, (world) => world.pause("work"), "crash"],
  [{ timeouts: false }, (world) => world.call("a"), "provider reports timeouts drop duplicate error decline crash"],
  [
    { timeouts: 0, microtasks: 0, crash: 1 },
    () => sleep(1).then(Date.now),
    "early microtasks dates slowWait stall lateCrash moreFaults",
  ],
])("a proof names just those that apply: %j", async (options, body, names) => {
  const expected = ["responses", "outside", "random", ...names.split(" ")].map((name) => spots[name]);
  expect((await proof(program(options, body), "settles")).blindSpots.toSorted()).toEqual(expected.toSorted());
});
