import { expect, test } from "vitest";
import { program } from "../../programs/program.ts";
import { project, result } from "./resources/commands/support.ts";
import { endings } from "./support.ts";

const at = project({
  "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./*"] } } }',
  "auth.ts": 'throw new Error("the real login");',
  "app.ts": `import "server-only";
    import { user } from "@/auth";
    import logo from "./logo.js";
    export const greet = async () => [await user(), logo, (await import("./auth")).user === user, require("./auth.ts").user === user];`,
  "queue.mjs": 'export { default as kind } from "queue";',
  "styled.mjs": 'import "./look.css";',
  "look.css": "p {}",
  "node_modules/queue/package.json": '{ "name": "queue", "dependencies": { "pool": "*" } }',
  "node_modules/queue/index.js": 'try { require("optional"); } catch {} module.exports = require("pool");',
  "node_modules/pool/package.json": '{ "name": "pool", "dependencies": { "redis": "*" } }',
  "node_modules/pool/index.js": 'module.exports = require("redis").kind;',
  "node_modules/redis/package.json": '{ "name": "redis" }',
  "node_modules/redis/index.js":
    'exports.kind = "real"; exports.connect = () => require("net").connect(6379).on("error", () => {});',
  "cache.mjs": 'import redis from "redis"; redis.connect();',
});

const modules = { "server-only": {}, [at("auth.ts")]: { user: async () => "ann" }, [at("logo.ts")]: { default: "*" } };

test("a package or a file is replaced under every name, even if it does not exist", async () => {
  const body = async (world) => world.mark((await (await world.import(at("app.ts"))).greet()).join());
  expect(await endings(program({ modules }, body))).toEqual(["ann,*,true,true"]);
});

test("a package that depends on a replaced one gets it too, and other programs do not", async () => {
  const body = async (world) => world.mark((await world.import(at("queue.mjs"))).kind);
  expect(await endings(program({ modules: { redis: { kind: "fake" } } }, body))).toEqual(["fake"]);
  expect(await endings(program({}, body))).toEqual(["real"]);
});

test("a refusal has the line to paste", async () => {
  const importing = (file) => result("settles", (world) => world.import(at(file)));
  await expect(importing("app.ts")).rejects.toThrow('modules: { "server-only": {} }');
  await expect(importing("styled.mjs")).rejects.toThrow(/modules: { "[./].*\/look.css": {} }/);
  expect((await importing("cache.mjs")).reason).toContain('modules: { "redis": {} }');
});

test("one that no run imports withholds the proof", async () => {
  const found = await result("settles", (world) => world.pause("work"), { modules: { "./auht.ts": {} } });
  expect(found).toMatchObject({ verdict: "passed", reason: expect.stringMatching(/No run imported ".\/auht.ts"/) });
});

test.each([[["a"]], [{ a: "./b.ts" }], [{ "@/*": {} }]])("an option that makes no sense is an error: %j", (modules) => {
  expect(() => program({ modules }, () => {})).toThrow(/modules/);
});
