// MCP has no model: in each turn, the client calls one tool over a connection that all turns share.
import { Client as Client2, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { McpServer as McpServer2 } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { World } from "stopcheck";
import { transportPair } from "stopcheck/mcp";
import { type Agent, type Task, work } from "./agent.ts";

const shop = { name: "shop", version: "1.0.0" };
const clerk = { name: "clerk", version: "1.0.0" };

async function charge(
  world: World,
  task: Task,
  signal: AbortSignal,
): Promise<{ content: { type: "text"; text: string }[] }> {
  return { content: [{ type: "text", text: await work(world, task, "charge", signal) }] };
}

/** The client's own 60-second timeout is a step too, and a normal end. Both versions give an abort the same code. */
function rethrowUnlessTimeout(world: World, signal: AbortSignal, error: unknown): void {
  if (signal.aborted) world.mark("rejected on abort");
  const timedOut =
    (error instanceof McpError && error.code === ErrorCode.RequestTimeout) ||
    (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout);
  if (signal.aborted || !timedOut) throw error;
}

export const callTool: Agent = (world, task) => {
  const server = new McpServer(shop);
  server.registerTool("charge", {}, ({ signal }) => charge(world, task, signal));
  const client = new Client(clerk);
  const ends = transportPair(world, { ordered: true });
  const connected = server.connect(ends.server).then(() => client.connect(ends.client));
  return async ({ signal }) => {
    await connected;
    await client
      .callTool({ name: "charge" }, undefined, { signal })
      .catch((error) => rethrowUnlessTimeout(world, signal, error));
  };
};

/** Version 2 of the packages, speaking revision 2026-07-28 of the protocol. */
export const callTool2: Agent = (world, task) => {
  const ends = transportPair(world, { ordered: true });
  const makeServer = (): McpServer2 => {
    const server = new McpServer2(shop);
    server.registerTool("charge", {}, ({ mcpReq }) => charge(world, task, mcpReq.signal));
    return server;
  };
  serveStdio(makeServer, { transport: ends.server });
  const client = new Client2(clerk, { versionNegotiation: { mode: "auto" } });
  const connected = client.connect(ends.client);
  return async ({ signal }) => {
    await connected;
    await client.callTool({ name: "charge" }, { signal }).catch((error) => rethrowUnlessTimeout(world, signal, error));
  };
};
