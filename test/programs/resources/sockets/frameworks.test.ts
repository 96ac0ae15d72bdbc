// Each server runs both on loopback and in a run, and must see the same events.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import express from "express";
import Fastify from "fastify";
import { Hono } from "hono";
import { stream } from "hono/streaming";
import { describe, expect, test } from "vitest";
import { program } from "../../../../programs/program.ts";
import { plainRun } from "../../support.ts";

function handle(request, response, note) {
  for (const event of ["aborted", "close", "error"]) request.on(event, () => note(`request ${event}`));
  for (const event of ["finish", "close"]) response.on(event, () => note(`response ${event}`));
  request.socket.on("close", () => note("socket close"));
  request.resume();
  response.write("begun");
}

const listening = async (server) => {
  await once(server, "listening");
  return server;
};

const servers = {
  "node:http": (note) => listening(createServer((...both) => handle(...both, note)).listen(0, "127.0.0.1")),
  Express: (note) =>
    listening(
      express()
        .post("/", express.text(), (request, response) => {
          note(request.body);
          handle(request, response, note);
        })
        .listen(0, "127.0.0.1"),
    ),
  async Fastify(note) {
    const app = Fastify().post("/", ({ raw, body }, reply) => {
      note(body);
      handle(raw, reply.hijack().raw, note);
    });
    await app.listen({ port: 0 });
    return app.server;
  },
  Hono(note) {
    const app = new Hono().post("/", async (context) => {
      note(await context.req.text());
      context.req.raw.signal.addEventListener("abort", () => note("signal"));
      return stream(context, async (body) => {
        await body.write("begun");
        await new Promise((resolve) => body.onAbort(resolve));
        note("stream aborted");
      });
    });
    return listening(serve({ fetch: app.fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false }));
  },
};

const clients = {
  async fetch(url, note) {
    const controller = new AbortController();
    const { body, status } = await fetch(url, { method: "POST", body: "hello", signal: controller.signal });
    note(`${status} ${Buffer.from((await body.getReader().read()).value)}`);
    controller.abort();
  },
  async "node:http"(url, note) {
    const sent = request(url, { method: "POST", headers: { "content-type": "text/plain" } }).end("hello");
    const [response] = await once(sent, "response");
    note(`${response.statusCode} ${await once(response, "data")}`);
    response.on("error", () => {}).destroy();
  },
};

describe.each(Object.entries(servers))("%s", (_, start) => {
  test.each(Object.entries(clients))("sees a disconnect of %s as on a real socket", async (_, disconnect) => {
    const scenario = async (note) => {
      const server = await start(note);
      await disconnect(`http://127.0.0.1:${server.address().port}/`, note);
      await sleep(300);
      server.close();
    };
    const real = [];
    await scenario((event) => real.push(event));
    expect(real).toContain("200 begun");
    expect(real.length).toBeGreaterThan(3);
    expect((await plainRun(program({}, (world) => scenario(world.mark)))).marks).toEqual(real);
  });
});
