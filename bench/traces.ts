// `stopcheck trace` beside reading the same file and calling JSON.parse on each line.
//
// The trace has runs of ten events (two calls, one retry), with ISO times and IDs that never repeat. Every run is
// open from the top of the file to its bottom, the worst case for memory. One run in a hundred has a late commit.
// Each side is a Node process of its own, start-up included. The baseline cuts chunks at line breaks, which is
// faster than node:readline. The figures are the median of three turns for a million events, and one turn for ten
// million. Needs dist/. Usage: jiti bench/traces.ts [MILLIONS…]

import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../dist/cli/bin.js", import.meta.url));
const EVENTS_PER_RUN = 10;
const BATCH = 10_000;

const BASELINE = `
  let rest = "";
  for await (const chunk of (await import("node:fs")).createReadStream(process.argv[1], "utf8")) {
    const lines = (rest + chunk).split("\\n");
    rest = lines.pop();
    for (const line of lines) JSON.parse(line);
  }`;

const METER = `data:text/javascript,
  import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

interface Cost {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly megabytes: number;
}

function lineOf(run: number, step: number): string {
  const [first, second] = [`call_${run}_a`, `call_${run}_b`];
  const commit = { type: "commit", call: second };
  const cancel = { type: "cancel" };
  const events = [
    { type: "dispatch", call: first },
    { type: "dispatch", call: first },
    { type: "commit", call: first },
    { type: "status", call: first, status: "completed" },
    { type: "dispatch", call: second },
    ...(run % 100 === 0 ? [cancel, commit] : [commit, cancel]),
    { type: "status", call: second, status: "reconciled-committed" },
    { type: "end" },
    { type: "complete" },
  ];
  const time = new Date(Date.UTC(2026, 0, 5) + step * 60_000 + (run % 60_000)).toISOString();
  return `${JSON.stringify({ run: `run-${run}`, time, ...events[step] })}\n`;
}

function writeTrace(file: string, runs: number): void {
  for (let step = 0; step < EVENTS_PER_RUN; step++) {
    for (let from = 0; from < runs; from += BATCH) {
      const length = Math.min(BATCH, runs - from);
      // A stride that shares no factor with the count visits every run, in an order that is new at each step.
      const stride = [1, 7919, 104_729][step % 3] ?? 1;
      appendFileSync(file, Array.from({ length }, (_, i) => lineOf(((from + i) * stride) % runs, step)).join(""));
    }
  }
}

function cost(args: readonly string[], verify: (status: number | null, stdout: string) => boolean): Cost {
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, ["--import", METER, ...args], {
    stdio: ["ignore", "pipe", "inherit", "pipe"],
    encoding: "utf8",
  });
  const seconds = (performance.now() - start) / 1000;
  if (!verify(status, output[1] ?? "")) throw new Error(`Wrong result (exit ${status}): ${output[1]}`);
  const usage: NodeJS.ResourceUsage = JSON.parse(output[3] ?? "");
  return { seconds, cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6, megabytes: usage.maxRSS / 1024 };
}

function median(costs: readonly Cost[]): Cost {
  const of = (field: keyof Cost): number =>
    costs.map((one) => one[field]).sort((a, b) => a - b)[costs.length >> 1] ?? 0;
  return { seconds: of("seconds"), cpuSeconds: of("cpuSeconds"), megabytes: of("megabytes") };
}

function compare(file: string, millions: number): { baseline: Cost; trace: Cost } {
  const runs = (millions * 1e6) / EVENTS_PER_RUN;
  writeTrace(file, runs);
  const turns = Array.from({ length: millions > 1 ? 1 : 3 }, () => ({
    baseline: cost(["--input-type=module", "--eval", BASELINE, file], (status) => status === 0),
    trace: cost(
      [BIN, "trace", file, "--json"],
      (status, json) => status === 1 && json.includes(`"violatedRuns": ${runs / 100},`),
    ),
  }));
  rmSync(file);
  return { baseline: median(turns.map((turn) => turn.baseline)), trace: median(turns.map((turn) => turn.trace)) };
}

const shown = ({ seconds, cpuSeconds, megabytes }: Cost): string =>
  `${seconds.toFixed(2)} s, ${cpuSeconds.toFixed(2)} s of CPU, ${megabytes.toFixed(0)} MB`;

const ratio = (a: Cost, b: Cost): string =>
  `${(a.seconds / b.seconds).toFixed(2)} times (CPU: ${(a.cpuSeconds / b.cpuSeconds).toFixed(2)})`;

const given = process.argv
  .slice(2)
  .map(Number)
  .filter((millions) => millions > 0);
const folder = mkdtempSync(join(tmpdir(), "stopcheck-bench-"));
try {
  let smallest: Cost | undefined;
  for (const millions of given.length > 0 ? given : [1, 10]) {
    const { baseline, trace } = compare(join(folder, "trace.jsonl"), millions);
    console.log(`Traces, ${millions} million events`);
    console.log(`  reading and JSON.parse  ${shown(baseline)}`);
    console.log(`  stopcheck trace         ${shown(trace)}`);
    console.log(`  against the baseline    ${ratio(trace, baseline)}`);
    if (smallest) console.log(`  against the first size  ${ratio(trace, smallest)}`);
    smallest ??= trace;
  }
} finally {
  rmSync(folder, { recursive: true });
}
