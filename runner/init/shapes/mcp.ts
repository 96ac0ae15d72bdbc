// An MCP server. The suite is its client: it calls a tool, and the stop is the protocol's notice of cancellation.

import { ACTS } from "../../trial/observation.ts";
import { type Draft, follower, type Shape, stopLines, type Tried, type Writer } from "../draft.ts";
import { codeOf, type Edit, entriesOf, type Fields, fromJson, quoted, type Value } from "../values.ts";
import { loginEdits } from "./login.ts";
import { matchesIn } from "./source.ts";

export interface Server {
  readonly label: string;
  /** They start the server as `main`, or make the object that has `connect` or takes the requests. */
  setUp(write: Writer, draft: Draft): readonly string[];
  /** The expression of that method. */
  readonly connect?: string;
  /** For a server on HTTP: the expression that posts `body` with `headers`. */
  request?(write: Writer): string;
  readonly port?: number | undefined;
}

const HEADERS: Fields = { "content-type": '"application/json"', accept: '"application/json, text/event-stream"' };
const MESSAGE = '{ jsonrpc: "2.0", ...message }';
const CANCEL = 'post({ method: "notifications/cancelled", params: { requestId: 1 } })';

export function maySpeakMcp(tried: Tried): boolean {
  const signs = /@modelcontextprotocol\/(?:sdk\/)?server|fastmcp|mcp-handler|["']tools\/call["']/g;
  return matchesIn(tried, signs).length > 0;
}

/** The statements that declare `post`, which sends a message. A probe prints the answers. */
function transport({ connect, request }: Server, write: Writer, draft: Draft, isProbe: boolean): string[] {
  if (connect) {
    const send = isProbe ? "async send(message) { console.log(JSON.stringify(message)); }" : "async send() {}";
    return [
      `const transport: any = { async start() {}, ${send}, async close() {} };`,
      `const post = (message: object) => transport.onmessage(${MESSAGE});`,
    ];
  }
  if (!request) return [`const post = (message: object) => main.stdin.write(JSON.stringify(${MESSAGE}) + "\\n");`];
  return [
    `const headers: Record<string, string> = ${codeOf({ ...HEADERS, ...(draft.values.headers as Fields) })};`,
    "const exchange = async (body: string) => {",
    `  const response = ${write.shown("response", `await ${request(write)}`)};`,
    '  const session = response.headers.get("mcp-session-id");',
    '  if (session) headers["mcp-session-id"] = session;',
    `  ${isProbe ? "console.log(await response.text())" : "await response.text()"};`,
    "};",
    `const post = (message: object) => exchange(JSON.stringify(${MESSAGE})).catch(() => {});`,
  ];
}

function connection(server: Server, write: Writer, draft: Draft, isProbe = false): string[] {
  return [
    ...server.setUp(write, draft),
    ...transport(server, write, draft, isProbe),
    "await world.setup(async () => {",
    ...(server.connect ? [`  await ${server.connect}(transport);`] : []),
    '  const clientInfo = { name: "stopcheck", version: "1" };',
    '  post({ id: 0, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });',
    "  await world.idle();",
    `  ${server.request ? "await " : ""}post({ method: "notifications/initialized" });`,
    "});",
  ];
}

const callOf = (name: string, input = "{}"): Value => ({ name: quoted(name), arguments: fromJson(input) });

/** Makes one of the draft's `tools`, which are calls by their labels. */
function toolCall(server: Server, name: string, inputs: readonly string[]): Shape {
  return {
    label: `the MCP tool ${name}`,
    weight: ACTS.test(name) ? 4 : 1.5,
    role: "tools",
    isOneShot: true,
    statements(write, draft) {
      const label =
        entriesOf(draft.values.tools).length === 1 ? quoted(name) : 'world.choose("call", Object.keys(calls))';
      const sessions = "// A server that keeps no sessions cannot tell which call this notice is about, and goes on.";
      return {
        setUp: [
          ...connection(server, write, draft),
          "// Only these calls are tried. Add any input that your tools treat differently.",
          `const calls: Record<string, object> = ${write.value("tools")};`,
        ],
        send: [
          ...(server.request ? [sessions] : []),
          ...stopLines(CANCEL, server.port !== undefined),
          `post({ id: 1, method: "tools/call", params: calls[${label}] });`,
          "await world.idle();",
        ],
      };
    },
    edits: () => inputs.map((input): Edit => [[["tools", name], callOf(name, input)]]),
    isStopped: true,
  };
}

/** Asks the server for its tools, each of which is a candidate. */
export function mcpOver(server: Server): Shape {
  return {
    label: `the MCP tools of ${server.label}`,
    weight: 8,
    role: "probe",
    statements: (write, draft) => ({
      setUp: connection(server, write, draft, true),
      send: ['post({ id: 1, method: "tools/list" });', "await world.idle();"],
    }),
    edits: loginEdits,
    followers: ({ draft, seen }) =>
      Object.entries(seen.inputs).map(([name, inputs]) =>
        follower(draft, toolCall(server, name, inputs), { tools: { [name]: callOf(name, inputs[0]) } }),
      ),
  };
}
