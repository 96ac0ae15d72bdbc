import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { likelyEntryPoints, projectOf } from "../../runner/init/project.ts";
import { stopcheck } from "../cli/run.ts";
import { init, project, verdictsIn } from "./init-projects.ts";
import { folder, paste } from "./support.ts";

const IMPORT = 'import { ask, loop } from "./lib/loop.js";\n';

test("the suite has the variables, stand-ins, files and records that a run has needed, and no others", async () => {
  const base = project({
    ".env.example": "SHOP_REGION=eu-west\nPLAYWRIGHT=1\nSPARE_KEY=\n# SHOP_TOKEN=\n",
    "settings.example.json": '{ "name": "shop" }',
    "agent.js": `${IMPORT}import "server-only-missing";
      import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
      const { SHOP_REGION, PLAYWRIGHT, SPARE_KEY, SHOP_TOKEN } = process.env;
      if (!/^eu-/.test(SHOP_REGION) || !SHOP_TOKEN) throw new Error("Bad settings");
      export async function answer(content, signal) {
        if (PLAYWRIGHT) return "A test's answer";
        mkdirSync("sessions", { recursive: true });
        appendFileSync("sessions/" + crypto.randomUUID(), readFileSync("settings.json"));
        setTimeout(() => {}, 100);
        return loop([{ role: "user", content }], signal, { "idempotency-key": "7" });
      }`,
  });
  const { suite } = await init(base, "agent.js");
  expect(suite).toContain('env: { SHOP_REGION: "eu-west", SHOP_TOKEN: "placeholder" },');
  expect(suite).toContain('modules: { "server-only-missing": {} },');
  expect(suite).toContain('files: { "settings.json": readFileSync("settings.example.json", "utf8") },');
  expect(suite).toContain('records: { files: ["sessions/**"] },');
  expect(suite).toMatch(/key goes to shop\.example.*\n *\/\/ provider: "idempotent",/);
  expect(suite).toContain('// route: ({ url }) => (url.host === "shop.example"');
  expect(suite).toMatch(/allow: {\n.*\n +"no-leaks": \["a timer of 100 ms"\],\n +},/);
  expect(existsSync(join(base, "sessions"))).toBe(false);
  expect(await verdictsIn(base)).toEqual(["violated"]);
});

test("records cover no file of a tool, and a command has no effect only if a plain run repeats it", async () => {
  const base = project({
    "agent.js": `import { execSync } from "node:child_process";
      import { mkdirSync, writeFileSync } from "node:fs";
      const tools = [{ type: "function", function: { name: "save", parameters: { type: "object" } } }];
      export async function answer(content, signal) {
        const messages = [{ role: "user", content }];
        mkdirSync("output", { recursive: true });
        for (let turn = 1; ; turn++) {
          execSync("git status");
          writeFileSync("output/turn-" + turn + ".log", content);
          const body = JSON.stringify({ model: "gpt-5", messages, tools });
          const reply = await fetch("https://api.openai.com/v1/chat/completions", { method: "POST", body, signal });
          const [{ message }] = (await reply.json()).choices;
          if (!message.tool_calls) return execSync("git push");
          writeFileSync("output/report.md", content);
          messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "Saved." });
        }
      }`,
  });
  const { suite } = await init(base, "agent.js");
  expect(suite).toContain('records: { files: ["output/turn-*.log"] },');
  expect(suite).toContain('["git status"].includes(line) ? { effect: false }');
});

test("the database has Drizzle's migrations and the stand-in's user, and a table that is written with no tool call is a record", async () => {
  const base = project({
    "drizzle/meta/_journal.json": '{ "dialect": "postgresql" }',
    "drizzle/0000_a.sql": `create table "users" (\n"id" uuid primary key,\n"since" timestamp not null);
      create table chats (said text, "user" uuid not null references users);`,
    "agent.js": `${IMPORT}import pg from "pg";
      import { auth } from "a-login";
      const pool = new pg.Pool();
      export async function answer(text, signal) {
        await pool.query("insert into chats values ($1, $2)", [text, (await auth()).user.id]);
        return ask(text, signal);
      }`,
  });
  const { suite } = await init(base, "agent.js");
  expect(suite).toContain('setup: "./drizzle/*.sql"');
  expect(suite).toMatch(/sql: "insert into .*users.*now\(\)/);
  expect(suite).toContain('records: { tables: ["chats"] },');
});

test("a SQLite file that does not exist yet gets Drizzle's migrations", async () => {
  const base = project({
    "drizzle/meta/_journal.json": '{ "dialect": "sqlite" }',
    "drizzle/0000_a.sql": "create table chats (said text);",
    "agent.js": `${IMPORT}import Database from "libsql";
      const database = new Database("chats.db");
      export async function answer(text, signal) {
        database.prepare("insert into chats values (?)").run(text);
        return ask(text, signal);
      }`,
  });
  const { suite } = await init(base, "agent.js");
  expect(suite).toMatch(/records: \{ tables: \["chats"\].*\("chats.db"\).*readdirSync\("drizzle"/s);
  expect(await verdictsIn(base)).toEqual(["violated"]);
  expect(existsSync(join(base, "chats.db"))).toBe(false);
});

test.each([
  ["postgresql", "prisma/migrations/*/migration.sql"],
  ["sqlite", "prisma/migrations/*/migration.sql"],
  ["mysql", undefined],
])("Prisma's migrations for %s are at %s", (provider, glob) => {
  const base = folder({ "package.json": "{}", "prisma/migrations/migration_lock.toml": `provider = "${provider}"` });
  expect(projectOf(join(base, "agent.js")).migrations?.glob).toBe(glob && join(base, glob));
});

test("an agent that nothing stops gets only the properties that need no stop", async () => {
  const base = project({ "agent.js": `${IMPORT}export const answer = (text) => ask(text);` });
  const { suite, stderr } = await init(base, "agent.js");
  expect(stderr).toContain("Nothing was found that stops it");
  expect(suite).not.toMatch(/after-cancel|stops-promptly/);
  expect(suite).toMatch(/cancel: false.*no-duplicate-effects/s);
  expect(await verdictsIn(base, "no-duplicate-effects")).toEqual(["violated"]);
});

test("a stop that does nothing is still checked", async () => {
  const base = project({ "agent.js": `${IMPORT}export const agent = { run: (text) => ask(text), stop() {} };` });
  const { suite, stderr } = await init(base, "agent.js");
  expect(suite).toContain("world.stopWith(() => app.agent.stop());");
  expect(stderr).toContain("app.agent.stop(), but its work went on");
});

test("a stop that does nothing is named, even if another one works", async () => {
  const base = project({
    "agent.js": `${IMPORT}export const agent = { run: (text, signal) => ask(text, signal), cancel() {} };`,
  });
  const { suite, stderr } = await init(base, "agent.js");
  expect(suite).not.toContain("stopWith");
  expect(stderr).toContain("Its work went on after app.agent.cancel(), which the suite does not use.");
});

test("a cancel route that stops nothing is checked, although hanging up works", async () => {
  const base = project({
    "agent.js": `${IMPORT}import { Hono } from "hono";
      export default new Hono()
        .post("/cancel", (c) => c.json({}))
        .post("/chat", async (c) => c.text(await ask((await c.req.json()).prompt, c.req.raw.signal)));`,
  });
  expect((await init(base, "agent.js")).stderr).toContain("stops it with POST /cancel, but its work went on");
  expect(await verdictsIn(base)).toEqual(["violated"]);
});

test("a program that SIGINT only kills gets a warning", async () => {
  const base = project({ "agent.js": `${IMPORT}await ask(process.argv[2].trim());` });
  expect((await init(base, "agent.js")).stderr).toContain("SIGINT only kills it");
});

test("with no file, it lists the likely entry points and goes on with one that works", async () => {
  const base = project({
    "package.json": '{ "type": "module", "main": "dist/index.js" }',
    "index.js": `${IMPORT}process.on("SIGINT", broken);`,
    "agent.js": `${IMPORT}export const answer = (text, signal) => ask(text, signal);`,
    "format.js": "export const format = String;",
  });
  const { stdout, file } = await init(base);
  expect(stdout).toMatch(/1\. index\.js\n.*agent\.js/s);
  expect(stdout).not.toContain("format.js");
  expect(file).toBe("agent.check.ts");
});

test("in a workspace, the likeliest entry point may reach the model through another package", async () => {
  const base = folder({
    "package.json": '{ "bin": "./packages/cli/dist/index.js" }',
    "packages/core/package.json": '{ "name": "@shop/core" }',
    "packages/core/src/client.ts": 'import "openai";',
    "packages/cli/src/index.ts": 'import "@shop/core";',
    "packages/site/src/index.ts": 'import "react";',
  });
  vi.spyOn(process, "cwd").mockReturnValue(base);
  expect(likelyEntryPoints()).toEqual(["packages/cli/src/index.ts", "packages/core/src/client.ts"]);
});

test("a project with no agent gets the starter", async () => {
  expect((await init(folder({ "format.js": "export const format = String;" }))).suite).toContain("agentModel(");
});

test("if nothing works, it says what stopped each try, and writes nothing", async () => {
  const base = folder({
    "agent.js": `import { writeFileSync } from "node:fs";
      export const getName = () => writeFileSync("name", "agent");
      export async function run() { throw new Error("Log in first"); }`,
  });
  const { code, stderr } = await stopcheck(base, ["init", "agent.js"]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/run\(\): .*Log in first at agent\.js:3/);
  expect(stderr).toContain("getName(): It did not ask a model");
  expect(readdirSync(base)).toEqual(["agent.js"]);
});

test("code with no model gets a suite that finds a fault, in a file with any name, which is never replaced", async () => {
  const name = 'src/it\'s "a" `$b` #1 %41?.ts';
  const base = folder({
    [name]: `export async function run(signal: AbortSignal) {
      const send = () => fetch(new URL("/refunds", process.env.SHOP_URL), { method: "POST", signal });
      await send().catch(send);
    }`,
  });
  const { stdout, file, suite } = await init(base, name);
  const checked = await paste(base, stdout.split(" with: ")[1]);
  expect([checked.code, checked.stderr]).toEqual([1, ""]);
  expect(checked.stdout).toMatch(/no-dispatch-after-cancel +holds.*no-duplicate-effects +violated/s);
  expect(await stopcheck(base, ["init", name])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already exists"),
  });
  expect(readFileSync(join(base, file), "utf8")).toBe(suite);
});

test.each([
  ["gone.ts", "there is no such file"],
  ["broken.ts", "broken.ts:1:11 does not compile"],
  ["notes.md", "not a JavaScript or TypeScript file"],
])("refuses %s, and writes nothing", async (name, message) => {
  const base = folder({ "broken.ts": "const a = ;", "notes.md": "" });
  expect(await stopcheck(base, ["init", name])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readdirSync(base)).toHaveLength(2);
});
