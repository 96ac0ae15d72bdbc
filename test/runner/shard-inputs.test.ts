import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { machineDigests } from "../../runner/shard-inputs.ts";
import { folder } from "./support.ts";

/** Returns a function that lists the digests that have changed since. */
function watching(files) {
  const [before, base] = [process.cwd(), folder(files)];
  process.chdir(base);
  onTestFinished(() => process.chdir(before));
  const digests = () => machineDigests([join(base, "app.js")]);
  const first = digests();
  return () => Object.entries(digests()).flatMap(([name, value]) => (value === first[name] ? [] : name));
}
const VARIABLES = ["the environment variables that app.js names"];

test.each([
  ["directly", "process.env.SHOP_MODE"],
  ["through an alias", "const e = process.env; e.SHOP_MODE"],
  ["through a helper", 'flag("SHOP_MODE")'],
  ["through a schema", "z.object({ SHOP_MODE: z.string() }).parse(process.env)"],
  ["by a prefix", 'process.env["SHOP_" + name]'],
])("a variable that is read %s is compared, and no other", (_, code) => {
  const changed = watching({ "app.js": code });
  vi.stubEnv("SHARD_NUMBER", "2");
  expect(changed()).toEqual([]);
  vi.stubEnv("SHOP_MODE", "on");
  expect(changed()).toEqual(VARIABLES);
});

test("a file that cannot be parsed may read any variable", () => {
  const changed = watching({ "app.js": "const = ;" });
  vi.stubEnv("SHARD_NUMBER", "2");
  expect(changed()).toEqual(VARIABLES);
});

test("a secret's value leaves no trace, but a setting with a secret's name does", () => {
  vi.stubEnv("SHOP_KEY", "the first secret");
  vi.stubEnv("MAX_TOKENS", "100");
  const changed = watching({ "app.js": "process.env.SHOP_KEY + process.env.MAX_TOKENS" });
  vi.stubEnv("SHOP_KEY", "the second secret");
  expect(changed()).toEqual([]);
  vi.stubEnv("MAX_TOKENS", "200");
  expect(changed()).toEqual(VARIABLES);
});

test.each(["late.js", "config.json", "package-lock.json"])("%s is compared, though no run has loaded it", (name) => {
  const app = 'export const rare = () => [import("./late.js"), readFileSync("config.json")];';
  const changed = watching({ "app.js": app, [name]: "1\n" });
  writeFileSync(name, "1\r\n");
  expect(changed()).toEqual([]);
  writeFileSync(name, "2\n");
  expect(changed()).toEqual([name]);
});
