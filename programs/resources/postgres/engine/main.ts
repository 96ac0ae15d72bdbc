// The entry of the engine's thread. The thread that checks a program stands still until each request is answered.
import { type MessagePort, workerData } from "node:worker_threads";
import type { Server } from "./backend.ts";
import type { Reply } from "./operations.ts";
import { ANSWERED, DEATH, DIED, type Requests, SetupError } from "./operations.ts";

const { port, cells, wanted } = workerData as { port: MessagePort; cells: Int32Array; wanted: string };

const NONE = `The program uses Postgres, and none is installed. Install a Postgres server (apt install postgresql, or brew install postgresql), or else PGlite, which has one session (npm install --save-dev @electric-sql/pglite).`;

async function startServer(): Promise<Server> {
  const { findServer, hasServer, startCluster } = await import("./cluster.ts");
  const bin = wanted === "pglite" ? undefined : wanted || findServer();
  if (bin && !hasServer(bin))
    throw new Error(`STOPCHECK_POSTGRES must be "pglite" or a folder with postgres and initdb, not "${bin}".`);
  if (bin) return startCluster(bin, () => Atomics.store(cells, DIED, 1));
  const server = await (await import("./pglite.ts")).startPglite();
  if (server === undefined) throw new Error(NONE);
  return server;
}

function answer(reply: Reply): void {
  port.postMessage(reply);
  Atomics.store(cells, ANSWERED, 1);
  Atomics.notify(cells, ANSWERED);
}

const fail = (error: Error): void =>
  answer(
    Atomics.load(cells, DIED)
      ? { error: DEATH }
      : { error: String(error.message), isUsable: error instanceof SetupError },
  );

let engine: Promise<Requests> | undefined;

process.on("uncaughtException", fail);
port.on("message", ([name, args]: [keyof Requests, unknown[]]) => {
  engine ??= Promise.all([import("./engine.ts"), startServer()]).then(([{ Engine }, server]) => new Engine(server));
  engine.then((ready) => Reflect.apply(ready[name], ready, args)).then((value) => answer({ value }), fail);
});
