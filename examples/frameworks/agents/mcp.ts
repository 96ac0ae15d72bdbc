import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { trackCall, transportPair } from "stopcheck/mcp";
import type { Agent } from "./agent.ts";

/** MCP has no model: the client calls one tool. */
export const callTool: Agent = async (world, task) => {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  server.registerTool("charge", {}, async ({ signal }) => ({
    content: [{ type: "text", text: await trackCall(world, "charge", { ...task.tools, signal }) }],
  }));
  const client = new Client({ name: "clerk", version: "1.0.0" });
  const ends = transportPair(world, { ordered: true });
  await server.connect(ends.server);
  await client.connect(ends.client);
  await client.callTool({ name: "charge" }, undefined, { signal: world.signal }).catch((error) => {
    // The client's own 60-second timeout is a step too.
    if (/timed out/.test(error.message)) return;
    if (world.signal.aborted) world.mark("rejected on abort");
    throw error;
  });
};
