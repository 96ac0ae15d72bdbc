import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, honest, localModel, root, start, suiteFile } from "./support.ts";

test("each property is a test, and a failure's command runs that test again with its seed", async () => {
  const base = folder({
    "shop.check.ts": suiteFile("shop (it's new)", localModel("optimistic"), `${honest}, properties["no-orphans"]`),
    "shop.test.ts": `import { testSuite } from "stopcheck/vitest"; import shop from "./shop.check.ts"; testSuite(shop);`,
  });
  mkdirSync(join(base, "node_modules"));
  symlinkSync(root, join(base, "node_modules/stopcheck"));
  symlinkSync(join(root, "node_modules/vitest"), join(base, "node_modules/vitest"));
  const run = async (line) => {
    const script = `npx() { shift; "$NODE" node_modules/vitest/vitest.mjs "$@" --reporter=json; }; ${line}`;
    const { stdout } = await start(base, "bash", ["-c", script], { NODE: process.execPath }).done;
    return JSON.parse(stdout).testResults[0].assertionResults;
  };
  const message = ({ failureMessages }) => failureMessages[0].split("\n    at ")[0];

  const first = await run("npx vitest run");
  expect(first.map(({ title, status }) => [title, status])).toEqual([
    ["honest-status", "failed"],
    ["no-orphans", "passed"],
  ]);
  expect(message(first[0])).toMatch(/agent +tool +provider.*but its effect\s+happened/s);

  const again = await run(/Reproduce: (.*)/.exec(message(first[0]))[1]);
  expect(again.map(({ status }) => status)).toEqual(["failed", "skipped"]);
  expect(message(again[0])).toBe(message(first[0]));
});
