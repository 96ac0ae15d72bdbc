import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { env as namedEnv } from "node:process";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { check, program, properties, suite } from "../../index.ts";
import { watchingVariables } from "../../sandbox/variables.ts";
import { endings, plainRun, proof } from "../programs/support.ts";
import { folder, root } from "../runner/support.ts";

const calm = { cancel: false };
const keptEnv = process.env;
const marksOf = async (options, body) =>
  (await plainRun(program({ ...calm, ...options }, async (world) => world.mark(String(await body(world)))))).marks;

beforeEach(() => void vi.stubEnv("SHELL_TOKEN", "s3cret").stubEnv("OPENAI_API_KEY", "s3cret"));

function enter(files) {
  const [home, base] = [process.cwd(), folder({ "node_modules/.keep": "", ...files })];
  symlinkSync(join(root, "node_modules/dotenv"), join(base, "node_modules/dotenv"));
  process.chdir(base);
  onTestFinished(() => process.chdir(home));
  return base;
}

test("a run has its own variables, placeholders for keys and a short list, and the host gets its own back", async () => {
  const before = { ...process.env };
  const [seen] = await marksOf({ env: { SHOP: "here" } }, () => JSON.stringify(process.env));
  const { PATH, HOME, SHOP, TMPDIR, TEMP, TMP, TZ, OTEL_SDK_DISABLED, OPENAI_AGENTS_DISABLE_TRACING, ...keys } =
    JSON.parse(seen);
  expect([PATH, HOME === before.HOME, SHOP, OTEL_SDK_DISABLED]).toEqual([before.PATH, false, "here", "true"]);
  expect(Object.values(keys)).toEqual(Array(6).fill("stopcheck-placeholder"));
  expect({ ...process.env }).toEqual(before);
  expect(() => program({ env: { PORT: 80 } }, () => {})).toThrow("The variable PORT in env must be text");
});

test("tracing is off for the packages that a suite imports too, and only while it loads", async () => {
  const read = () => process.env.OPENAI_AGENTS_DISABLE_TRACING;
  expect([await watchingVariables(async () => read(), undefined), read()]).toEqual(["1", undefined]);
});

test.each([
  ["a kept reference", () => keptEnv],
  ["a named import", () => namedEnv],
  ["a clone", () => structuredClone(process.env)],
  ["Node's report", () => process.report.getReport().environmentVariables],
])("%s has none of the shell's either", async (_, read) => {
  const [seen] = await marksOf({ env: { SHOP: "here" } }, () => JSON.stringify(read()));
  expect([seen.includes('"SHOP":"here"'), seen.includes("s3cret")]).toEqual([true, false]);
});

test("world.io has the shell's", async () => {
  expect(await marksOf({}, (world) => world.io("real", () => process.env.SHELL_TOKEN))).toEqual(["s3cret"]);
});

test("a package that loads in a run has the run's, and finds no real .env", async () => {
  const base = enter({
    ".env": "FILE_TOKEN=s3cret",
    "node_modules/keys/index.js":
      'require("dotenv").config({ quiet: true }); exports.all = JSON.stringify(process.env);',
    "app.js": 'export { all } from "keys";',
  });
  const [seen] = await marksOf({}, async (world) => (await world.import(join(base, "app.js"))).all);
  expect([seen.includes("stopcheck-placeholder"), seen.includes("s3cret")]).toEqual([true, false]);
});

test.each([
  ["dotenv", 'import dotenv from "dotenv"; dotenv.config({ quiet: true });'],
  ["process.loadEnvFile", "process.loadEnvFile();"],
])("%s reads the .env that each suite gives", async (_, load) => {
  const base = enter({ ".env": "MODE=real", "app.js": `${load} export const mode = process.env.MODE;` });
  const mode = async (world) => (await world.import(join(base, "app.js"))).mode;
  for (const value of ["one", "two"])
    expect(await marksOf({ files: { ".env": `MODE=${value}` } }, mode)).toEqual([value]);
});

test("dotenv/config reads the .env of a second suite too", async () => {
  const base = enter({ "app.js": 'import "dotenv/config"; export const mode = process.env.LOADED_MODE;' });
  for (const value of ["one", "two"]) {
    const system = program({ ...calm, files: { ".env": `LOADED_MODE=${value}` } }, async (world) =>
      world.mark((await world.import(join(base, "app.js"))).mode),
    );
    expect(await endings(system)).toEqual([value]);
  }
});

test("what a package writes within a run is undone by a crash", async () => {
  const base = enter({ "app.js": 'export { populate } from "dotenv";' });
  const system = program({ ...calm, crash: 1 }, async (world) => {
    (await world.import(join(base, "app.js"))).populate(process.env, { KEY: crypto.randomUUID() });
    await world.call("charge", { key: process.env.KEY });
  });
  expect((await proof(system, "no-duplicate-effects")).verdict).toBe("violated");
});

test.each([
  ["throws", () => process.env.SHELL_TOKEN.trim()],
  ["exits", () => "SHELL_TOKEN" in process.env || process.exit(1)],
])("a run that %s after reading one of the shell's is told the line to paste", async (_, body) => {
  const { message } = await endings(program(calm, body)).catch((error) => error);
  expect(message).toContain('add the option env: { SHELL_TOKEN: "placeholder" }.');
  expect(message).not.toContain("s3cret");
});

test("so is one that looked for a real .env, and no other", async () => {
  enter({ ".env": "A=s3cret" });
  await expect(endings(program(calm, () => process.loadEnvFile()))).rejects.toThrow(
    'files: { ".env": "NAME=placeholder" }',
  );
  const { message } = await endings(program(calm, () => process.env.SET_NOWHERE.trim())).catch((error) => error);
  expect(message).toMatch(/^(?!.*add the option)The program threw TypeError/);
});

test("a run that goes on without one is warned", async () => {
  enter({ ".env": "A=s3cret" });
  const system = program(calm, () => [process.env.SHELL_TOKEN, process.env.SET_NOWHERE, existsSync(".env")]);
  const { results, warnings } = await check(suite({ name: "a", system, properties: [properties.settles] }), {
    runs: 2,
  });
  expect(results[0].verdict).toBe("holds");
  expect(warnings).toEqual([
    expect.stringContaining('files: { ".env":'),
    expect.stringContaining("env: { SHELL_TOKEN:"),
  ]);
});
