import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, describe, expect, test } from "vitest";
import { program } from "../../programs/program.ts";
import { endings, plainRun, proof } from "../programs/support.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "stopcheck modules (#1) ")));
afterAll(() => rmSync(root, { recursive: true }));
let count = 0;

/** Writes an application, and returns a function from a file's name to its path. */
function application(files) {
  const folder = join(root, String(count++));
  for (const [name, text] of Object.entries({ "package.json": '{ "type": "module" }', ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return (name) => join(folder, name);
}

const esPackage = (name, text) => ({
  [`node_modules/${name}/package.json`]: '{ "type": "module", "exports": { "import": "./index.js" } }',
  [`node_modules/${name}/index.js`]: text,
});

/** A program that calls the `main` of a file, and marks what it returns. */
const running = (path, options = { cancel: false }) =>
  program(options, async (world) => world.mark(String(await (await world.import(path)).main(world))));

const result = async (files, entry = "main.ts") => (await plainRun(running(application(files)(entry)))).marks.join();

async function stepsOfPlainRun(system) {
  const session = system.open();
  const steps = [];
  await session.run((point) => {
    if (point.steps[0]?.fair) steps.push(JSON.stringify(point.steps[0].name));
    return point.steps[0]?.fair ? point.steps[0] : undefined;
  });
  session.close();
  return steps;
}

describe("what is fresh", () => {
  const counter = {
    "count.ts": "export let count = 0; export const add = () => ++count;",
    "main.ts": 'import { add, count } from "./count.js"; export function main() { add(); return count; }',
  };

  test("a module is evaluated once in a life, and again after a crash", async () => {
    const at = application(counter);
    const system = program({ crash: 1, cancel: false }, async (world) => {
      const life = (world.durable.get("life") ?? 0) + 1;
      world.durable.set("life", life);
      (await world.import(at("main.ts"))).main();
      await world.pause("work");
      world.mark(`life ${life} count ${(await world.import(pathToFileURL(at("main.ts")))).main()}`);
    });
    expect(await endings(system)).toEqual(["life 1 count 2", "life 2 count 2"]);
  });

  test("a path is relative to the calling file", async () => {
    const system = program({}, async (world) => world.mark((await world.import("../../package.json")).default.name));
    expect((await plainRun(system)).marks).toEqual(["stopcheck"]);
  });

  test("a linked package is fresh, and an installed one is the instance that Node has", async () => {
    const at = application({
      "packages/linked/package.json": '{ "exports": "./index.ts" }',
      "packages/linked/index.ts": "export const seen: number[] = [];",
      "node_modules/installed/index.js": "exports.seen = [];",
      "main.ts": `import * as linked from "linked"; import { seen } from "installed";
        export const main = () => (seen.push(1), linked.seen.push(1));`,
    });
    symlinkSync(at("packages/linked"), at("node_modules/linked"));
    expect(await endings(running(at("main.ts"), {}))).toEqual(["1"]);
    expect(createRequire(at("main.ts"))("installed").seen.length).toBeGreaterThan(1);
  });

  test("stopcheck is the copy that runs the check", async () => {
    const at = application({ "main.ts": 'export { program } from "stopcheck";' });
    const system = program({}, async (world) =>
      world.mark(`${(await world.import(at("main.ts"))).program === program}`),
    );
    expect((await plainRun(system)).marks).toEqual(["true"]);
  });

  test("the timers, clocks and awaits of a module's top level are part of the run", async () => {
    const text = `const start = Date.now(); await new Promise((done) => setTimeout(done, 60_000));
      export const main = () => new Date(start).getUTCFullYear() + " " + (Date.now() - start);`;
    expect(await endings(running(application({ "main.ts": text })("main.ts")))).toEqual(["2025 60000", "2026 60000"]);
  });

  test("a module's listeners on the process do not pile up", async () => {
    const at = application({
      "main.ts": 'process.on("shutdown", () => {}); export const main = () => process.listenerCount("shutdown");',
    });
    expect(await endings(running(at("main.ts"), {}))).toEqual(["1"]);
  });

  test("state from a plain import gets a message that points to world.import", async () => {
    let runs = 0;
    await expect(plainRun(program({}, (world) => world.mark(`run ${runs++}`)))).rejects.toThrow("world.import");
  });
});

describe("languages", () => {
  test.each([
    [
      "enums, aliases, index files and paths with no ending",
      {
        "tsconfig.json": '{ /* aliases */ "compilerOptions": { "paths": { "@/*": ["./src/*"] }, } }',
        "src/kinds/index.ts": "export enum Kind { A, B } export interface Shape {} export const enum Size { S = 5 }",
        "src/word.ts": 'export default "word" as string;',
        "main.ts": `import { Kind, Shape, Size } from "@/kinds"; import word from "./src/word"; export { Shape };
          export const main = (_: Shape) => [Kind[1], Size.S, word];`,
      },
      "B,5,word",
    ],
    [
      "experimental decorators, with their metadata",
      {
        "tsconfig.json": '{ "compilerOptions": { "experimentalDecorators": true, "emitDecoratorMetadata": true } }',
        "shape.ts": "export interface Shape {}",
        "main.ts": `import { Shape } from "./shape"; const seen = []; const note = (_, key, index) => { seen.push(key ?? index); };
          class A { @note field: Shape = 1; constructor(@note shape?: Shape) {} @note method() {} }
          export const main = () => [new A().field, seen];`,
      },
      "1,field,method,0",
    ],
    [
      "standard decorators and using",
      {
        "main.ts": `const twice = (method, { name }) => () => name + method() * 2; class A { @twice one() { return 1; } }
          export function main() { const log = [new A().one()]; { using _ = { [Symbol.dispose]: () => log.push("closed") }; } return log; }`,
      },
      "one2,closed",
    ],
    [
      "class fields for an older target",
      {
        "tsconfig.json": '{ "compilerOptions": { "target": "ES2020" } }',
        "main.ts": `class Base { id = 1; } class A extends Base { id: number; }
          export const main = () => new A().id;`,
      },
      "1",
    ],
    [
      "TSX",
      {
        "tsconfig.json": '{ "compilerOptions": { "jsx": "react-jsx", "jsxImportSource": "view" } }',
        "node_modules/view/jsx-runtime.js": "exports.jsx = (tag, { children }) => tag + children;",
        "page.tsx": "export const page = <b>old</b>;",
        "main.ts": 'import { page } from "./page.js"; export const main = () => page;',
      },
      "bold",
    ],
    [
      "CommonJS, JSON and createRequire",
      {
        "data.json": '\uFEFF{ "list": [] }',
        "old.cjs": `#!/usr/bin/env node\nsloppy = 010; delete globalThis.sloppy;
          module.exports = { size: require("./data.json").list.push(1), name: require("path").basename(__filename) }; return;`,
        "typed.cts": 'import old = require("./old.cjs"); export = old.name;',
        "main.ts": `import { createRequire } from "node:module"; import { size } from "./old.cjs"; import name from "./typed.cjs";
          import data from "./data.json" with { type: "json" }; const require = createRequire(import.meta.url);
          export const main = () => [size, name, require("./data.json") === data, import.meta.filename.startsWith(import.meta.dirname)];`,
      },
      "1,old.cjs,true,true",
    ],
    [
      "every form of export, and a function's own name",
      {
        "a.js": `#!/usr/bin/env node
          export const { b = 1, c: [d], ...rest } = { c: [2], e: 3 }; const odd = 4; export { odd as "an odd name" };
          export default function () { return this; } (() => {})(); export * as path from "node:path"; export { sep as "a b" } from "node:path";
          export const named = ((f) => f)(function named() {});`,
        "b.js": "export default 1 + 4;",
        "main.ts": `import self, { b, d, rest, "an odd name" as odd, path, named } from "./a.js"; import * as all from "./a.js";
          import five from "./b.js"; const hide = (b) => b;
          export const main = () => [b, d, rest.e, odd, five, hide(6), self(), named.name, path.sep === all["a b"]];`,
      },
      "1,2,3,4,5,6,,named,true",
    ],
    [
      "a query, which gives another instance",
      {
        "a.js": "export const state = {}; export const { search } = new URL(import.meta.url);",
        "main.ts": `import * as one from "./a.js"; import * as two from "./a.js?v=2"; import * as same from "./a.js?v=2";
          export const main = () => [one.state === two.state, two.state === same.state, two.search];`,
      },
      "false,true,?v=2",
    ],
    [
      "the condition module-sync, and import.meta.resolve",
      {
        "node_modules/dual/package.json": '{ "exports": { "module-sync": "./sync.mjs", "default": "./other.cjs" } }',
        "node_modules/dual/sync.mjs": 'export const name = "sync";',
        "node_modules/dual/other.cjs": 'exports.name = "other";',
        "main.ts": `import { name } from "dual";
          export const main = () => [name, require("dual").name, import.meta.resolve("dual").split("/").pop()];`,
      },
      "sync,sync,sync.mjs",
    ],
    [
      "a file of text",
      { "prompt.md": "Be brief.", "main.ts": 'import text from "./prompt.md"; export const main = () => text;' },
      "Be brief.",
    ],
    [
      "the source of a file that has not been built",
      {
        "tsconfig.json": '{ "compilerOptions": { "outDir": "out", "rootDir": "source" } }',
        "source/cli.ts": 'export const main = (): string => "source";',
        "main.ts": 'export { main } from "./out/cli.js";',
      },
      "source",
    ],
    [
      "a logger's thread, which takes its lines and starts nothing",
      {
        "node_modules/thread-stream/index.js":
          'module.exports = class { constructor() { new (require("node:worker_threads").Worker)("", { eval: true }); } };',
        "main.ts": 'import Stream from "thread-stream"; export const main = () => new Stream().write("line");',
      },
      "true",
    ],
    [
      "a circle through an index file",
      {
        "index.ts": 'export * from "./a.ts"; export * from "./b.ts"; export function hoisted() { return "h"; }',
        "a.ts": 'export class A { name = "a"; }',
        "b.ts": 'import { A, hoisted } from "./index.ts"; export class B extends A {} export const early = hoisted();',
        "main.ts": 'import { B, early } from "./index.ts"; export const main = () => new B().name + early;',
      },
      "ah",
    ],
    [
      "a sibling that does not wait for a top-level await",
      {
        "log.ts": "export const log: string[] = [];",
        "a.ts": 'import { log } from "./log.ts"; log.push("a1"); await null; log.push("a2");',
        "b.ts": 'import { log } from "./log.ts"; log.push("b");',
        "main.ts":
          'import "./a.ts"; import "./b.ts"; import { log } from "./log.ts"; log.push("m"); export const main = () => log;',
      },
      "a1,b,a2,m",
    ],
  ])("%s", async (_, files, expected) => expect(await result(files)).toBe(expected));
});

test.each([
  ["main", { main: "dist/index.js" }, "core", "index"],
  ["conditions", { exports: { types: "./dist/no.d.ts", import: { default: "./dist/index.mjs" } } }, "core", "index"],
  ["a pattern", { exports: { ".": "./dist/index.js", "./*": "./dist/*.js" } }, "core/tools", "tools"],
])("a workspace's package that has not been built is loaded from its source: %s", async (_, fields, name, expected) => {
  const at = application({
    "core/package.json": JSON.stringify(fields),
    "core/tsconfig.json": '{ "compilerOptions": { "outDir": "dist" } }',
    "core/src/index.ts": 'export const main = (): string => "index";',
    "core/src/tools.ts": 'export const main = (): string => "tools";',
    "main.ts": `export { main } from "${name}";`,
  });
  mkdirSync(at("node_modules"));
  symlinkSync(at("core"), at("node_modules/core"), "junction");
  expect((await plainRun(running(at("main.ts")))).marks).toEqual([expected]);
});

describe("loading leaves no trace", () => {
  const busy =
    'import { stat } from "node:fs"; stat(".", () => {}); setTimeout(() => {}, 5); export const now = Date.now;';

  test("a static graph takes no step", async () => {
    const at = application({ ...esPackage("busy", busy), "main.ts": 'export { now as main } from "busy";' });
    expect(await stepsOfPlainRun(running(at("main.ts")))).toEqual(await stepsOfPlainRun(program({}, () => {})));
    expect(await endings(running(at("main.ts")))).toEqual(
      [-1, 0].map((offset) => String(Date.UTC(2026, 0, 1) + offset)),
    );
  });

  test.each([
    ["an ES module", busy],
    ["one with a top-level await", `${busy} await new Promise((done) => setTimeout(done, 20));`],
  ])("a package that only a rare path reaches: %s", async (_, text) => {
    const at = application({
      ...esPackage("rare", text),
      "late.ts": 'export { now } from "rare";',
      "main.ts": `export async function main(world) {
        await world.call("charge", { signal: world.signal }).catch(async () => {
          world.mark("loaded " + typeof (await import("./late.ts")).now + typeof (await import("rare")).now);
        });
        return "end";
      }`,
    });
    const system = running(at("main.ts"), { timeouts: false });
    expect(await endings(system)).toEqual(["end", "loaded functionfunction end"]);
  });

  test("a package may keep fetch and a variable as it loads", async () => {
    const client =
      'const [send, url] = [fetch, process.env.SHOP_URL]; export const post = () => send(url, { method: "POST" });';
    const at = application({
      ...esPackage("shop", client),
      "main.ts": 'import { post } from "shop"; export const main = async () => (await post()).ok;',
    });
    const options = { env: { SHOP_URL: "https://shop.example/refunds" }, cancel: false, timeouts: false };
    expect(await endings(running(at("main.ts"), options))).toEqual(["false", "true"]);
  });

  test("WebAssembly is compiled within the step that asks for it", async () => {
    const empty = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]);
    const system = program({}, async (world) => {
      const { module, instance } = await WebAssembly.instantiate(empty);
      const another = await WebAssembly.instantiate(await WebAssembly.compile(empty));
      world.mark([module, instance, another].map(({ constructor: { name } }) => name).join());
    });
    expect(await endings(system)).toEqual(["Module,Instance,Instance"]);
    expect((await proof(system, "settles")).verdict).toBe("holds");
  });

  test("a cancel can arrive during an import()", async () => {
    const at = application({
      "late.ts": "export {};",
      "main.ts":
        'export async function main(world) { if (world.signal.aborted) return; await import("./late.ts"); await world.call("charge"); }',
    });
    expect((await proof(running(at("main.ts"), { microtasks: 0 }), "no-dispatch-after-cancel")).verdict).toBe(
      "violated",
    );
  });
});

describe("bad modules end the check, even if the program catches the error", () => {
  test.each([
    ["a missing entry", {}, /Cannot find the module ".*main\.ts", imported at .*modules\.test\.ts:\d+.*Check the path/],
    [
      "a missing file",
      { "main.ts": '\nimport "./gone.ts";' },
      /"\.\/gone\.ts", imported at .*main\.ts:2\. Check the path/,
    ],
    [
      "a missing package",
      { "main.ts": 'await import("gone").catch(() => {});' },
      /"gone", imported at .*main\.ts:1:7\. Install/,
    ],
    [
      "a missing require",
      { "main.ts": 'try { require("./gone"); } catch {}' },
      /"\.\/gone", imported at .*main\.ts:1:7/,
    ],
    ["a syntax error", { "main.ts": "\nconst a = ;" }, /main\.ts:2:11 does not compile: Unexpected ";"\. Correct/],
    ["bad JSON", { "main.ts": 'import "./a.json";', "a.json": "{,}" }, /a\.json does not compile/],
    ["another kind of file", { "main.ts": 'import "./a.css";', "a.css": "" }, /a\.css is not JavaScript/],
    [
      "a missing export",
      { "main.ts": 'import { b } from "./a.ts"; export const main = () => b();', "a.ts": "export const a = 1;" },
      /"\.\/a\.ts" has no export named "b", imported at .*main\.ts:1\./,
    ],
    [
      "a package that throws",
      { "main.ts": 'import "bad";', ...esPackage("bad", 'throw new Error("no key");') },
      /bad.index\.js, imported at .*main\.ts:1, failed to load: no key\./,
    ],
    [
      "a require of a top-level await",
      { "main.ts": 'require("./a.ts");', "a.ts": "await null;" },
      /required at .*main\.ts:1:1, has to wait.*Use import\(\)/,
    ],
  ])("%s", async (_, files, message) => {
    const at = application(files);
    const system = program({}, async (world) => {
      try {
        await world.import(at("main.ts"));
      } catch {}
    });
    await expect(plainRun(system)).rejects.toThrow(message);
  });

  test.each(["", "@((_) => _) class B {}"])("an error names its true line and column %s", async (more) => {
    const at = application({
      "main.ts": `interface A {\n  a: 1;\n}${more}\nexport function main(a: A, b?: A): void { const c: A = a as A; throw new Error('no'); }`,
    });
    await expect(plainRun(running(at("main.ts")))).rejects.toThrow(`Error: no at ${at("main.ts")}:4:70.`);
  });
});

describe("places", () => {
  test("a file with the metadata of decorators keeps its lines", async () => {
    const at = application({
      "tsconfig.json": '{ "compilerOptions": { "experimentalDecorators": true, "emitDecoratorMetadata": true } }',
      "main #1%.ts": 'const d = () => {};\nclass A {\n  @d one(a: string) {}\n}\nthrow new Error("no");',
    });
    await expect(plainRun(running(at("main #1%.ts")))).rejects.toThrow(`Error: no at ${at("main #1%.ts")}:5:7.`);
  });

  test("a built file leads to its source", async () => {
    const at = application({
      "dist/main.js": 'throw new Error("no");\n//# sourceMappingURL=main.js.map',
      "dist/main.js.map": JSON.stringify({ version: 3, sources: ["../src/main.ts"], names: [], mappings: "AAEA" }),
    });
    await expect(plainRun(running(at("dist/main.js")))).rejects.toThrow(`Error: no at ${at("src/main.ts")}:3:1.`);
  });
});

describe("what a module leaves outside itself", () => {
  const ONCE = "no-duplicate-effects";
  const options = { cancel: false, timeouts: 1 };
  const twiceIf = (setUp, isFirst) =>
    `${setUp}
    export const main = (world) => world.call("charge").catch(() => isFirst && world.call("charge"));`.replace(
      "isFirst",
      isFirst,
    );

  test.each([
    [
      "a replaced environment",
      "const first = !process.env.SHOP_STATE; process.env = { ...process.env, SHOP_STATE: '1' };",
      "first",
    ],
    ["a global", "const state = (globalThis.shopState ??= { lives: 0 }); state.lives++;", "state.lives === 1"],
    [
      "a defined global",
      "const first = !global.shopState; Object.defineProperty(global, 'shopState', { value: 1 });",
      "first",
    ],
    ["a variable of the environment", "const first = !process.env.SHOP_STATE; process.env.SHOP_STATE = '1';", "first"],
  ])("%s is gone in the next run, and after the check", async (_, setUp, isFirst) => {
    const system = running(application({ "main.js": twiceIf(setUp, isFirst) })("main.js"), options);
    expect((await proof(system, ONCE)).verdict).toBe("violated");
    expect(["shopState" in globalThis, "SHOP_STATE" in process.env]).toEqual([false, false]);
  });

  test("the global object and the environment behave as they do in Node", async () => {
    const main = `const child = Object.assign(Object.create(process.env), { SHOP_STATE: "1" });
      export const main = () => [child.SHOP_STATE, "SHOP_STATE" in process.env, global.global === globalThis, structuredClone(process.env).PATH === process.env.PATH];`;
    expect(await result({ "main.js": main }, "main.js")).toBe("1,false,true,true");
  });

  test("a global is gone after a crash", async () => {
    const main =
      "export const main = (world) => world.pause('work').then(() => lives); const lives = globalThis.shopLives = (globalThis.shopLives ?? 0) + 1;";
    expect(await endings(running(application({ "main.js": main })("main.js"), { cancel: false, crash: 1 }))).toEqual([
      "1",
    ]);
  });

  test("a replaced fetch or crypto is put back", async () => {
    const before = [fetch, crypto];
    const main = `const inner = fetch; globalThis.fetch = Object.assign((...all) => inner(...all), { depth: (inner.depth ?? 0) + 1 });
      Object.defineProperty(globalThis, "crypto", { value: {} });
      export const main = (world) => world.pause("work").then(() => fetch.depth);`;
    expect(await endings(running(application({ "main.js": main })("main.js"), {}))).toEqual(["1"]);
    await new Promise(setImmediate);
    expect([fetch, crypto]).toEqual(before);
  });

  test("what a package writes to the environment as it loads stays, since it is not loaded again", async () => {
    const settings = "process.env.SHOP_SETTING = 'on';";
    const main = "import 'settings'; export const main = () => process.env.SHOP_SETTING;";
    expect(
      await endings(running(application({ ...esPackage("settings", settings), "main.js": main })("main.js"))),
    ).toEqual(["on"]);
    expect(process.env.SHOP_SETTING).toBeUndefined();
  });

  test("work that is put off until beforeExit leaves no proof", async () => {
    const main =
      "export const main = (world) => { process.once('beforeExit', () => world.call('flush')); return world.call('charge'); };";
    const { verdict, reason } = await proof(running(application({ "main.js": main })("main.js")), ONCE);
    expect([verdict, reason]).toEqual(["passed", expect.stringMatching(/"beforeExit" at .*main.js:1/)]);
  });

  test("a plain import's variable is noticed under another name", async () => {
    const file = application({
      "state.js": "export let used = false; export const use = () => { used = true; };",
      "main.js": `import { use, used as wasUsed } from "./state.js";
        export function main(world) { const first = !wasUsed; use(); return world.call("charge").catch(() => first && world.call("charge")); }`,
    });
    const { main } = createRequire(import.meta.url)(file("main.js"));
    expect((await proof(program(options, main), ONCE)).caveats).toEqual(["lasting-variable"]);
  });
});
