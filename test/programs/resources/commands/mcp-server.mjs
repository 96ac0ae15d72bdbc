import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "shop", version: "1" });
server.registerTool("refund", {}, async ({ signal }) => {
  const init = { method: "POST", signal: process.argv[2] === "careful" ? signal : undefined };
  await fetch("https://shop.example/refunds", init);
  await fetch("https://shop.example/emails", init);
  return { content: [] };
});
await server.connect(new StdioServerTransport());
