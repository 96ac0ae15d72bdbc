// What a run of examples/service costs, how soon its faults are found, and whether memory stays flat. It needs a Postgres server.
//
// The plain side is the sound service on loopback, with a real cluster and a payment service that answers at once. It serves one
// refund after another. A run is the same request in its natural order, with the service's start and the reset of its database.
// Each side has a process of its own, and each figure is wall time, since the database is another process.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { built, path, timed } from "./built.ts";
import { fromOutside, spin } from "./spin.ts";

const RUNS = 500;
const MANY = Number(process.env.RUNS ?? 10_000);
const EXAMPLE = path("../examples/service/");

async function milliseconds(runs: number, run: () => unknown): Promise<number> {
  const [seconds] = await timed(async () => {
    for (let count = 0; count < runs; count++) await run();
  });
  return (1000 * seconds) / runs;
}

async function plain(): Promise<number[]> {
  type Cluster = typeof import("../programs/resources/postgres/engine/cluster.ts");
  const { findServer, startCluster } = await built<Cluster>("programs/resources/postgres/engine/cluster");
  const cluster = await startCluster(findServer() ?? "", () => {});
  await cluster.recreate();
  await (await cluster.connect()).query(readFileSync(join(EXAMPLE, "schema.sql"), "utf8"));
  process.env.SUPPORT_DB = `postgres://stopcheck_owner@/stopcheck?host=${dirname(cluster.clockFile ?? "")}`;
  process.env.SUPPORT_PORT = "0";
  const real = fetch;
  globalThis.fetch = async () => Response.json({});
  const { port } = (await import("../examples/service/sound.ts")).server.address() as AddressInfo;
  let order = 0;
  const request = async (): Promise<string> =>
    (await real(`http://localhost:${port}/orders/${++order}/refund`, { method: "POST" })).text();
  await milliseconds(RUNS, request);
  return [await milliseconds(RUNS, request)];
}

/** The cost of a run, and the heap in megabytes after a tenth of the runs and after all. */
async function inWorld(): Promise<number[]> {
  const { program } = await built<typeof import("../index.ts")>("index");
  const options = { postgres: { setup: join(EXAMPLE, "schema.sql") }, records: { tables: ["refunds"] } };
  const session = program(options, async (world) => {
    await world.setup(() => Promise.all([world.start(join(EXAMPLE, "sound.ts")), world.idle()]));
    await (await fetch("http://localhost:3000/orders/7/refund", { method: "POST" })).text();
  }).open();
  const run = (): unknown => session.run(({ steps: [first] }) => (first?.fair ? first : undefined));
  const heap = (): number => {
    gc?.();
    return process.memoryUsage().heapUsed / 2 ** 20;
  };
  await milliseconds(MANY / 10, run);
  const early = heap();
  return [await milliseconds(0.9 * MANY, run), early, heap()];
}

const side = { plain, inWorld }[process.argv[2] ?? ""];
if (side) {
  console.log(JSON.stringify(await side()));
  process.exit();
}

const command = ["--expose-gc", path("../node_modules/jiti/lib/jiti-cli.mjs"), path("service.ts")];
const measure = (name: string): number[] => JSON.parse(String(execFileSync(process.execPath, [...command, name])));
const [[request = 0], [run = 0, early = 0, late = 0]] = [measure("plain"), measure("inWorld")];
console.log(
  `a plain request ${request.toFixed(2)} ms, a run ${run.toFixed(2)} ms; ratio ${(run / request).toFixed(1)} (target: at most 2)`,
);
console.log(`heap: ${early.toFixed(0)} MB after ${MANY / 10} runs, ${late.toFixed(0)} MB after ${MANY}`);

const yardstick = fromOutside(spin(8))().seconds;
const out = mkdtempSync(join(tmpdir(), "stopcheck-service-"));
for (const suite of ["faulty-cancel", "faulty-webhook", "faulty-crash"]) {
  const args = [path("../dist/cli/bin.js"), "check", join(EXAMPLE, "service.check.ts"), "--suite", suite, "--out", out];
  const [seconds] = await timed(() => execFileSync(process.execPath, args));
  console.log(`${suite}: ${seconds.toFixed(1)} s, ${(seconds / yardstick).toFixed(1)} SPIN (target: at most 10)`);
}
rmSync(out, { recursive: true });
