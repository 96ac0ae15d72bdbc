import { once } from "node:events";
import { createServer, get } from "node:http";
import net from "node:net";
import { json, text } from "node:stream/consumers";
import tls from "node:tls";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { describe, expect, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { program } from "../../../../programs/program.ts";
import { always } from "../../../../properties/define.ts";
import { endings, plainRun } from "../../support.ts";
import { project, result, verdict } from "../commands/support.ts";

const at = project({
  "server.mjs": `import { createServer } from "node:http";
    const [, , hears, name] = process.argv;
    const stop = new AbortController();
    const post = (path) => fetch("https://shop.example/" + path, { method: "POST", signal: stop.signal });
    let turn;
    process.on("SIGTERM", () => hears === "signal" && stop.abort());
    createServer(async (request, response) => {
      if (request.url === "/name") return response.end(name);
      if (request.url === "/cancel") {
        if (hears === "route") stop.abort();
        if (hears === "late") await turn;
        return response.end();
      }
      if (hears === "disconnect") response.on("close", () => stop.abort());
      turn = post("refunds").then(() => post("emails")).catch(() => {});
      await turn;
      response.end();
    }).listen(3000);`,
});

const SERVER = "http://localhost:3000";

const started = (world, ...args) =>
  world.setup(async () => {
    const server = world.start(at("server.mjs"), { args });
    await world.idle();
    return server;
  });

const stops = {
  disconnect() {},
  route: (world) => world.stopWith(() => fetch(`${SERVER}/cancel`, { method: "POST" })),
  signal: (world, server) => world.stopWith(() => server.kill("SIGTERM")),
};

const chat = (stop, hears) => async (world) => {
  stops[stop](world, await started(world, hears));
  await fetch(`${SERVER}/chat`, { method: "POST", signal: world.signal }).catch(() => {});
  await world.idle();
};

const fewFaults = { faults: 0 };

test.each(Object.keys(stops))("the stop can be a %s", async (stop) => {
  expect(await verdict("no-dispatch-after-cancel", chat(stop, stop), fewFaults)).toBe("holds");
  expect(await verdict("no-dispatch-after-cancel", chat(stop, "nothing"), fewFaults)).toBe("violated");
});

test("stops-promptly counts from the call of the stop, and not from its answer", async () => {
  expect(await verdict("stops-promptly", chat("route", "route"), fewFaults)).toBe("holds");
  expect(await verdict("stops-promptly", chat("route", "late"), fewFaults)).toBe("violated");
});

test("requests to the run's server stay out of the ledger", async () => {
  const { ledger } = await plainRun(program({}, chat("disconnect", "nothing")));
  expect(ledger.calls.map(({ id }) => id)).toEqual([
    "POST https://shop.example/refunds",
    "POST https://shop.example/emails",
  ]);
});

test("two starts of one module are replicas, and one that has exited refuses connections", async () => {
  const ask = () =>
    fetch(`${SERVER}/name`).then(
      (response) => response.text(),
      ({ cause }) => cause.code,
    );
  const system = program({ cancel: false }, async (world) => {
    const replicas = [await started(world, "", "one"), await started(world, "", "two")];
    world.mark(await ask());
    for (const replica of replicas) replica.kill("SIGKILL");
    world.mark(await ask());
  });
  expect(await endings(system)).toEqual(["one ECONNREFUSED", "two ECONNREFUSED"]);
});

test("a server is reached by its path, and a port is taken only once", async () => {
  const system = program({ cancel: false }, async (world) => {
    createServer((_, response) => response.end("by path")).listen("/run/agent.sock");
    world.mark(await text((await once(get({ socketPath: "/run/agent.sock" }), "response"))[0]));
    net.createServer().listen(9000);
    world.mark((await once(net.createServer().listen(9000), "error"))[0].code);
  });
  expect(await endings(system)).toEqual(["by path EADDRINUSE"]);
});

test("a request that comes before its server listens withholds the proof", async () => {
  const body = async () => {
    await fetch(SERVER, { method: "POST" }).catch(() => {});
    createServer().listen(3000);
  };
  expect(await result("settles", body)).toMatchObject({
    verdict: "passed",
    reason: expect.stringMatching(/before the run's server listened/),
  });
});

test.each([
  [true, "holds"],
  [false, "violated"],
])("a stop that is a message on a socket, which the server heeds (%s): %s", async (heeds, expected) => {
  const body = async (world) => {
    const stop = new AbortController();
    const work = async () => {
      for (const id of ["refund", "email"]) await world.call(id, { signal: stop.signal });
    };
    const hear = (text) => {
      if (text.includes("go")) work().catch(() => {});
      if (text.includes("stop") && heeds) stop.abort();
    };
    const socket = await world.setup(async () => {
      net.createServer((peer) => peer.on("data", hear)).listen(9000);
      return (await Promise.all([net.connect(9000), world.idle()]))[0];
    });
    world.stopWith(() => socket.write("stop"));
    socket.write("go");
    await world.idle();
  };
  expect(await verdict("no-dispatch-after-cancel", body)).toBe(expected);
});

test("with drop, a message can arrive while its answer is lost", async () => {
  const body = async (world) => {
    const serve = (socket) => socket.on("error", () => {}).on("data", () => socket.end("ok", () => world.mark("got")));
    net.createServer(serve).listen(9000);
    const send = () => text(tls.connect(9000).end("message"));
    await send().catch(send);
  };
  const atMostOnce = always("once", ({ marks }) => marks.length < 2);
  expect(await verdict(atMostOnce, body)).toBe("holds");
  expect(await verdict(atMostOnce, body, { drop: 1 })).toBe("violated");
});

describe.each([
  ["ws", WebSocket],
  ["the global WebSocket", globalThis.WebSocket],
])("%s", (_, Socket) => {
  test.skipIf(!Socket)("talks to a server of the run", async () => {
    const system = program({ cancel: false, timeouts: 0 }, async (world) => {
      new WebSocketServer({ port: 8080 }).on("connection", (peer) =>
        peer.on("message", (data) => peer.send(`re: ${data}`)),
      );
      const socket = new Socket("ws://localhost:8080");
      await once(socket, "open");
      socket.send("hi");
      const [message] = await once(socket, "message");
      world.mark(String(message.data ?? message));
      socket.close();
      await once(socket, "close");
    });
    expect(await endings(system)).toEqual(["re: hi"]);
  });
});

test.each([
  [true, "holds"],
  [false, "violated"],
])("an MCP server over Streamable HTTP that passes its signal (%s): %s", async (passes, expected) => {
  const body = async (world) => {
    const client = new Client({ name: "agent", version: "1" });
    await world.setup(async () => {
      const server = new McpServer({ name: "shop", version: "1" });
      server.registerTool("refund", {}, async ({ signal }) => {
        for (const path of ["refunds", "emails"])
          await fetch(`https://shop.example/${path}`, { method: "POST", signal: passes ? signal : undefined });
        return { content: [] };
      });
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "one" });
      await server.connect(transport);
      createServer(async (request, response) =>
        transport.handleRequest(request, response, request.method === "POST" ? await json(request) : undefined),
      ).listen(3000);
      await client.connect(new StreamableHTTPClientTransport(new URL(`${SERVER}/mcp`)));
      await world.idle();
    });
    await client.callTool({ name: "refund" }, undefined, { signal: world.signal });
  };
  // The notice can overtake the call, so only a tool that has begun is sure to hear of it.
  const stopsOnceBegun = always(
    "stops-once-begun",
    ({ ledger: { calls } }) => !(calls[0]?.dispatchesAfterCancel === 0 && calls[1]?.dispatchesAfterCancel > 0),
  );
  expect(await verdict(stopsOnceBegun, body, fewFaults)).toBe(expected);
});

test.each([
  ["Redis", 7000, "*1\r\n$4\r\nPING\r\n"],
  ["MySQL", 3306, undefined],
  ["a protocol of its own", 7000, "hello"],
])("%s is refused by name", async (name, port, first) => {
  const body = () => {
    const socket = net.connect(port, "db.example");
    if (first) socket.write(first);
    return once(socket, "error");
  };
  const { verdict, reason } = await result("settles", body);
  expect([verdict, reason]).toEqual(["inconclusive", expect.stringMatching(`tried to use ${name}.*modules option`)]);
  expect(reason).not.toContain("world.io");
});
