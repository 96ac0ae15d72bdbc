import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder, paste, root } from "../runner/support.ts";

const model = "--policy fenced --provider local --property settles";
const fixtures = join(root, "test/api/fixtures/format-1");
const saved = `"${fixtures}/trusting-idempotent-same-key-drop1/honest-status.json"`;

describe.skipIf(!existsSync("/dev/full"))("output that is lost gives exit code 2", () => {
  test.each([
    `check ${model} --json`,
    `replay ${saved}`,
    `matrix ${model} --csv`,
    `trace "${fixtures}/trace.jsonl"`,
    `report ${saved} --format junit`,
    "acpb --seeds 1",
    "list",
    "init",
    "--version",
    "check --help",
  ])("%s", async (line) => {
    const { code, stderr } = await paste(folder(), `stopcheck ${line} >/dev/full`);
    expect([code, stderr]).toEqual([2, "error: Cannot write the standard output: the disk is full.\n"]);
  });

  test("a page that cannot be written", async () => {
    const { code, stderr } = await paste(folder(), `stopcheck check ${model} --html /dev/full`);
    expect([code, stderr]).toEqual([2, "error: Cannot write /dev/full: the disk is full.\n"]);
  });

  test("a lost warning, but not a full stderr that nothing is written to", async () => {
    const base = folder({ "in/other.json": "{}", "in/empty.json": '{ "results": [] }' });
    const line =
      "stopcheck report in --out r.xml 2>/dev/full; echo $?; stopcheck report in/empty.json --out r.xml 2>/dev/full";
    expect(await paste(base, line)).toMatchObject({ stdout: "2\n", code: 0 });
  });

  test("a file that takes only the start of the text", async () => {
    const base = folder();
    const { code, stderr } = await paste(base, "trap '' XFSZ; ulimit -f 1; stopcheck list > list.txt");
    expect(readFileSync(join(base, "list.txt")).length).toBe(1024);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^error: Cannot write the standard output/)]);
  });
});
