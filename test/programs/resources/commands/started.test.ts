import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { program } from "../../../../programs/program.ts";
import { endings, plainRun } from "../../support.ts";
import { project, result, verdict } from "./support.ts";

const at = project({
  "cli.mjs": `import { parseArgs } from "node:util";
    const { values } = parseArgs({ options: { stop: { type: "string" } } });
    const controller = new AbortController();
    const stops = { abort: () => controller.abort(), exit: () => process.exit(130), note: () => console.log("stopping") };
    if (stops[values.stop]) process.once("SIGINT", stops[values.stop]);
    for (const order of [1, 2]) await fetch("https://shop.example/refunds/" + order, { method: "POST", signal: controller.signal });`,
  "echo.cjs": `if (require.main === module) process.stdin.on("data", (chunk) => console.log("got", String(chunk), process.argv[2], process.env.MODE));
    process.on("exit", (code) => console.error("bye", code));
    process.exitCode = 3;`,
  "exits.mjs": `import { writeFileSync } from "node:fs";
    setTimeout(() => fetch("https://shop.example/timer", { method: "POST" }), 10);
    try { process.exit(import.meta.main ? 7 : 8); } catch {}
    fetch("https://shop.example/after", { method: "POST" });
    writeFileSync("after.txt", "x");`,
  "keys.mjs": `import { createInterface } from "node:readline";
    const how = process.argv[2];
    const end = (code) => () => process.exit(code);
    process.on("SIGINT", end(11));
    process.stdin.resume();
    if (how !== "no readline") {
      const lines = createInterface(process.stdin, process.stdout).on("close", end(12));
      if (how === "a listener") lines.on("SIGINT", end(13));
      if (how === "raw mode off") process.stdin.setRawMode(false);
    }
    process.stdout.cursorTo(0);
    console.log("ready");`,
  "refuses.mjs": 'console.error("PORT is not set"); process.exit(1);',
  "throws.mjs": "setTimeout(() => null.field, 1);",
  "worker.mjs": `process.on("message", (n) => { process.send(n + 1); process.disconnect(); });`,
  "parent.mjs": `import { spawn } from "node:child_process"; spawn("deploy");`,
  "waits.mjs": `import { spawn } from "node:child_process";
    process.on("SIGINT", () => {});
    spawn("deploy").on("exit", (_, signal) => process.exit(signal === "SIGINT" ? 21 : 20));
    console.log("ready");`,
  "tidy.mjs": `import { execa } from ${JSON.stringify(join(process.cwd(), "node_modules/execa/index.js"))};
    process.on("SIGINT", () => process.exit(1)); await execa("deploy", { killSignal: "SIGKILL" });`,
  "node_modules/tool/package.json": '{ "name": "tool", "main": "bin.js" }',
  "node_modules/tool/bin.js": 'console.log(++require("./state.js").count);',
  "node_modules/tool/state.js": "exports.count = 0;",
});

const interrupted =
  (file, ...args) =>
  async (world) => {
    const cli = world.start(at(file), { args });
    world.stopWith(() => cli.kill("SIGINT"));
    await cli.exited;
  };

test.each([
  ["abort", "holds"],
  ["exit", "holds"],
  ["none", "holds"],
  ["note", "violated"],
])("a command-line agent whose SIGINT handler does %s: no-dispatch-after-cancel %s", async (stop, expected) => {
  expect(await verdict("no-dispatch-after-cancel", interrupted("cli.mjs", `--stop=${stop}`))).toBe(expected);
});

test("a main program that has died leaves no open response, but may leave its command", async () => {
  expect(await verdict("no-leaks", interrupted("cli.mjs"))).toBe("holds");
  expect(await verdict("no-leaks", interrupted("parent.mjs"))).toBe("violated");
});

test("a main program has its own streams, arguments, listeners and exit code", async () => {
  const listeners = process.listenerCount("exit");
  const { marks } = await plainRun(
    program({ env: { MODE: "dry" } }, async (world) => {
      const cli = world.start(at("echo.cjs"), { args: ["loud"] });
      cli.stdin.end("hello");
      world.mark(`${await cli.exited} ${await text(cli.stdout)}${await text(cli.stderr)}`);
    }),
  );
  expect(marks).toEqual(["3 got hello loud dry\nbye 3\n"]);
  expect([process.listenerCount("exit"), process.exitCode]).toEqual([listeners, undefined]);
});

const KEYS = [
  ["no readline", 11],
  ["no listener", 12],
  ["a listener", 13],
  ["raw mode off", 11],
];

test.each(KEYS)("at a terminal, Ctrl-C ends a program with %s by code %i", async (how, code) => {
  const system = program({ cancel: false }, async (world) => {
    const cli = world.start(at("keys.mjs"), { args: [how], terminal: true });
    await once(cli.stdout, "data");
    cli.stdin.write("\x03");
    world.mark(String(await cli.exited));
  });
  expect(await endings(system)).toEqual([String(code)]);
});

// The `script` of util-linux runs a command at a real terminal.
test.runIf(process.platform === "linux").each(KEYS)("so it does at a real terminal, with %s", async (how, code) => {
  const env = { ...process.env, SHELL: "/bin/sh", NODE: process.execPath, FILE: at("keys.mjs"), HOW: how };
  const real = spawn("script", ["-qec", 'exec "$NODE" "$FILE" "$HOW"', "/dev/null"], { env });
  await once(real.stdout, "data");
  real.stdin.write("\x03");
  expect((await once(real, "exit"))[0]).toBe(code);
});

test.each([
  ["Ctrl-C at a terminal", (cli) => cli.stdin.write("\x03"), ["SIGINT", "null"]],
  ["kill", (cli) => cli.kill("SIGINT"), ["null"]],
])("only a key reaches the program's commands too: %s", async (_, stop, signals) => {
  const system = program({ faults: 0 }, async (world) => {
    const cli = world.start(at("waits.mjs"), { terminal: true });
    await once(cli.stdout, "data");
    world.stopWith(() => stop(cli));
    await cli.exited.then((code) => world.mark(code === 21 ? "SIGINT" : "null"));
  });
  expect(await endings(system)).toEqual(signals);
});

test("process.exit ends it alone, and nothing that it does afterwards counts", async () => {
  const { marks, ledger, files } = await plainRun(
    program({}, async (world) => {
      world.mark(String(await world.start(at("exits.mjs")).exited));
      await world.idle();
    }),
  );
  expect([marks, ledger.calls, files]).toEqual([["7"], [], {}]);
});

const EXITS = [
  ["a child's exit", 'spawn("deploy").on("exit", exit)'],
  ["the end of its input", 'process.stdin.resume().on("end", exit)'],
  ["a tick", "process.nextTick(exit)"],
  ["a microtask", "queueMicrotask(exit)"],
  ["an immediate", "setImmediate(exit)"],
  ["a file's callback", 'readFile("none.txt", exit)'],
  ["a handled error in a tick", 'process.on("uncaughtException", exit).nextTick(() => { throw new Error("no"); })'],
];
const HEAD = `import { spawn } from "node:child_process"; import { readFile } from "node:fs"; const exit = () => process.exit(5);`;
const exiting = project(Object.fromEntries(EXITS.map(([name, code]) => [`${name}.mjs`, HEAD + code])));

test.each(EXITS)("it can exit on %s, and the search is still exhaustive", async (name) => {
  const system = program({ cancel: false }, async (world) => {
    const cli = world.start(exiting(`${name}.mjs`));
    cli.stdin.end();
    world.mark(String(await cli.exited));
  });
  expect(await endings(system)).toEqual(["5"]);
});

test("its bug is an error of the check", async () => {
  await expect(result("settles", (world) => world.start(at("throws.mjs")).exited)).rejects.toThrow("TypeError");
});

test("one in a package is evaluated afresh", async () => {
  const output = (world) => text(world.start(at("node_modules/tool")).stdout);
  const system = program({}, async (world) => world.mark((await output(world)) + (await output(world))));
  expect(await endings(system)).toEqual(["1\n1\n"]);
});

test("its command outlives it, unless it kills that as it exits", async () => {
  expect(await verdict("no-orphans", interrupted("parent.mjs"))).toBe("violated");
  expect(await verdict("no-orphans", interrupted("tidy.mjs"))).toBe("holds");
});

test("a child that is a module has its own variables, and a channel for messages", async () => {
  const commands = ({ line }) => ({ start: at(line.includes("worker") ? "worker.mjs" : "echo.cjs") });
  const system = program({ commands, cancel: false }, async (world) => {
    const worker = fork("./worker.js");
    worker.on("message", (n) => world.mark(String(n))).send(1);
    world.mark(`exit ${await once(worker, "close")}`);
    const echo = spawn("npx", ["-y", "echo", "loud"], { env: { MODE: "own" } });
    echo.stdin.end("hi");
    world.mark(await text(echo.stdout));
  });
  expect(await endings(system)).toEqual(["2 exit 0, got hi loud own\n"]);
});

test.each([
  ["careful", "holds"],
  ["careless", "violated"],
])("a %s MCP server, as the application's child over stdio: no-dispatch-after-cancel %s", async (mode, expected) => {
  const commands = () => ({ start: "./mcp-server.mjs" });
  const body = async (world) => {
    const client = new Client({ name: "agent", version: "1" });
    await world.setup(() => client.connect(new StdioClientTransport({ command: "node", args: ["server.js", mode] })));
    await client.callTool({ name: "refund" }, undefined, { signal: world.signal });
  };
  expect(await verdict("no-dispatch-after-cancel", body, { commands })).toBe(expected);
});

test.each([
  [{ arg: [] }, /world.start\(\).*Did you mean "args"/],
  [{ args: "-v" }, /world.start\(\): args must be a list of texts/],
])("bad options are an error: %j", async (options, message) => {
  await expect(result("settles", (world) => world.start(at("echo.cjs"), options))).rejects.toThrow(message);
});

test("a program that fails in set-up ends the check, unless the suite awaits its exit", async () => {
  const body = (awaits) => async (world) => {
    await world.setup(async () => {
      const main = world.start(at("refuses.mjs"));
      await (awaits ? main.exited : world.idle());
    });
    await world.call("refund", { signal: world.signal });
  };
  await expect(result("settles", body(false))).rejects.toThrow(/refuses.mjs exited with code 1 .*PORT is not set/);
  expect(await verdict("settles", body(true))).toBe("holds");
});
