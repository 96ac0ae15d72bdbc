// Runs each benchmark in a process of its own. `npm run bench -- NAME...` picks some.
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { path } from "./built.ts";

const all = [
  "walks",
  "two-phase",
  "agent",
  "temporal",
  "proofs",
  "agents",
  "service",
  "programs",
  "wire",
  "execution",
  "traces",
  "detection",
  "reach",
];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;

const unknown = chosen.find((name) => !all.includes(name));
if (unknown !== undefined) {
  console.error(`Unknown benchmark "${unknown}". Known: ${all.join(", ")}.`);
  process.exit(2);
}
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of chosen) {
  console.log(`\n== ${name}`);
  const { status } = spawnSync(process.execPath, [path("../node_modules/jiti/lib/jiti-cli.mjs"), path(`${name}.ts`)], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
