// Whole commands on real agents, with default flags, beside SPIN's search of TwoPhase 8.
//
// The README's agent is read from the README, and gets the suite that `init` writes. Its repair gives the request the
// signal and a key, and reads the body. It runs on `openai` 7, since release 6 has faults of its own. The applications are the
// sound ones of examples/frameworks/apps, whose suites set no bounds, and a coding agent with a command and two writes. The commands take turns, and each figure is the median of ROUNDS.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { path } from "./built.ts";
import { fromOutside, spin } from "./spin.ts";

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const BIN = path("../dist/cli/bin.js");
const REPAIRS = [
  ["body: call.arguments }", 'body: call.arguments, signal, headers: { "Idempotency-Key": call.call_id } }'],
  ["await post().catch(post);", "await (await post().catch(post)).text();"],
] as const;

const root = mkdtempSync(join(tmpdir(), "stopcheck-agents-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));
mkdirSync(join(root, "node_modules"));
for (const [name, folder] of [
  ["stopcheck", ".."],
  ["xstate", "../node_modules/xstate"],
  ["openai", "../node_modules/openai-7.79.0"],
] as const)
  symlinkSync(realpathSync(path(folder)), join(root, "node_modules", name), "junction");

function project(name: string, agent: string, options = ""): string {
  const cwd = join(root, name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "support.ts"), agent);
  execFileSync(process.execPath, [BIN, "init", "support.ts"], { cwd });
  const suite = join(cwd, "support.check.ts");
  writeFileSync(suite, readFileSync(suite, "utf8").replace('model: "any",', `model: "any",${options}`));
  return cwd;
}

/** The seconds until the first violation is printed and until the end, and the verdicts. */
async function check(cwd: string, ...args: string[]): Promise<{ first: number; seconds: number; verdicts: string }> {
  const out = mkdtempSync(join(root, "saved-"));
  const start = performance.now();
  const child = spawn(process.execPath, [BIN, "check", ...args, "--out", out], {
    cwd,
    stdio: ["ignore", "pipe", "inherit"],
  });
  let [text, first] = ["", Number.NaN];
  child.stdout.on("data", (chunk) => {
    text += chunk;
    if (Number.isNaN(first) && text.includes("✗")) first = (performance.now() - start) / 1000;
  });
  await once(child, "close");
  const verdicts = [/^\d+ suites?: [^.]*/m, /with (up to \d+ faults?|any number of faults)/].map(
    (part) => part.exec(text)?.[0],
  );
  return { first, seconds: (performance.now() - start) / 1000, verdicts: verdicts.filter(Boolean).join(", ") };
}

const [, agent = ""] = /^\/\/ support\.ts\n(.*?)^```/ms.exec(readFileSync(path("../README.md"), "utf8")) ?? [];
const faulty = project("faulty", agent);
const repair = REPAIRS.reduce((text, [before, after]) => text.replace(before, after), agent);
const repaired = project("repaired", repair, ' provider: "idempotent",');
const apps = ["ai", "anthropic", "gemini", "langgraph", "openai"].map((name) => {
  const args = [`${name}/app.check.ts`, "--suite", `${name}-sound`];
  return { name: `${name}-sound`, target: 10, run: () => check(path("../examples/frameworks/apps"), ...args) };
});
const works = [
  { name: "the README's agent", target: 4, run: () => check(faulty) },
  { name: "repaired", target: 4, run: () => check(repaired) },
  { name: "a coding agent", target: 10, run: () => check(path("."), "coding-agent.check.ts") },
  ...apps,
];

const pan = fromOutside(spin(8));
const yardsticks: number[] = [];
const results = works.map((): Awaited<ReturnType<typeof check>>[] => []);
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, { run }] of works.entries()) {
    if (index % 3 === 0) yardsticks.push(pan().seconds);
    results[index]?.push(await run());
  }
}

const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
const yardstick = median(yardsticks);
const timeText = (seconds: number, target: number): string =>
  `${seconds.toFixed(1)} s, ${(seconds / yardstick).toFixed(2)} SPIN (target: at most ${target})`;
console.log(`SPIN, 8: ${yardstick.toFixed(1)} s`);
console.log(`the README's agent, first violation: ${timeText(median(results[0]?.map(({ first }) => first) ?? []), 1)}`);
for (const [index, { name, target }] of works.entries()) {
  const own = results[index] ?? [];
  const verdicts = [...new Set(own.map((each) => each.verdicts))].join(" or ");
  console.log(`${name}: ${timeText(median(own.map(({ seconds }) => seconds)), target)}; ${verdicts}`);
}
