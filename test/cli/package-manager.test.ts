import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { pasteable } from "../../runner/package-manager.ts";
import { folder, node, paste, root } from "../runner/support.ts";

afterEach(() => vi.unstubAllEnvs());

// The user agents are those that these versions set.
test.each([
  ["npm/11.13.0 node/v24.16.0 linux x64 workspaces/false", "npx stopcheck list"],
  ["pnpm/12.30.1 npm/? node/? linux x64", "pnpm exec stopcheck list"],
  ["yarn/1.22.22 npm/? node/v24.16.0 linux x64", "yarn exec -- stopcheck list"],
  ["yarn/4.18.1 npm/? node/v24.16.0 linux x64", "yarn exec -- stopcheck list"],
  ["bun/1.5.0 npm/? node/v26.12.1 linux x64", "bunx stopcheck list"],
  ["", "stopcheck list"],
])("started by %j, a command is printed as %j", (agent, line) => {
  vi.stubEnv("npm_config_user_agent", agent);
  vi.stubEnv("npm_execpath", "");
  expect(pasteable("stopcheck list")).toBe(line);
});

test("the terminal names the package manager, and no file does", async () => {
  const check = "stopcheck check --policy optimistic --provider local --property honest-status --seed a";
  const run = async (agent) => {
    const base = folder();
    const line = `${check}; ${check} --json --html r.html > r.json`;
    const { stdout } = await paste(base, line, { env: { npm_config_user_agent: agent } });
    const files = ["counterexamples/optimistic-local/honest-status.json", "r.json", "r.html"];
    return { stdout, files: files.map((file) => readFileSync(join(base, file), "utf8")) };
  };
  const [pnpm, bare] = [await run("pnpm/10.0.0"), await run("")];
  expect(pnpm.stdout).toContain("Reproduce: pnpm exec stopcheck check --policy");
  expect(bare.stdout).toContain("Reproduce: stopcheck check --policy");
  expect(pnpm.files).toEqual(bare.files);
});

test("with no xstate, or an old one, a command says what to install", async () => {
  const base = folder();
  for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(base, name), { recursive: true });
  mkdirSync(join(base, "node_modules"));
  for (const name of readdirSync(join(root, "node_modules")).filter((name) => name !== "xstate")) {
    symlinkSync(join(root, "node_modules", name), join(base, "node_modules", name));
  }
  const run = (...args) => node(base, ["dist/cli/bin.js", ...args], { npm_config_user_agent: "yarn/1.22.22" }).done;
  const advice = "Install it with: yarn add --dev xstate@5\n";
  const stderr = `error: stopcheck needs the package xstate, which is not installed. ${advice}`;
  expect(await run("check", "--builtin")).toEqual({ code: 2, stdout: "", stderr });
  expect([(await run("--help")).code, (await run("init")).code]).toEqual([0, 0]);

  mkdirSync(join(base, "node_modules/xstate"));
  writeFileSync(join(base, "node_modules/xstate/package.json"), '{ "version": "4.38.3" }');
  expect(await run("list")).toMatchObject({
    code: 2,
    stderr: `error: stopcheck needs xstate 5, not 4.38.3. ${advice}`,
  });
});
