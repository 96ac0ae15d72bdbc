// Every HTTP client reaches the world, and nothing else reaches a network.
import "./native-fetch.ts";
import { execSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import http, { ClientRequest, createServer } from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { Worker } from "node:worker_threads";
import axios from "axios";
import { request as undiciRequest } from "undici";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { program } from "../../programs/program.ts";
import { nativeFetch } from "./native-fetch.ts";
import { endings, finding, plainRun, proof, replayed } from "./support.ts";

const ONCE = "no-duplicate-effects";
const calm = { cancel: false };
const keptFetch = fetch;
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
  test("reaches the world and not the server, with its key", async () => {
    const before = connections;
    const retrying = (headers) =>
      program({ ...calm, timeouts: 1 }, () => send(local(), headers).catch(() => send(local(), headers)));
    const { verdict, path } = await proof(retrying({}), ONCE);
    expect(verdict).toBe("violated");
    expect(path.steps.at(-1).call).toBe(`POST ${local()} order-7`);
    expect((await replayed(retrying({}), ONCE, path)).outcome).toBe("violates");
    expect((await proof(retrying({ "Idempotency-Key": "k" }), ONCE)).verdict).toBe("holds");
    expect(connections).toBe(before);
  });

  test("may end the run with its error for a broken connection", async () => {
    expect(
      (
        await proof(
          program(calm, () => send(local(), {})),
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
      world.mark(await outcome(local(), world.signal)),
    );
    expect(await endings(system)).toEqual(expect.arrayContaining(real));
  });
});

test("node:https reaches the world, route sees its request, and its timeout is a timer", async () => {
  const seen = new Set();
  const route = ({ url, headers, body }) => void seen.add(`${url} ${headers.get("x-order")} ${body}`);
  const system = program({ ...calm, timeouts: false, route }, async (world) => {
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
  const system = program({ ...calm, timeouts: false, crash: 1 }, (world) =>
    clients["node:http"](local(), {}).then(String, String).then(world.mark),
  );
  expect(await endings(system)).toEqual(["200"]);
});

test("in world.io, requests are real", async () => {
  const system = program(calm, async (world) => {
    for (const name of ["the global fetch", "node:http"])
      world.mark(String(await world.io(name, () => clients[name](local("gateway"), {}))));
  });
  expect((await plainRun(system)).marks).toEqual(["503", "503"]);
});

describe("what is not simulated", () => {
  test.each([
    ["a WebSocket", () => viaNode(http.request)(local(), { connection: "upgrade", upgrade: "websocket" })],
    ["HTTP/2", () => http2.connect(local())],
    ["a network connection", () => once(connect(port(), "127.0.0.1"), "connect")],
    ["UDP", () => createSocket("udp4").send("x", port(), "127.0.0.1")],
    ["DNS", () => lookup("localhost")],
    ["a child process", () => spawn(process.execPath, ["--version"])],
    ["a child process", () => execSync("exit 0")],
    ["a worker thread", () => new Worker("", { eval: true })],
  ])("%s is refused by name, even if the program catches that", async (what, use) => {
    const before = connections;
    const system = program(calm, async (world) => {
      await (async () => use())().catch(() => {});
      world.effect("charge");
    });
    const { verdict, reason } = await finding(system, ONCE, { runs: 3 });
    expect({ verdict, connections }).toEqual({ verdict: "inconclusive", connections: before });
    expect(reason).toMatch(new RegExp(`tried to use ${what}.* at .*requests.test.ts:\\d+.*world.io`));
  });
});

describe("variables and secrets", () => {
  test("a run has its variables and placeholders for keys, and the host gets its own back", async () => {
    process.env.OPENAI_API_KEY = "the-real-key";
    const system = program({ env: { SHOP: "here" } }, (world) => {
      for (const name of ["SHOP", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"])
        world.mark(process.env[name]);
    });
    expect((await plainRun(system)).marks).toEqual(["here", ...Array(3).fill("stopcheck-placeholder")]);
    expect([process.env.SHOP, process.env.OPENAI_API_KEY]).toEqual([undefined, "the-real-key"]);
    expect(() => program({ env: { PORT: 80 } }, () => {})).toThrow("The variable PORT in env must be text");
  });

  const send = () => {
    const { BOT_TOKEN, HOST_SECRET } = process.env;
    const body = new URLSearchParams({ secret: HOST_SECRET, token: "header-s3cret" });
    const headers = { authorization: "Bearer header-s3cret" };
    return fetch(`https://bot.example/${BOT_TOKEN}/send?key=query-s3cret`, { method: "POST", headers, body });
  };
  const options = { ...calm, env: { BOT_TOKEN: "s3cret7" } };
  process.env.HOST_SECRET = "the host's s3cret";

  test("none is in a counterexample or its story", async () => {
    const system = program(options, () => send().catch(send));
    const result = await proof(system, ONCE);
    const text = JSON.stringify([result, await replayed(system, ONCE, result.path)]);
    expect(text).toContain("POST https://bot.example/$BOT_TOKEN/send?");
    expect(text).not.toContain("s3cret");
  });

  test("nor in the message of an error", async () => {
    const system = program(options, async () => {
      const { url } = await send();
      throw new Error(`${url} refused header-s3cret and ${process.env.HOST_SECRET}`);
    });
    const { message } = await proof(system, ONCE).catch((error) => error);
    expect(message).toContain("/$BOT_TOKEN/send?… refused [authorization] and $HOST_SECRET");
    expect(message).not.toContain("s3cret");
  });

  test.each([
    ["a URL with a query", "https://a.example/hooks/s3cret?wait=true", (value) => [value]],
    ["a base URL", "https://a.example/s3cret/v1", (value) => [new URL("send", value)]],
    ["a host", "S3CRET", (value) => [`https://${value}.example`]],
    ["a field of the body", "form", () => ["https://a.example", { body: "client_secret=s3cret" }]],
  ])("nor one in %s", async (_, VALUE, make) => {
    const system = program({ ...calm, env: { VALUE } }, (world) => {
      const [url, init] = make(process.env.VALUE);
      return world.fetch(url, { method: "POST", ...init });
    });
    expect((await plainRun(system)).ledger.calls.map(({ id }) => id.includes("s3cret"))).toEqual([false]);
  });

  test("a step that was saved with its query string still replays, and a report on that ID still counts", async () => {
    const call = "POST https://pay.example/charges?order=7";
    const system = program(calm, async (world) => {
      await world.fetch(call.slice(5), { method: "POST" }).catch(() => world.report(call, "failed"));
    });
    const steps = [
      { actor: "agent", action: "start" },
      { actor: "tool", action: "timeout", call },
      { actor: "provider", action: "receive", call, message: "request", key: "key-1" },
      { actor: "provider", action: "commit", call, key: "key-1" },
    ];
    expect((await replayed(system, "honest-status", { steps })).outcome).toBe("violates");
  });
});
