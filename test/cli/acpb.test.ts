import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { stopcheck } from "./run.ts";

const folder = mkdtempSync(join(tmpdir(), "stopcheck-acpb-"));
afterAll(() => rmSync(folder, { recursive: true }));

const acpb = (...args) => stopcheck(folder, ["acpb", ...args]);
const text = (file) => readFileSync(join(folder, file), "utf8");
const OWN =
  "Workflow_Depth;cancel_after_step;in_flight_calls;side_effect_step;failure_mode;note\r\n3;1;1;2;user_cancel;x\r\n";
writeFileSync(join(folder, "scenarios.csv"), OWN);

test("prints the published table with its credit, and writes three files", async () => {
  const { code, stdout } = await acpb("--out", "all");
  expect(code).toBe(0);
  expect(stdout).toMatch(/polling +6000 +1\.0000 +0\.7553 +2\.0000 +0\.1215 +0\.0000/);
  expect(stdout).toContain("Muzammal Hussain");
  const rows = readdirSync(join(folder, "all")).map((file) => [file, text(`all/${file}`).split("\n").length - 2]);
  expect(Object.fromEntries(rows)).toEqual({ "scenarios.csv": 6000, "episodes.csv": 24_000, "summary.csv": 4 });
});

test("measures a user's policy on a user's scenarios, and leaves their file alone", async () => {
  const source = `import { definePolicy } from "stopcheck";
    export default definePolicy({ name: "patient", notices: "at-once", lostTrack: "wait" });`;
  writeFileSync(join(folder, "patient.ts"), source);
  const policies = ["--policy", "patient.ts", "--policy", "cancellation_blind"];
  const { stdout } = await acpb("--measured", "--scenarios", "scenarios.csv", ...policies, "--json", "--out", ".");
  expect(JSON.parse(stdout)).toMatchObject({
    summary: [
      { policy: "patient", episodes: 1, mean_orphaned_calls: 0, mean_cancel_latency_steps: 3 },
      { policy: "cancellation_blind", mean_post_cancel_dispatches: 1 },
    ],
    published: [{ policy: "cancellation_blind", mean_post_cancel_dispatches: 2 }],
    bySource: [{ source: "user_cancel" }],
  });
  expect(text("scenarios.csv")).toBe(OWN);
  expect(text("episodes-best.csv")).toContain("row_2,,3,1,1,2,user_cancel,patient,0,0,3,1,0\n");
});

test.each([
  [["--seeds", "1,x"], "--seeds takes whole numbers"],
  [["--seeds", "-5,-5"], "-5 twice"],
  [["--seeds", "1", "--scenarios", "scenarios.csv"], "cannot be used with"],
  [["--policy", "fenced"], "Add --measured"],
])("refuses %j", async (args, message) => {
  expect(await acpb(...args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});
