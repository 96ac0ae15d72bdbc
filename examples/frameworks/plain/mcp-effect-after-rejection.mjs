// The client rejects at the stop. A server that honours the cancellation can still act before that reaches it.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Client as Client2 } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { McpServer as McpServer2 } from "@modelcontextprotocol/server";

const info = { name: "shop", version: "1.0.0" };

async function eventsOf(client, server, callTool) {
  const stop = new AbortController();
  const events = [];
  server.registerTool("charge", {}, async (context) => {
    const work = sleep(1, undefined, { signal: context.signal ?? context.mcpReq.signal });
    stop.abort();
    await work;
    events.push("charged");
    return { content: [] };
  });
  const [near, far] = InMemoryTransport.createLinkedPair();
  const send = near.send.bind(near);
  // The network takes 20 ms.
  near.send = (message) => sleep(20).then(() => send(message));
  await server.connect(far);
  await client.connect(near);
  await callTool(client, { signal: stop.signal }).catch(() => events.push("rejected"));
  await sleep(40);
  return events;
}

const one = (client, options) => client.callTool({ name: "charge" }, undefined, options);
const two = (client, options) => client.callTool({ name: "charge" }, options);
assert.deepEqual(await eventsOf(new Client(info), new McpServer(info), one), ["rejected", "charged"]);
assert.deepEqual(await eventsOf(new Client2(info), new McpServer2(info), two), ["rejected", "charged"]);
console.log("In versions 1 and 2, the server charged after the client had rejected.");
