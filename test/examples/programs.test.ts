import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { check } from "stopcheck";
import { expect, onTestFinished, test } from "vitest";
import clients from "../../examples/clients.check.ts";
import wrappers from "../../examples/tool-wrapper.check.ts";
import { replayed } from "../programs/support.ts";

const duplicates = (suite) => suite.expect?.["no-duplicate-effects"] === "violated";

test.each([...wrappers, ...clients.filter((suite) => !duplicates(suite))])(
  "$name is proved, or violated as it expects",
  async (suite) => {
    const { results } = await check(suite, { runs: 1 });
    expect(results.map(({ verdict }) => verdict)).toEqual(
      suite.properties.map(({ name }) => suite.expect?.[name] ?? "holds"),
    );
  },
);

test.each(clients.filter(duplicates))(
  "$name is found with default settings, shrunk, saved and replayed",
  async (suite) => {
    const out = mkdtempSync(join(tmpdir(), "stopcheck-"));
    onTestFinished(() => rmSync(out, { recursive: true }));
    const [{ counterexample }] = (await check(suite, { seed: "clients", out })).results;
    const { steps } = JSON.parse(readFileSync(counterexample.file, "utf8"));
    expect(steps.length).toBeLessThanOrEqual(8);
    expect((await replayed(suite.system, "no-duplicate-effects", { steps })).outcome).toBe("violates");
  },
);
