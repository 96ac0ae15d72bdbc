import { expect, test } from "vitest";
import { cli, folder } from "../runner/support.ts";

const zoned = (zone) => `import { program, properties, suite } from "stopcheck";
const system = program({ cancel: false }, (world) => {
  process.env.TZ = ${JSON.stringify(zone)};
  return world.call("charge").catch(() => {});
});
export default suite({ name: "zoned", system, properties: [properties["no-duplicate-effects"]] });`;

test("a time zone that a program sets has no effect in a worker, and leaves no proof", async () => {
  const { stdout } = await cli(folder({ "a.check.ts": zoned("Pacific/Chatham") }), "check", "--json", "--runs", "3");
  expect(JSON.parse(stdout).results).toMatchObject([
    { verdict: "passed", reason: expect.stringMatching(/sets TZ at .*a.check.ts:3/) },
  ]);
});
