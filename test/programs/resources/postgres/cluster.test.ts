// The private cluster of a check on the command line, however that ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { project } from "../commands/support.ts";
import { SCHEMA, server } from "./support.ts";

const root = join(import.meta.dirname, "../../../..");

const at = project({
  "schema.sql": SCHEMA,
  "node_modules/.keep": "",
  "shop.check.mjs": `import { program, properties, suite } from "stopcheck";
    import pg from "pg";
    const system = program({ postgres: { setup: "./schema.sql" } }, async (world) => {
      const client = new pg.Client();
      await client.connect();
      for (let turn = 0; turn < 5; turn++) await client.query("select $1::int", [world.choose("n", [1, 2, 3, 4, 5, 6])]);
      await client.end();
    });
    export default suite({ name: "shop", system, properties: [properties.settles] });`,
});
symlinkSync(root, at("node_modules/stopcheck"));
symlinkSync(join(root, "node_modules/pg"), at("node_modules/pg"));

function start(runs, env = {}) {
  // The path of a socket must be short, and the server's user must be able to write there.
  const folder = mkdtempSync("/tmp/stopcheck-test-");
  chmodSync(folder, 0o1777);
  const args = [join(root, "dist/cli/bin.js"), "check", "shop.check.mjs", "--search", "random", "--runs", String(runs)];
  const child = spawn(process.execPath, args, { cwd: at(""), env: { ...process.env, TMPDIR: folder, ...env } });
  onTestFinished(() => {
    child.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  });
  const clusters = () => readdirSync(folder).filter((name) => name.startsWith("stopcheck-postgres-"));
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  return {
    child,
    ended: ended.then(([[code], ...output]) => ({ code, output: output.join("") })),
    /** The lines of the server's own file: its process's ID first, and its TCP address sixth. */
    running: () =>
      until(() => {
        const cluster = join(folder, clusters()[0]);
        expect(existsSync(join(cluster, "clock"))).toBe(true);
        return readFileSync(join(cluster, "data/postmaster.pid"), "utf8").split("\n");
      }),
    removed: () => until(() => expect(clusters()).toEqual([])),
  };
}

const until = (look) => vi.waitFor(look, { timeout: 30_000, interval: 10 });

describe.runIf(server)("the cluster", () => {
  test("is removed at the end", async () => {
    const check = start(3);
    expect((await check.ended).code).toBe(0);
    await check.removed();
  });

  test.each(["SIGINT", "SIGKILL"])("has no TCP port, and is removed after %s", async (signal) => {
    const check = start(100_000);
    const lines = await check.running();
    expect(lines[5]).toBe("");
    check.child.kill(signal);
    await check.removed();
    await until(() => expect(() => process.kill(Number(lines[0]), 0)).toThrow());
  });

  test("ends the check if it dies", async () => {
    const check = start(100_000);
    process.kill(Number((await check.running())[0]), "SIGKILL");
    expect(await check.ended).toEqual({ code: 2, output: expect.stringContaining("private Postgres has stopped") });
    await check.removed();
  });
});

test("a folder with no server is refused", async () => {
  expect(await start(1, { STOPCHECK_POSTGRES: at("") }).ended).toEqual({
    code: 2,
    output: expect.stringContaining('STOPCHECK_POSTGRES must be "pglite" or a folder'),
  });
});
