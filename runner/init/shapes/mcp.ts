// An MCP server. The suite is its client: it calls a tool, and the stop is the protocol's notice of cancellation.

import { ACTS } from "../../trial/observation.ts";
import { type Draft, follower, type Shape, type Writer } from "../draft.ts";
import { type Edit, entriesOf, fromJson, quoted } from "../values.ts";

export interface Server {
  readonly label: string;
  /** They start the server as `main`, or make the object that has `connect`. */
  setUp(write: Writer, draft: Draft): readonly string[];
  /** The expression of that method. */
  readonly connect?: string;
}

const CANCEL = 'post({ method: "notifications/cancelled", params: { requestId: 1 } })';

function connection({ setUp, connect }: Server, write: Writer, draft: Draft, isProbe = false): string[] {
  const send = isProbe ? "async send(message) { console.log(JSON.stringify(message)); }" : "async send() {}";
  const message = '{ jsonrpc: "2.0", ...message }';
  return [
    ...setUp(write, draft),
    ...(connect ? [`const transport: any = { async start() {}, ${send}, async close() {} };`] : []),
    `const post = (message: object) => ${connect ? `transport.onmessage(${message})` : `main.stdin.write(JSON.stringify(${message}) + "\\n")`};`,
    "await world.setup(async () => {",
    ...(connect ? [`  await ${connect}(transport);`] : []),
    '  const clientInfo = { name: "stopcheck", version: "1" };',
    '  post({ id: 0, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });',
    "  await world.idle();",
    '  post({ method: "notifications/initialized" });',
    "});",
  ];
}

/** Calls one of the draft's `tools`, which has an input by the name of each. */
function toolCall(server: Server, name: string, inputs: readonly string[]): Shape {
  return {
    label: `the MCP tool ${name}`,
    weight: ACTS.test(name) ? 4 : 1.5,
    role: "tools",
    isOneShot: true,
    statements(write, draft) {
      const isOnly = entriesOf(draft.values.tools).length === 1;
      return {
        setUp: [
          ...connection(server, write, draft),
          "// Only these inputs are tried. Add any that your tools treat differently, with world.choose.",
          `const inputs: Record<string, object> = ${write.value("tools")};`,
        ],
        send: [
          `const name = ${isOnly ? quoted(name) : 'world.choose("tool", Object.keys(inputs))'};`,
          'post({ id: 1, method: "tools/call", params: { name, arguments: inputs[name] } });',
          `world.stopWith(() => ${CANCEL});`,
          "await world.idle();",
        ],
      };
    },
    edits: () => inputs.map((input): Edit => [[["tools", name], fromJson(input)]]),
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
    followers: ({ draft, seen }) =>
      Object.entries(seen.inputs).map(([name, inputs]) =>
        follower(draft, toolCall(server, name, inputs), { tools: { [name]: fromJson(inputs[0] ?? "{}") } }),
      ),
  };
}
