// Generated uses of spawn, exec and execa run both on real `sh` processes and in the world.
import { exec, spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import fc from "fast-check";
import treeKill from "tree-kill";
import { afterAll, expect, test } from "vitest";
import { program } from "../../../../programs/program.ts";
import { caseCount } from "../../../cases.ts";
import { proof } from "../../support.ts";

const folder = mkdtempSync(join(tmpdir(), "stopcheck-commands-"));
afterAll(() => rmSync(folder, { recursive: true }));

const uses = fc.record({
  api: fc.constantFrom("spawn", "exec", "execa"),
  shell: fc.boolean(),
  piped: fc.boolean(),
  stop: fc.constantFrom("never", "kill", "group", "tree", "abort"),
  signal: fc.constantFrom("SIGTERM", "SIGKILL"),
  when: fc.constantFrom("at once", "on output", 10, 100),
  ignores: fc.boolean(),
  code: fc.constantFrom(0, 0, 1),
});

/**
 * `sleep` gets no pipe, so that the script is the one process that does the work. It waits for the step that starts it to end,
 * as a simulated command does.
 */
const scriptFor = ({ ignores, code }, effect) =>
  `#!/bin/sh\n${ignores ? "trap '' TERM" : ""}\nuntil [ -e ${effect}-go ]; do sleep 0.01 >&- 2>&-; done\necho out\nsleep 0.06 >&- 2>&-\n: > ${effect}\nsleep 0.04 >&- 2>&-\nexit ${code}\n`;

/** Calls `settle` where a user's code would go on. */
function use({ api, shell, piped, stop, signal, when }, file, note, settle) {
  const controller = new AbortController();
  const detached = stop === "group";
  const options = { shell, detached, stdio: piped ? "pipe" : "ignore", killSignal: signal };
  const done = (text) => {
    note(text);
    settle();
  };
  let child: ReturnType<typeof spawn>;
  if (api === "spawn") {
    child = spawn(file, { ...options, signal: controller.signal });
    child.on("exit", settle).on("error", ({ name }) => note(name));
  } else if (api === "exec") {
    child = exec(file, { signal: controller.signal, killSignal: signal }, (error, out) =>
      done(`callback ${error?.code} ${error?.signal} ${out.trim()}`),
    );
  } else {
    child = execa(file, { ...options, cancelSignal: controller.signal, reject: false, forceKillAfterDelay: false });
    child.then(({ exitCode, signal, isCanceled }) => done(`result ${exitCode} ${signal} ${isCanceled}`));
  }
  child.on("spawn", () => note("spawn"));
  for (const event of ["exit", "close"]) child.on(event, (code, signal) => note(`${event} ${code} ${signal}`));
  child.stdout?.once("data", () => note("data"));
  const halt = () => {
    note("stop");
    try {
      if (stop === "kill") child.kill(signal);
      else if (stop === "abort") controller.abort();
      else if (stop === "tree") treeKill(child.pid, signal);
      else if (stop === "group") process.kill(-child.pid, signal);
    } catch ({ code }) {
      note(code);
    }
  };
  if (when === "at once") halt();
  else if (when === "on output") child.stdout?.once("data", halt);
  else {
    const timer = setTimeout(halt, when);
    child.on("exit", () => clearTimeout(timer));
  }
}

const outcome = (events, effects, late) => `${events.join(", ")}; ${late ? "a survivor's" : effects} effect`;

async function onRealProcesses(how, index) {
  const [file, effect] = [join(folder, `work-${index}`), join(folder, `effect-${index}`)];
  writeFileSync(file, scriptFor(how, effect), { mode: 0o755 });
  const events = [];
  setTimeout(() => writeFileSync(`${effect}-go`, ""), 1);
  const hadEffect = await new Promise((resolve) =>
    use(how, file, events.push.bind(events), () => resolve(existsSync(effect))),
  );
  await sleep(500);
  return outcome(events, Number(existsSync(effect)), !hadEffect && existsSync(effect));
}

async function isExplored(how, real) {
  const options = { cancel: false, faults: 3, commands: () => ({ stdout: "out\n", code: how.code }) };
  const system = program(options, (world) => new Promise((resolve) => use(how, "./work", world.mark, resolve)));
  const predicate = ({ ledger: { ended, calls }, marks, processes }) =>
    ended && !processes[0].alive && outcome(marks, calls[0].effects, calls[0].effectsAfterEnd) === real;
  return (await proof(system, { name: "real", kind: "sometimes", predicate })).path !== undefined;
}

test.skipIf(process.platform === "win32")("every real order of events, and every survivor, is explored", async () => {
  const samples = fc.sample(uses, { seed: 25, numRuns: caseCount(20) });
  const real = [];
  for (let first = 0; first < samples.length; first += 10)
    real.push(
      ...(await Promise.all(samples.slice(first, first + 10).map((how, n) => onRealProcesses(how, first + n)))),
    );
  const missed = [];
  for (const [index, how] of samples.entries())
    if (!(await isExplored(how, real[index]))) missed.push(`${JSON.stringify(how)}: ${real[index]}`);
  expect(missed).toEqual([]);
  expect(real.some((each) => each.includes("survivor"))).toBe(true);
});
