import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findEntryPoint } from "../../runner/init/entry-point.ts";
import { SourceFile } from "../../runner/init/source-file.ts";
import { suiteFor } from "../../runner/init/suite-for.ts";
import { variablesOf } from "../../runner/init/variables.ts";
import { stopcheck } from "../cli/run.ts";
import { cli, folder, paste } from "./support.ts";

const source = (text, name = "agent.ts", others = {}) =>
  new SourceFile(join(folder({ [name]: text, ...others }), name));
const ASK = '"Please help me with order 7."';

describe("the call", () => {
  test.each([
    [
      "export async function answer(question: string, signal: AbortSignal) {}",
      `await app.answer(${ASK}, world.signal);`,
    ],
    [
      "export const run = async (n: number, stop?: AbortSignal | null, extra = 1) => {};",
      "await app.run(7, world.signal);",
    ],
    [
      "export default function (turns = 3, { abortSignal }: Foreign = {}) {}",
      "await app.default(undefined, { abortSignal: world.signal });",
    ],
    [
      `import type { Base } from "./types.js"; interface Options extends Base { mode: "a" | "b"; tags?: string[] }
       function go(options: Readonly<Options>) {} export { go as "go now" };`,
      'await app["go now"]({ userId: "sample-1", signal: world.signal, mode: "a" });',
    ],
    [
      "export async function* chat(messages: ModelMessage[], signal: AbortSignal) {}",
      `for await (const _ of app.chat([{ role: "user", content: ${ASK} }], world.signal));`,
    ],
    [
      "export async function chat(signal: AbortSignal): Promise<string> { return ask(); }",
      "await app.chat(world.signal);",
    ],
    [
      `export function refund(id: string, signal: AbortSignal) {} const tools = { pay: refund };
       export function agent(signal: AbortSignal): void { return loop(tools); } export function helper() {}`,
      "await app.agent(world.signal);",
    ],
    [
      "export class Agent { constructor(private url: string) {} private step(signal: AbortSignal) {} run(signal: AbortSignal) {} }",
      'await new app.Agent("https://service.example").run(world.signal);',
    ],
    ['export * from "./inner.ts";', "await app.inner(world.signal);"],
  ])("%s", (text, statement) => {
    const others = {
      "types.ts": "export type Base = { userId: string; signal?: AbortSignal };",
      "inner.ts": 'export * from "./agent.ts"; export function inner(signal: AbortSignal) {}',
    };
    expect(findEntryPoint(source(text, "agent.ts", others))).toEqual({ statement });
  });

  test("in CommonJS, a parameter is known by its name and its use", () => {
    const text =
      "async function run(prompt, options = {}) { prompt.trim(); options.log; options.signal; } module.exports = { run };";
    expect(findEntryPoint(source(text, "agent.cjs"))).toEqual({
      statement: `await app.run(${ASK}, { signal: world.signal });`,
    });
  });

  test.each([
    ["// export function run(signal) {}\nexport const graph = build();", "no exported function was found"],
    ["export function run(signal: string) {}", "no exported function takes a signal"],
    [
      "export function a(signal: AbortSignal) {} export function b(signal: AbortSignal) {}",
      "several functions take a signal (a, b)",
    ],
    ["export class A { stop() {} ask() {} tell() {} }", "several functions could run the agent (ask, tell)"],
    ["export class A { cancel(order: string) {} ask() {} }", "no exported function takes a signal"],
    ["export class A { start() { poll(); } stop() {} }", "start may return while the agent is still running"],
    ["export function run(db: Database, signal: AbortSignal) {}", "run needs an argument that has no sample"],
    [
      "type Loop = { next: Loop }; export function run(loop: Loop, signal: AbortSignal) {}",
      "run needs an argument that has no sample",
    ],
  ])("is not guessed for %s", (text, doubt) => expect(findEntryPoint(source(text)).doubt).toBe(doubt));
});

test("variables that the code needs get placeholders, and switches stay unset", () => {
  const text = `import "./config.ts"; const { SHOP_URL, REGION = "eu" } = process.env;
    use(process.env["SHOP_KEY"] ?? "real", Number(process.env.ROUNDS!), process.env.MODEL ?? "small", process.env.DRY_RUN);
    if (process.env.FAKE_PAYMENTS) skip(); // process.env.IN_COMMENT`;
  const config = "z.object({ MAIL_HOST: z.string(), LOG_LEVEL: z.string().default('info') }).parse(process.env);";
  expect(Object.fromEntries(variablesOf(source(text, "agent.ts", { "config.ts": config })).placeholders)).toEqual({
    SHOP_URL: "https://shop.example",
    SHOP_KEY: "placeholder-shop_key",
    ROUNDS: "3",
    MAIL_HOST: "mail.example",
  });
});

test("a variable that is tested and used gets a placeholder, and the suite names those left unset", () => {
  const { text } = suiteFor(
    source(`if (process.env.SLACK_HOOK) fetch(process.env.SLACK_HOOK); process.env.AUDIT && audit();`).path,
  );
  expect(text).toContain('SLACK_HOOK: "https://slack.example"');
  expect(text).toContain("// Not set here: AUDIT.");
});

test.each([
  ["return { async run() {} };", true],
  ["const run = () => {}; const agent = { run }; return agent;", true],
  ["return new Agent(signal);", true],
  ["return async () => {};", true],
  ["function inner() { return { run() {} }; } return inner();", true],
  ["return createReactAgent({ signal });", true],
  ["return new Promise((resolve) => { return () => {}; });", false],
  ["const text = await ask(signal); return { text };", false],
])("a factory is not taken for the run: %s", (body, isFactory) => {
  const { doubt } = findEntryPoint(source(`export async function start(signal: AbortSignal) { ${body} }`));
  expect(doubt).toBe(isFactory ? "start returns something that may still have to be run" : undefined);
});

describe("init FILE", () => {
  const agent = `export async function run(signal: AbortSignal) {
    const send = () => fetch(process.env.SHOP_URL + "/refunds", { method: "POST", signal });
    await send().catch(send);
  }`;

  test("writes a suite that finds a fault, for a file with any name, and never replaces it", async () => {
    const name = 'src/it\'s "a" `$b` #1 %41?.ts';
    const base = folder({ [name]: agent });
    const { stdout } = await stopcheck(base, ["init", name]);
    const checked = await paste(base, stdout.split(" with: ")[1]);
    expect([checked.code, checked.stderr]).toEqual([1, ""]);
    expect(checked.stdout).toMatch(/no-dispatch-after-cancel +holds.*no-duplicate-effects +violated/s);
    const suite = join(base, name.replace(/ts$/, "check.ts"));
    const before = readFileSync(suite, "utf8");
    expect(await stopcheck(base, ["init", name])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("already exists"),
    });
    expect(readFileSync(suite, "utf8")).toBe(before);
  });

  test.each([
    ["holds", "this.#stopped = true;"],
    ["violated", ""],
  ])("connects the stop to an agent's own method: %s", async (verdict, body) => {
    const base = folder({
      "agent.js": `export class Agent {
        #stopped = false;
        stop() { ${body} }
        async run() {
          for (const path of "ab") if (!this.#stopped) await fetch("https://shop.example/" + path, { method: "POST" });
        }
      }`,
    });
    await stopcheck(base, ["init", "agent.js"]);
    const flags = ["--property=no-dispatch-after-cancel", "--search=exhaustive", "--workers=1", "--json"];
    expect(JSON.parse((await stopcheck(base, ["check", ...flags])).stdout).results).toMatchObject([{ verdict }]);
  });

  test.each(["sends()", "new Response(ReadableStream.from(sends()))", "({ fullStream: sends() })"])(
    "reads the stream of an agent that returns %s",
    async (result) => {
      const base = folder({
        "agent.js": `async function* sends() { yield ""; await fetch("https://shop.example/a", { method: "POST" }); }
          export const run = async (signal) => ${result};`,
      });
      await stopcheck(base, ["init", "agent.js"]);
      const { stdout } = await stopcheck(base, ["check", "--property=no-dispatch-after-cancel", "--workers=1"]);
      expect(stdout).toMatch(/no-dispatch-after-cancel +violated/);
    },
  );

  test("a suite with a line to fill in does not hold", async () => {
    const base = folder({ "agent.js": "export function run() {}" });
    expect((await stopcheck(base, ["init", "agent.js"])).stdout).toContain(
      "because no exported function takes a signal",
    );
    expect(readFileSync(join(base, "agent.check.ts"), "utf8").match(/FILL IN/g)).toHaveLength(1);
    const { code, stdout, stderr } = await cli(base, "check");
    expect(code).toBe(2);
    expect(stdout + stderr).toMatch(/Replace this line with a call of your agent.* at .*agent\.check\.ts:\d+:13/);
  });

  test.each([
    ["gone.ts", "there is no such file"],
    ["broken.ts", "does not compile: Unexpected token (1:10)"],
    ["notes.md", "not a JavaScript or TypeScript file"],
  ])("refuses %s, and writes nothing", async (name, message) => {
    const base = folder({ "broken.ts": "const a = ;", "notes.md": "" });
    expect(await stopcheck(base, ["init", name])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(readdirSync(base)).toHaveLength(2);
  });
});
