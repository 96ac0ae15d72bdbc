import { expect, test } from "vitest";
import { pickSeed } from "../runner/job.ts";
import { cli, folder, honest, localModel, suiteFile } from "./runner/support.ts";

test("a check that is given no seed gets the test's, in another process too", async () => {
  const cwd = folder({ "a.check.ts": suiteFile("a", localModel("cooperative"), honest) });
  const [first, second] = [pickSeed(), pickSeed()];
  expect(first).not.toBe(second);
  expect((await cli(cwd, "check")).stdout).toContain(`--seed ${first}`);
});
