// Every HTTP client reaches the world, and nothing else reaches a network.
import "../../native-fetch.ts";
import { execSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import http, { ClientRequest, createServer } from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Worker } from "node:worker_threads";
import axios from "axios";
import { request as undiciRequest } from "undici";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { program } from "../../../../programs/program.ts";
import { folder } from "../../../runner/support.ts";
import { nativeFetch } from "../../native-fetch.ts";
import { endings, finding, plainRun, proof, replayed } from "../../support.ts";

const ONCE = "no-duplicate-effects";
const calm = { cancel: false };
const keptFetch = fetch;
const KeptWorker = Worker;
const keptExecSync = execSync;
const keptRequest = http.request;

let connections = 0;
const half = (response) => response.writeHead(200).write("{");
const behaviours = {
  whole: (response) => response.end("{}"),
  gateway: (response) => response.writeHead(503).end("{}"),
  reset: (response) => response.socket.resetAndDestroy(),
  close: (response) => response.socket.destroy(),
  broken: (response) => half(response) && setTimeout(() => response.socket.destroy(), 10),
  silent: () => {},
};
const server = createServer((request, response) =>
  request.resume().on("end", () => behaviours[request.url.slice(1)](response)),
);
server.on("connection", () => {
  connections++;
});
beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => server.close().closeAllConnections());
const port = () => server.address().port;
const local = (path = "whole") => `http://127.0.0.1:${port()}/${path}`;

/** Nothing listens there, so a request that was really sent would fail. */
const SIMULATED = "http://127.0.0.1:2/whole";

const viaNode = (make) => (url, headers, signal) =>
  new Promise((resolve, reject) => {
    const request = make(url, { method: "POST", headers, signal }).on("error", reject);
    request.on("response", (response) => text(response).then(() => resolve(response.statusCode), reject));
    request.write("order");
    request.end("-7");
  });
const viaFetch = (send) => async (url, headers, signal) => {
  const response = await send()(url, { method: "POST", body: "order-7", headers, signal });
  return response.text().then(() => response.status);
};
const pool = new http.Agent({ keepAlive: true, maxSockets: 1 });
const clients = {
  "the global fetch": viaFetch(() => fetch),
  "a kept fetch": viaFetch(() => keptFetch),
  "a fetch from before stopcheck": viaFetch(() => nativeFetch),
  "node:http": viaNode((url, options) => keptRequest(url, options)),
  "node:http with an agent": viaNode((url, options) => new ClientRequest(url, { ...options, agent: pool })),
  "node:http with no agent": viaNode((url, options) => http.request(url, { ...options, createConnection: connect })),
  axios: async (url, headers, signal) => (await axios.post(url, "order-7", { headers, signal, proxy: false })).status,
  undici: async (url, headers, signal) => {
    const { statusCode, body } = await undiciRequest(url, { method: "POST", body: "order-7", headers, signal });
    return body.text().then(() => statusCode);
  },
};

describe.each(Object.entries(clients))("%s", (_, send) => {
  test("is an error that names the port if a server outside the run listens there", async () => {
    const before = connections;
    const system = program(calm, () => send(local(), {}).catch(() => {}));
    await expect(proof(system, ONCE)).rejects.toThrow(`to port ${port()}, where a server listens outside the run`);
    expect(connections).toBe(before);
  });

  test("reaches the world, with its key", async () => {
    const retrying = (headers) =>
      program({ ...calm, timeouts: 1, faults: 1, provider: "idempotent" }, () =>
        send(SIMULATED, headers).catch(() => send(SIMULATED, headers)),
      );
    const { verdict, path } = await proof(retrying({}), ONCE);
    expect(verdict).toBe("violated");
    expect(path.steps.at(-1).call).toMatch(`POST ${SIMULATED} #`);
    expect((await replayed(retrying({}), ONCE, path)).outcome).toBe("violates");
    expect((await proof(retrying({ "Idempotency-Key": "k" }), ONCE)).verdict).toBe("holds");
  });

  test("may end the run with its error for a broken connection", async () => {
    expect(
      (
        await proof(
          program(calm, () => send(SIMULATED, {})),
          ONCE,
        )
      ).verdict,
    ).toBe("holds");
  });

  test("has every outcome that it has against a real server", async () => {
    const outcome = (url, signal) =>
      send(url, {}, signal).then(String, (error) => [error.name, error.code ?? error.cause?.code].join());
    const real = [];
    for (const name of Object.keys(behaviours)) {
      const controller = new AbortController();
      if (name === "silent") setTimeout(() => controller.abort(), 10);
      real.push(await outcome(local(name), controller.signal));
    }
    const system = program({ error: 1, microtasks: 0 }, async (world) =>
      world.mark(await outcome(SIMULATED, world.signal)),
    );
    expect(await endings(system)).toEqual(expect.arrayContaining(real));
  });
});

test("node:https reaches the world, route sees its request, and its timeout is a timer", async () => {
  const seen = new Set();
  const route = ({ url, headers, body }) => void seen.add(`${url} ${headers.get("x-order")} ${body}`);
  const system = program({ ...calm, timeouts: false, error: 0, decline: 0, route }, async (world) => {
    const options = { method: "POST", headers: { "x-order": "7" }, timeout: 5000, agent: new https.Agent() };
    const request = https.request("https://pay.example/charges?v=1", options);
    request.on("error", () => {});
    request.on("timeout", () => request.destroy(new Error(`gave up at ${performance.now()}`))).end("é");
    world.mark(await once(request, "response").then(([{ statusCode }]) => String(statusCode), String));
  });
  expect(await endings(system)).toEqual(["200", "Error: gave up at 5000"]);
  expect([...seen]).toEqual(["https://pay.example/charges?v=1 7 é"]);
});

test("a program that has crashed hears no more of its request", async () => {
  const system = program({ ...calm, timeouts: false, error: 0, decline: 0, crash: 1 }, (world) =>
    clients["node:http"](SIMULATED, {}).then(String, String).then(world.mark),
  );
  expect(await endings(system)).toEqual(["200"]);
});

test("that error comes for each name of this machine, and for the path of a socket", async () => {
  const socketPath = join(folder(), "server.sock");
  const other = createServer().listen(socketPath).unref();
  onTestFinished(() => other.close());
  const sending = (send) => proof(program(calm, send), ONCE);
  for (const host of ["localhost", "[::1]", "0.0.0.0"])
    await expect(sending(() => fetch(`http://${host}:${port()}`))).rejects.toThrow(`to port ${port()},`);
  await expect(sending(() => http.get({ socketPath }))).rejects.toThrow(`to the socket ${socketPath},`);
  expect((await sending(() => clients.axios(`http://shop.example:${port()}`, {}))).verdict).toBe("holds");
});

test("in world.io, requests are real", async () => {
  const system = program(calm, async (world) => {
    for (const name of ["the global fetch", "node:http"])
      world.mark(String(await world.io(name, () => clients[name](local("gateway"), {}))));
  });
  expect((await plainRun(system)).marks).toEqual(["503", "503"]);
});

test("a command is simulated even through a function that was kept before the check", async () => {
  const { processes } = await plainRun(program(calm, () => keptExecSync("exit 7")));
  expect(processes).toEqual([{ line: "exit 7", alive: false }]);
});

describe("what is not simulated", () => {
  test.each([
    ["a WebSocket", () => viaNode(http.request)(local(), { connection: "upgrade", upgrade: "websocket" })],
    ["HTTP/2", () => http2.connect(local())],
    ["UDP", () => createSocket("udp4").send("x", port(), "127.0.0.1")],
    ["DNS", () => lookup("db.example")],
    ["a signal to a process", () => process.kill(process.pid, "SIGWINCH")],
    ["a worker thread", () => new KeptWorker("", { eval: true })],
    ["a worker thread", () => new Worker("", { eval: true })],
  ])("%s is refused by name, even if the program catches that", async (what, use) => {
    const before = connections;
    const system = program(calm, async (world) => {
      await (async () => use())().catch(() => {});
      world.effect("charge");
    });
    const { verdict, reason } = await finding(system, ONCE, { runs: 3 });
    expect({ verdict, connections }).toEqual({ verdict: "inconclusive", connections: before });
    expect(reason).toMatch(new RegExp(`tried to use ${what}.* at .*requests.test.ts:\\d+.*modules option`));
  });
});
