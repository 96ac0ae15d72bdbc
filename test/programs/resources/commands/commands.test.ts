import { exec, execFile, execFileSync, execSync, fork, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import crossSpawn from "cross-spawn";
import { execa, execaSync } from "execa";
import treeKill from "tree-kill";
import { describe, expect, test } from "vitest";
import { program } from "../../../../programs/program.ts";
import { always } from "../../../../properties/define.ts";
import { endings, labels, plainRun, replayed } from "../../support.ts";
import { project, result, results, verdict } from "./support.ts";

const run = promisify(exec);
const at = project({});

/** Starts a child, has `stop` called at the cancel, and waits for `event`. */
const supervised =
  (start, stop, event = "exit") =>
  async ({ signal }) => {
    signal.throwIfAborted();
    const child = start();
    const halt = () => stop(child);
    signal.addEventListener("abort", halt);
    await once(child, event);
    signal.removeEventListener("abort", halt);
  };

test("no form of a command runs, and each is a dispatch with an effect", async () => {
  const file = at("touched");
  const { ledger, processes } = await plainRun(
    program({}, async () => {
      await once(spawn("touch", [file]), "close");
      await run(`touch ${file}`);
      await promisify(execFile)("touch", [file]);
      await once(crossSpawn("touch", [file]), "close");
      await execa("touch", [file]);
      for (const sync of [spawnSync, execFileSync, execaSync]) sync("touch", [file]);
      execSync(`touch ${file}`);
      await once(fork("./work.js", ["it's"], { execArgv: [] }), "exit");
    }),
  );
  expect(existsSync(file)).toBe(false);
  expect(ledger.calls).toMatchObject([
    { id: `touch ${file}`, dispatches: 9, effects: 9, status: undefined },
    { id: `node ./work.js 'it'\\''s'`, effects: 1 },
  ]);
  expect(processes).toHaveLength(10);
});

describe("a stop", () => {
  const direct = () => spawn("deploy");
  const shell = (options) => () => spawn("make && make deploy", { shell: true, ...options });
  const kill = (signal) => (child) => child.kill(signal);
  const group = (child) => process.kill(-child.pid, "SIGKILL");
  const tree = (child) => treeKill(child.pid, "SIGKILL");

  test.each([
    ["SIGKILL", direct, kill("SIGKILL"), "exit", "holds", "holds", "holds"],
    ["SIGTERM", direct, kill("SIGTERM"), "exit", "violated", "holds", "holds"],
    ["nothing", direct, () => {}, "exit", "violated", "holds", "violated"],
    ["a shell alone, until its exit", shell(), kill("SIGKILL"), "exit", "violated", "violated", "holds"],
    ["a shell alone, until its pipes close", shell(), kill("SIGKILL"), "close", "violated", "holds", "violated"],
    [
      "a shell that became the command",
      () => spawn("sh", ["-c", "exec deploy"]),
      kill("SIGKILL"),
      "exit",
      "holds",
      "holds",
      "holds",
    ],
    ["a group", shell({ detached: true }), group, "exit", "holds", "holds", "holds"],
    ["a tree", shell(), tree, "exit", "violated", "holds", "holds"],
  ])("by %s", async (_, start, stop, event, ...expected) => {
    const names = ["no-effect-after-cancel", "no-orphans", "stops-promptly", "no-dispatch-after-cancel"];
    const found = await results(names, supervised(start, stop, event));
    // The commands that tree-kill runs are no dispatches.
    expect(found.map(({ verdict }) => verdict)).toEqual([...expected, "holds"]);
  });

  test("of a group fails if the child does not lead one", async () => {
    await expect(result("no-orphans", supervised(shell(), group))).rejects.toThrow("kill ESRCH");
  });

  test("of one command does not excuse the wait for another", async () => {
    const body = (world) => Promise.all([supervised(direct, kill())(world), once(spawn("build"), "exit")]);
    expect(await verdict("stops-promptly", body)).toBe("violated");
  });

  test("by execa leaves no orphan, but the signal of exec does", async () => {
    const guarded = (start) => (world) => world.signal.aborted || start(world.signal);
    expect(
      await verdict(
        "no-orphans",
        guarded((cancelSignal) => execa("deploy", { cancelSignal })),
      ),
    ).toBe("holds");
    expect(
      await verdict(
        "no-orphans",
        guarded((signal) => run("deploy", { signal })),
      ),
    ).toBe("violated");
  });
});

test("a signal can be ignored, unless decline is 0", async () => {
  const body = async (world) => {
    const child = spawn("deploy", { stdio: "ignore" });
    child.kill();
    const timer = setTimeout(() => world.mark("still there"), 100);
    world.mark(String((await once(child, "exit"))[1]));
    clearTimeout(timer);
  };
  const system = program({ cancel: false, timeouts: 0 }, body);
  const taken = async (options) => {
    const session = program({ cancel: false, ...options }, body).open();
    const offered = [];
    await session.run((point) => {
      offered.push(...point.steps.map(({ name }) => name.action));
      return point.steps[0];
    });
    session.close();
    return offered;
  };
  expect(await endings(system)).toEqual(["SIGTERM", "null"]);
  expect(await taken({})).toContain("ignore");
  expect(await taken({ decline: 0 })).not.toContain("ignore");
});

test.each([
  ["exec", () => run("deploy")],
  ["execSync", async () => execSync("deploy", { stdio: "ignore" })],
])("a retry of a failed %s repeats its effect", async (_, deploy) => {
  const body = () => deploy().catch(deploy);
  const found = await result("no-duplicate-effects", body);
  expect(found.verdict).toBe("violated");
  expect(await replayed(program({}, body), "no-duplicate-effects", found.path)).toMatchObject({ outcome: "violates" });
  expect(await verdict("no-duplicate-effects", body, { error: 0 })).toBe("holds");
  expect(await verdict("no-duplicate-effects", body, { faults: 0 })).toBe("holds");
});

test.each([
  ["a new random ID", () => `deploy > /tmp/${crypto.randomUUID()}`],
  ["its number", (attempt) => `deploy --attempt=${attempt}`],
])("a retry whose line has %s withholds the proof, until the suite names it", async (_, line) => {
  const body = () => run(line(1)).catch(() => run(line(2)));
  expect(await verdict("no-duplicate-effects", body)).toBe("passed");
  expect(await verdict("no-duplicate-effects", body, { commands: () => ({ call: "deploy" }) })).toBe("violated");
  expect(await verdict("no-duplicate-effects", () => run(line(1)).then(() => run(line(2))))).toBe("holds");
});

test.each([
  ["a command", `if (spawnSync("curl").status !== LAST) break;`, "28", "1"],
  [
    "a request",
    `if (!LAST.test(await (await fetch("https://shop.example/pay", { method: "POST" })).text())) break;`,
    "/try again/",
    "/error/",
  ],
])(
  "a loop that retries %s on an answer that is never made up withholds the proof",
  async (_, round, never, sometimes) => {
    const check = (last) => {
      const file = at(`loop-${crypto.randomUUID()}.mjs`);
      const loop = `for (let i = 0; i < 2; i++) { ${round.replace("LAST", last)} }`;
      writeFileSync(file, `import { spawnSync } from "node:child_process"; export async function pay() { ${loop} }`);
      return result("no-duplicate-effects", async (world) => (await world.import(file)).pay());
    };
    expect(await check(never)).toMatchObject({
      verdict: "passed",
      reason: expect.stringMatching(/No run went twice round the loop/),
    });
    expect((await check(sometimes)).verdict).toBe("violated");
  },
);

test.each([
  [["env", "A=1", "bash", "-lc", "a && b"]],
  [["bash", "deploy.sh"]],
  [["npm", "run", "deploy"], { launcher: true }],
])("the work of %j outlives it", async ([file, ...args], said) => {
  const body = supervised(
    () => spawn(file, args),
    (child) => child.kill("SIGKILL"),
  );
  expect(await verdict("no-orphans", body, { commands: () => said })).toBe("violated");
});

test("work in the background outlives its shell, which is waited for only if the work holds its pipes", async () => {
  expect(await verdict("no-orphans", () => run("deploy >/dev/null 2>&1 &"))).toBe("violated");
  expect(await verdict("no-orphans", () => execSync("deploy >/dev/null 2>&1 &"))).toBe("violated");
  expect(await verdict("no-orphans", () => run("deploy &"))).toBe("holds");
});

test("the work of a synchronous command outlives its shell's timeout", async () => {
  expect(await verdict("no-orphans", () => spawnSync("sh", ["-c", "deploy"], { timeout: 5 }))).toBe("violated");
  expect(await verdict("no-orphans", () => spawnSync("deploy", { timeout: 5 }))).toBe("holds");
});

test("a command that outlives the run is a leak, and one that outlives a crash still takes effect", async () => {
  const found = await result("no-leaks", () => void spawn("server", { stdio: "ignore" }).unref());
  expect(labels(found)).toEqual(["agent start"]);
  const once = always("once", ({ ledger }) => !ledger.calls.some(({ effects }) => effects > 1));
  expect(await verdict(once, () => run("deploy"), { crash: 1, error: 0 })).toBe("violated");
});

test("the commands option gives the output, the code and whether there is an effect", async () => {
  const asked = [];
  const commands = (command) => {
    asked.push(command);
    return command.line.startsWith("git ") && { effect: false, stdout: "main\n", stderr: "hint", code: 3 };
  };
  const { marks, ledger } = await plainRun(
    program({ commands }, async (world) => {
      const { code, stdout, stderr } = await promisify(execFile)("bash", ["-lc", "git branch"]).catch((error) => error);
      world.mark(`${code} ${stdout}${stderr} ${spawnSync("git", ["log"]).status}`);
    }),
  );
  expect(marks).toEqual(["3 main\nhint 3"]);
  expect(ledger.calls.map(({ id, effects }) => [id, effects])).toEqual([
    ["git branch", 0],
    ["git log", 0],
  ]);
  expect(asked[0]).toEqual({ line: "git branch", argv: ["bash", "-lc", "git branch"] });
});

test("made-up output that may hide code withholds the proof", async () => {
  const app = project({
    "app.mjs": `import { execSync } from "node:child_process";
      export function ship() { if (String(execSync("git status")).includes("modified")) execSync("git commit"); }`,
  });
  const body = async (world) => (await world.import(app("app.mjs"))).ship();
  expect(await result("no-orphans", body)).toMatchObject({
    verdict: "passed",
    reason: expect.stringMatching(/app.mjs:2/),
  });
  expect(await verdict("no-orphans", body, { commands: () => ({ stdout: "modified" }) })).toBe("holds");
});

test("input that reaches a running command withholds the proof", async () => {
  const body = (when) => async () => {
    const shell = spawn("bash");
    when(shell, () => shell.stdin.write("deploy\n"));
    await once(shell, "exit");
  };
  expect(
    await verdict(
      "no-orphans",
      body((shell, write) => shell.stdout.once("data", write)),
    ),
  ).toBe("passed");
  expect(
    await verdict(
      "no-orphans",
      body((_, write) => write()),
    ),
  ).toBe("holds");
});

test.each([
  [() => "main", /commands option, asked about "ls", returned .main./],
  [async () => ({}), /commands option.*returned a promise/],
  [() => ({ stdot: "" }), /commands option "stdot".*Did you mean "stdout"/],
  [() => ({ code: 256 }), /commands option.*256 for code/],
  [() => ({ start: "./a.ts", code: 1 }), /commands option.*start beside other fields/],
  [() => ({ start: "./missing.ts" }), /Cannot find the module ".\/missing.ts"/],
  [() => null.line, /commands option.*threw/],
])(
  "a result of commands that makes no sense is an error, even if the program catches it: %#",
  async (commands, message) => {
    const body = async () => await (async () => run("ls"))().catch(() => {});
    await expect(result("settles", body, { commands })).rejects.toThrow(message);
  },
);
