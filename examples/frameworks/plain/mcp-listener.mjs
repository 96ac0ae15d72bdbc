// In version 1, each request leaves a listener on the caller's signal. In version 2 it does not.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { Client as Client2 } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";

const info = { name: "shop", version: "1.0.0" };

async function listenersLeft(client, callTool) {
  const server = new McpServer(info);
  server.registerTool("charge", {}, () => ({ content: [] }));
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  await client.connect(near);
  const { signal } = new AbortController();
  for (let count = 0; count < 3; count++) await callTool(client, { signal });
  return getEventListeners(signal, "abort").length;
}

const one = (client, options) => client.callTool({ name: "charge" }, undefined, options);
const two = (client, options) => client.callTool({ name: "charge" }, options);
assert.equal(await listenersLeft(new Client(info), one), 3);
assert.equal(await listenersLeft(new Client2(info), two), 0);
console.log("The client of version 1 left three listeners after three calls.");
