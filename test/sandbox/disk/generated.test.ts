// biome-ignore-all assist/source/organizeImports: the copy of `fs` must be taken before stopcheck loads.
import { earlyFs } from "./early-fs.ts";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { READ_ONLY } from "../../../sandbox/disk/binding.ts";
import { nativeCalls } from "../../../sandbox/disk/calls.ts";
import { JOBS } from "../../../sandbox/disk/jobs.ts";
import { caseCount } from "../../cases.ts";
import { coldProgram, plainRun } from "../../programs/support.ts";
import { contents, covered, furnish, operation, performAll } from "./operations.ts";

async function compare(operations, api) {
  const bases = [1, 2].map(() => fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "stopcheck-disk-"))));
  try {
    const [real, twin] = bases.map(furnish);
    const before = contents(bases[1], true);
    const expected = { results: await performAll(operations, real, api), contents: contents(bases[0]) };
    let seen: unknown;
    await plainRun(
      coldProgram({ cancel: false, maxSteps: 2000 }, async () => {
        seen = { results: await performAll(operations, twin, api), contents: contents(bases[1]) };
      }),
    );
    expect(contents(bases[1], true)).toEqual(before);
    expect(seen).toEqual(expected);
  } finally {
    for (const base of bases) fs.rmSync(base, { recursive: true });
  }
}

const sequences = fc.array(operation, { minLength: 1, maxLength: 25, size: "max" });

test("generated calls give the same results in a run as on a real folder, and leave the run's folder as it was", async () => {
  await fc.assert(
    fc.asyncProperty(sequences, (operations) => compare(operations, fs)),
    { seed: 21, numRuns: caseCount(50) },
  );
});

test("so they do through references that were taken before stopcheck loaded", async () => {
  expect(earlyFs.readFile).not.toBe(fs.readFile);
  // From Node 26 on, these two are refused, which files.test.ts checks.
  const hasJobs = "WriteFileJob" in process.binding("fs");
  const api = { ...earlyFs, ...(hasJobs && { writeFile: fs.writeFile, appendFile: fs.appendFile }) };
  await fc.assert(
    fc.asyncProperty(sequences, (operations) => compare(operations, api)),
    { seed: 22, numRuns: caseCount(20) },
  );
});

/** These change no file. A watcher is real I/O, so a program that starts one is inconclusive. */
const readOnly = ["watch", "watchFile", "unwatchFile", "promises.watch", "Dirent", "Stats", "_toUnixTimestamp"];
/** Only macOS has `lchmod`, which Node makes of `open` and `fchmod`. */
const elsewhere = ["lchmod", "lchmodSync", "promises.lchmod", "handle.getAsyncId", "handle.constructor"];

test("each function of Node's fs is covered or listed as read-only", async () => {
  const functionsOf = (object, prefix) =>
    Object.entries(Object.getOwnPropertyDescriptors(object))
      .filter(([name, { value, get }]) => typeof (get && object === fs ? fs[name] : value) === "function")
      .map(([name]) => prefix + name);
  const handle = await fs.promises.open(import.meta.filename);
  await handle.close();
  const all = [
    ...functionsOf(fs, ""),
    ...functionsOf(fs.promises, "promises."),
    ...functionsOf(Object.getPrototypeOf(handle), "handle."),
  ];
  expect(all.length).toBeGreaterThan(140);
  expect(all.filter((name) => !covered.has(name) && ![...readOnly, ...elsewhere].includes(name))).toEqual([]);
  const native = functionsOf(process.binding("fs"), "");
  expect(native.filter((name) => !(name in nativeCalls || name in JOBS || READ_ONLY.includes(name)))).toEqual([]);
});
