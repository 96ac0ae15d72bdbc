// A suite that stopcheck loaded, and its packages, are evaluated afresh in each life once sharing them changes a run.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { loadSuites } from "../../runner/load/load.ts";
import { cli, folder, root } from "../runner/support.ts";
import { finding, proof } from "./support.ts";

const ONCE = "no-duplicate-effects";
const CALM = "cancel: false, timeouts: false";

/** A project whose suite has this code at its top level, and then a program with these options and this body. */
function project(top, options, body, files = {}, more = "") {
  const base = folder({
    "node_modules/.keep": "",
    ...files,
    "a.check.ts": `import { always, program, properties, suite } from "stopcheck"; ${top}
      export default suite({ name: "a", system: program({ ${options} }, ${body}), properties: [properties["${ONCE}"], ${more}] });`,
  });
  for (const name of ["prom-client", "write-file-atomic"])
    symlinkSync(join(root, "node_modules", name), join(base, "node_modules", name));
  return base;
}

const suiteOf = async (...parts) => (await loadSuites(join(project(...parts), "a.check.ts")))[0];

async function outcome(...parts) {
  const { verdict, reason } = await proof((await suiteOf(...parts)).system, ONCE);
  return reason ? `${verdict}: ${reason}` : verdict;
}

describe("a key that a plain import makes as it loads", () => {
  const charge = '(world) => world.call("charge", { key })';
  const keyFrom = (seed) => ({
    "key.ts": `import { createHash, randomUUID } from "node:crypto";
      export const key = createHash("sha256").update(${seed}).digest("hex");`,
  });
  const imported = 'import { key } from "./key.ts";';

  test.each([
    ["randomUUID()", "violated"],
    ["String(process.pid)", "violated"],
    ['"order-7"', "holds"],
  ])("a hash of %s: %s", async (seed, verdict) =>
    expect(await outcome(imported, `${CALM}, crash: 1`, charge, keyFrom(seed))).toBe(verdict),
  );

  test("its counterexample replays in another process", async () => {
    const base = project(imported, `${CALM}, crash: 1`, charge, keyFrom("randomUUID()"));
    expect((await cli(base, "check")).stdout).toMatch(/no-duplicate-effects +violated/);
    const { stdout, code } = await cli(base, "replay", `counterexamples/a/${ONCE}.json`);
    expect([code, stdout]).toEqual([1, expect.stringContaining("commits")]);
  });
});

describe("a variable of the suite's file", () => {
  const top = "let runs = 0;";

  test("is not proved away in a long run, of which the warm-up tries only a few departures", async () => {
    const body = `async (world) => {
      const first = runs++ === 0;
      for (let count = 0; count < 15_000; count++) await null;
      for (const name of "abcde") await world.choose(name, ["left", "right"]);
      await world.call("charge").catch(() => first && world.call("charge"));
    }`;
    expect(await outcome(top, "cancel: false, timeouts: 1", body)).toMatch(/^passed: .*world\.import/);
  });

  test.each([
    [
      "after a timeout",
      "cancel: false, timeouts: 1",
      'await world.call("charge").catch(() => first && world.call("charge"))',
    ],
    [
      "after a success",
      "cancel: false, timeouts: 1",
      'await world.call("charge"); if (first) await world.call("charge")',
    ],
    [
      "after a cancel",
      "timeouts: false",
      'await world.call("charge"); await world.pause("tidy"); if (first && world.signal.aborted) await world.call("charge")',
    ],
  ])("hides no fault %s", async (_, options, work) =>
    expect(await outcome(top, options, `async (world) => { const first = runs++ === 0; ${work} }`)).toBe("violated"),
  );

  test("withholds the proof if it matters only after two faults", async () => {
    const body = `async (world) => {
      const first = runs++ === 0;
      const again = () => world.call("charge").catch(() => first && world.call("charge"));
      await world.call("search", { effect: false }).then(() => world.call("mail"), again);
    }`;
    expect(await outcome(top, "cancel: false, timeouts: 2", body)).toMatch(
      /^passed: A run went another way.*world\.import/,
    );
  });

  test("that makes a lazy connection is explored", async () => {
    const body = `async (world) => {
      if (world.signal.aborted) return;
      if (runs++ === 0) await world.pause("connect");
      await world.call("charge");
    }`;
    const { system } = await suiteOf(top, "microtasks: 0, timeouts: false", body);
    expect((await proof(system, "no-dispatch-after-cancel")).verdict).toBe("violated");
  });

  test("is still shared with a route once it is fresh", async () => {
    const route = "route: () => ({ call: names.at(-1) })";
    const body = `async (world) => {
      if (runs++ > 0) return;
      for (const name of ["a", "b"]) await (names.push(name), fetch("https://shop.example/", { method: "POST" }));
    }`;
    expect(await outcome(`${top} const names = [];`, `${CALM}, ${route}`, body)).toBe("holds");
  });

  test("is still shared with a predicate if no run depends on it", async () => {
    const body = 'async (world) => { log.length = 0; await world.call("charge").catch(() => log.push("failed")); }';
    const { system, properties } = await suiteOf(
      "const log = [];",
      "cancel: false",
      body,
      {},
      'always("quiet", ({ ledger }) => !ledger.ended || log.length === 0)',
    );
    expect((await finding(system, properties[1], { search: "random" })).verdict).toBe("violated");
  });
});

describe("what a top level reads and starts", () => {
  const twiceIf = '(world) => world.call("charge").then(() => twice && world.call("charge"))';

  test("it gets the env option, and still has the shell's variables", async () => {
    vi.stubEnv("SHOP_SHELL", "on");
    const top = 'const twice = process.env.SHOP_GIVEN === "on" && process.env.SHOP_SHELL === "on";';
    expect(await outcome(top, `${CALM}, env: { SHOP_GIVEN: "on" }`, twiceIf)).toBe("violated");
  });

  test("an expiry comes", async () => {
    const body = `async (world) => {
      await world.call("charge");
      await new Promise((resolve) => setTimeout(resolve, 2000));
      if (Date.now() > end) await world.call("charge");
    }`;
    expect(await outcome("const end = Date.now() + 1000;", CALM, body)).toBe("violated");
  });

  test("a server for world.io is started once", async () => {
    const top = `import { createServer } from "node:http";
      const server = createServer((_, response) => response.end("ok")).listen(0, "127.0.0.1").unref();`;
    const body = `async (world) => {
      const ask = async () => (await fetch("http://127.0.0.1:" + server.address().port)).text();
      if ((await world.io("ask", ask)) === "ok") await world.call("charge");
    }`;
    expect(await outcome(top, CALM, body)).toBe("holds");
  });
});

describe("packages", () => {
  const app = '(world) => world.import("./app.ts").then(({ run }) => run(world))';

  test("a counter of prom-client does not end the check, for a second suite either", async () => {
    const counting = (retry) => ({
      "app.ts": `import { Counter } from "prom-client"; const charges = new Counter({ name: "charges", help: "Charges" });
        export const run = (world) => (charges.inc(), world.call("charge").catch(() => ${retry} && world.call("charge")));`,
    });
    const verdicts = [];
    for (const retry of [false, true])
      verdicts.push(await outcome("", "cancel: false, timeouts: 1", app, counting(retry)));
    expect(verdicts).toEqual(["holds", "violated"]);
  });

  test("nor does one in a plain import", async () => {
    const top = 'import { Counter } from "prom-client"; const runs = new Counter({ name: "runs", help: "Runs" });';
    expect(await outcome(top, CALM, '(world) => (runs.inc(), world.call("charge"))')).toBe("holds");
  });

  test("an ES module's state hides no fault", async () => {
    const files = {
      "node_modules/gate/package.json": '{ "type": "module", "exports": "./index.js" }',
      "node_modules/gate/index.js": 'export*from"./gate.js";',
      "node_modules/gate/gate.js": "let n=0;const a=()=>n++===0;export{a as isNew}",
      "app.ts":
        'import { isNew } from "gate"; export const run = async (world) => { await world.call("charge"); if (isNew()) await world.call("charge"); };',
    };
    expect(await outcome("", CALM, app, files)).toBe("violated");
  });

  test("the queue of write-file-atomic does not survive a crash", async () => {
    const files = {
      "app.ts": 'import write from "write-file-atomic"; export const run = () => write("state.json", "{}");',
    };
    const { system } = await suiteOf("", `${CALM}, crash: 1`, app, files);
    expect((await proof(system, "settles")).verdict).toBe("holds");
  });
});

test("a suite that cannot be loaded afresh has its variables watched", async () => {
  const files = { "app.ts": "let uses = 0; export const isNew = () => uses++ === 0;" };
  const body =
    'async (world) => { const again = isNew(); await world.call("charge").catch(() => again && world.call("charge")); }';
  const { system } = await suiteOf('import { isNew } from "./app.ts"; await null;', "cancel: false", body, files);
  expect(await proof(system, ONCE)).toMatchObject({ verdict: "passed", caveats: ["lasting-variable"] });
});

test.each([
  ["a global", "globalThis.bootId ??= crypto.randomUUID(); const id = globalThis.bootId;"],
  ["a variable", "process.env.BOOT_ID ??= crypto.randomUUID(); const id = process.env.BOOT_ID;"],
])("a key from start-up that %s keeps through a crash is a guess", async (_, top) => {
  onTestFinished(() => [Reflect.deleteProperty(globalThis, "bootId"), delete process.env.BOOT_ID]);
  const { system } = await suiteOf(top, `${CALM}, crash: 1`, '(world) => world.call("charge", { key: id })');
  expect(await proof(system, ONCE)).toMatchObject({ verdict: "passed", caveats: ["load-time-key"] });
});

test.each([
  ["as it loads", "const id = crypto.randomUUID(); exports.key = () => id;", "violated"],
  ["when it is first asked", "let id; exports.key = () => (id ??= crypto.randomUUID());", "violated"],
  ["from its argument", "exports.key = (order) => 'order-' + order;", "holds"],
])("a key that a package makes %s, through a crash", async (_, code, verdict) => {
  const body = '(world) => world.call("charge", { key: key(7) })';
  const files = { "node_modules/keys/index.js": code };
  expect(await outcome('import { key } from "keys";', `${CALM}, crash: 1`, body, files)).toBe(verdict);
});
