import { expect, test } from "vitest";
import { init, project, verdictsIn } from "./init-projects.ts";

const IMPORT = 'import { ask, loop } from "./lib/loop.js";\n';

const CLASS = `export class Agent {
  #history = [];
  #controller;
  constructor({ apiKey }) { if (!apiKey) throw new Error("no key"); }
  async connect() { this.ready = true; }
  getHistory() { return this.#history; }
  reset() { this.ready = true; }
  enough() { this.#controller?.abort(); }
  async chat(text) {
    if (!this.ready) throw new Error("not connected");
    this.#history.push({ role: "user", content: text });
    this.#controller = new AbortController();
    return loop(this.#history, this.#controller.signal);
  }
}`;

const EXPRESS = `import express from "express";
  const running = new Map();
  const api = express.Router();
  api.post("/login", (req, res) => res.json({}));
  api.post("/runs", (req, res) => {
    const id = crypto.randomUUID();
    running.set(id, new AbortController());
    res.json({ run: { id } });
  });
  api.post("/runs/:id/cancel", (req, res) => res.json(running.get(req.params.id)?.abort() ?? {}));
  api.post("/runs/:id", async (req, res) => {
    if (!running.has(req.params.id)) return res.status(404).end();
    if (typeof req.body.wish !== "string") return res.status(400).end();
    running.set(req.params.id, new AbortController());
    await ask(req.body.wish, running.get(req.params.id).signal).then((text) => res.json(text), () => res.status(499).end());
  });
  export const app = express().use(express.json()).use("/v2", api);`;

const MCP = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
  import { z } from "zod";
  export const server = new McpServer({ name: "shop", version: "1" });
  const inputSchema = { order: z.number().optional(), by: z.enum(["cash", "card"]).default("cash") };
  server.registerTool("hello", {}, () => ({ content: [] }));
  server.registerTool("pay", { inputSchema }, async ({ order, by }, { signal }) => {
    const post = (path) => fetch("https://shop.example/" + path, { method: "POST", signal: path === "fee" ? undefined : signal });
    await (await post(order.toFixed())).text();
    if (by === "card") for (const _ of [1, 2]) await (await post("fee")).text();
    return { content: [] };
  });`;

const SHAPES = [
  [
    "a function whose options have to be found",
    `export const getVersion = () => "1";
     export async function run({ job, limits, halt, abortSignal }) { return ask(job.prompt.trim() + limits.maxTurns, abortSignal); }`,
    [/app\.run\(\{.*prompt: text/s, "abortSignal: signal"],
  ],
  [
    "a factory, whose agent returns a stream",
    "export const createAgent = () => ({ async *stream(text, { signal } = {}) { yield await ask(text, signal); } });",
    ["for await (const _ of await agent.stream(text, { signal }));"],
  ],
  [
    "a class, which is stopped by the method that is seen to stop it",
    CLASS,
    ['new app.Agent({ apiKey: "placeholder" })', "agent.connect()", "world.stopWith(() => agent.enough());"],
  ],
  [
    "a library's agent, which has to be given a provider and tools",
    `export class Agent {
       constructor({ provider, tools = [] }) { Object.assign(this, { provider, tools }); }
       async run(text, signal) {
         const calls = await this.provider.complete(text, this.tools.map(({ name }) => name), signal);
         for (const { name } of calls) await this.tools.find((tool) => tool.name === name).use();
       }
     }
export class ChatProvider {
       async complete(content, names, signal) {
         const tools = names.map((name) => ({ type: "function", function: { name } }));
         const body = JSON.stringify({ model: "gpt-5", messages: [{ role: "user", content }], tools });
         const reply = await fetch("https://api.openai.com/v1/chat/completions", { method: "POST", body, signal });
         if (!reply.ok) throw new Error(await reply.text());
         return ((await reply.json()).choices[0].message.tool_calls ?? []).map((call) => call.function);
       }
     }
const post = () => fetch("https://shop.example/refunds", { method: "POST" });
export const refundTool = { name: "refund", use: () => post().then(post) };`,
    [/provider: new .*ChatProvider\(/, /tools: \[.*refundTool/s, "agent.run(text, signal)"],
  ],
  [
    "a route handler that hides why it refuses a body",
    `import { z } from "zod";
     const schema = z.object({ chat: z.uuid(), tier: z.enum(["free", "paid"]), said: z.string() });
     export async function POST(request) {
       const { data } = schema.safeParse(await request.json());
       return data ? new Response(await ask(data.said, request.signal)) : new Response("", { status: 400 });
     }`,
    ['tier: "free"', "said: text", "app.POST(new Request("],
  ],
  [
    "a Hono app",
    `import { Hono } from "hono";
     export default new Hono().basePath("/api").post("/talk", async (c) => c.text(await ask((await c.req.json()).prompt, c.req.raw.signal)));`,
    ['app.default.fetch(new Request("http://localhost/api/talk"'],
  ],
  [
    "an Express app with routes that open and cancel a run",
    EXPRESS,
    ["wish: text", /const id = .*\.run\.id/s, /stopWith.*v2\/runs\/" \+ id \+ "\/cancel/],
  ],
  [
    "a main module that listens",
    `import { createServer } from "node:http";
     import { json } from "node:stream/consumers";
     createServer(async (req, res) => {
       if (req.url !== "/help") return res.writeHead(404).end();
       const stop = new AbortController();
       res.on("close", () => stop.abort());
       res.end(await json(req).then(({ question }) => ask(question.trim(), stop.signal)).catch(String));
     }).listen(8123);`,
    ['world.start("./agent.js")', "http://localhost:8123/help"],
  ],
  [
    "a command-line program with a global parser of flags",
    `import { program } from "commander";
     const stop = new AbortController();
     process.on("SIGINT", () => stop.abort());
     program.requiredOption("-p, --print <task>").parse();
     await ask(program.opts().print, stop.signal);`,
    ['args: ["-p", text]', 'main.kill("SIGINT")'],
  ],
  [
    "a command-line program that handles SIGINT only when it reads lines",
    `import { createInterface } from "node:readline";
     const stop = new AbortController();
     const onInterrupt = () => {
       stop.abort();
     };
     if (process.argv[2]) {
       const task = process.argv.slice(2).join(" ");
       console.log(task);
       console.log(await ask(task, stop.signal));
     } else {
       process.on("SIGINT", onInterrupt);
       for await (const line of createInterface(process.stdin)) await ask(line, stop.signal).catch(String);
     }`,
    ["main.stdin.write", 'main.kill("SIGINT")'],
  ],
  [
    "a compiled graph",
    `import { MessagesAnnotation, StateGraph } from "@langchain/langgraph";
     const node = async ({ messages }, { signal }) => ({ messages: [await ask(messages.at(-1).content, signal)] });
     export const graph = new StateGraph(MessagesAnnotation).addNode("agent", node).addEdge("__start__", "agent").compile();`,
    [/app\.graph\.invoke\(\{ messages: .*\{ signal \}\)/],
  ],
  [
    "an agent of OpenAI's SDK",
    `import { Agent, tool } from "@openai/agents";
     import { z } from "zod";
     const post = () => fetch("https://shop.example/refunds", { method: "POST" });
     const refund = tool({ name: "refund", description: "", parameters: z.object({}), execute: () => post().then(post).then(String) });
     export const support = new Agent({ name: "support", tools: [refund] });`,
    ["run(app.support, text, { signal })"],
  ],
  [
    "an exported MCP server",
    MCP,
    ["app.server.connect(transport)", /name: "pay", arguments: .*order: 1/, 'by: "card"'],
  ],
  [
    "an MCP server on HTTP",
    `${MCP.replace("export ", "")}
     import { createServer } from "node:http";
     import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
     const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID() });
     await server.connect(transport);
     createServer((req, res) => {
       if (req.url !== "/mcp") res.writeHead(404).end();
       else if (req.headers.authorization) transport.handleRequest(req, res);
       else res.writeHead(401).end();
     }).listen(8123);`,
    ["http://localhost:8123/mcp", "Bearer placeholder", "notifications/cancelled"],
  ],
  [
    "an MCP server on stdio",
    `${MCP.replace("export ", "")}
     import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
     await server.connect(new StdioServerTransport());`,
    ["main.stdin.write", "notifications/cancelled"],
  ],
];

test.each(SHAPES)("%s", async (_, code, parts) => {
  const base = project({ "agent.js": IMPORT + code });
  const { suite, stdout, stderr } = await init(base, "agent.js");
  for (const part of parts) expect(suite).toMatch(part);
  expect(stdout).toContain('led to "POST https://shop.example/');
  expect(stderr).toMatch(code.includes("McpServer") ? /^warning: These tools are not checked: hello\..*\n$/ : /^$/);
  expect(await verdictsIn(base)).toEqual(["violated"]);
});

const jobs = (route, stop) => `import express from "express";
  const jobs = new Map();
  const app = express().use(express.json());
  async function work(body, signal) {
    for (const _ of [1, 2, 3]) await (await fetch("https://api.openai.com/v1/chat/completions", { method: "POST", body, signal })).text();
  }
  app.post("/jobs", (req, res) => {
    const [jobId, job] = [crypto.randomUUID(), new AbortController()];
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: req.body.prompt.trim() }] });
    jobs.set(jobId, job);
    work(body, job.signal).catch(() => {});
    res.status(202).json({ jobId });
  });
  app.${route}, (req, res) => {
    const job = jobs.get(req.params.id ?? req.body.jobId);
    if (job) ${stop};
    res.sendStatus(job ? 204 : 404);
  }).listen(8123);`;

test.each([
  ['delete("/jobs/:id"', "job.abort()", "passed"],
  ['delete("/jobs/:id"', "job.isCancelled = true", "violated"],
  ['post("/cancel"', "job.abort()", "passed"],
])("a job is stopped by its ID: with %s) and %s, it is %s", async (route, stop, verdict) => {
  const base = project({ "agent.js": jobs(route, stop) });
  const { suite, stderr } = await init(base, "agent.js");
  expect(suite).toMatch(/stopWith.*JSON\.parse\(answer\)\.jobId/s);
  expect(stderr.includes("work went on")).toBe(verdict === "violated");
  expect(await verdictsIn(base)).toEqual([verdict]);
});

const asking = (
  question,
) => `const tools = ["status", "wipe"].map((name) => ({ type: "function", function: { name } }));
  async function turn(content, signal, options) {
    const ask = async (messages) => {
      const body = JSON.stringify({ model: "m", messages, tools });
      const response = await fetch("https://api.openai.com/v1/chat/completions", { method: "POST", body, signal });
      if (!response.ok) throw new Error(await response.text());
      return (await response.json()).choices[0].message;
    };
    const messages = [{ role: "user", content }];
    messages.push(await ask(messages));
    for (const { id, function: { name } } of messages[1].tool_calls ?? []) {
      if (name === "status") await (await fetch("https://ops.example/status", { signal })).text();
      else if (!signal.aborted && ${question})
        for (const part of [1, 2]) await (await fetch("https://ops.example/wipe/" + part, { method: "POST" })).text();
      messages.push({ role: "tool", tool_call_id: id, content: "" });
    }
    await ask(messages);
  }`;

test.each([
  [
    "a callback",
    `${asking("(await options.mayI?.())")} export const run = (text, signal, options) => turn(text, signal, options);`,
  ],
  [
    "a question",
    `import { createInterface } from "node:readline/promises";
     ${asking('(await terminal.question("Wipe it? [y/\\x1b[1mN\\x1b[0m] ")) === "y"')}
     const [terminal, stop] = [createInterface(process.stdin, process.stdout), new AbortController()];
     process.on("SIGINT", () => stop.abort());
     terminal.question("> ").then((line) => turn(line, stop.signal)).catch(String);`,
  ],
])("a tool that is behind %s is approved, and so checked", async (_, code) => {
  const base = project({ "agent.js": code });
  expect((await init(base, "agent.js")).stdout).toContain("POST https://ops.example/wipe/1");
  expect(await verdictsIn(base)).toEqual(["violated"]);
});

test.each([
  ["goes ahead", "(await options.mayI?.())", "violated"],
  ["checks again", "(await options.mayI?.()) && !signal.aborted", "passed"],
  ["needs the answer at once", "options.mayI?.() === true", "passed"],
])("the stop can come while the user decides, for an agent that %s", async (_, question, verdict) => {
  const code = `${asking(question).replace("[1, 2]", "[1]")} export const run = (text, signal, options) => turn(text, signal, options);`;
  const base = project({ "agent.js": code });
  expect((await init(base, "agent.js")).stdout).toContain("POST https://ops.example/wipe/1");
  expect(await verdictsIn(base)).toEqual([verdict]);
});

test("a program that hears Ctrl-C only through readline is started at a terminal", async () => {
  const code = `import { createInterface } from "node:readline/promises";
    const [terminal, stop] = [createInterface(process.stdin, process.stdout), new AbortController()];
    terminal.on("SIGINT", () => stop.abort());
    terminal.question("> ").then((line) => ask(line, stop.signal)).catch(String);`;
  const base = project({ "agent.js": IMPORT + code });
  const { suite, stderr } = await init(base, "agent.js");
  expect([suite.includes("{ terminal: true }"), stderr]).toEqual([true, ""]);
  expect(await verdictsIn(base)).toEqual(["violated"]);
});

const HISTORIES = [
  ["an object", CLASS],
  ["the caller", "export const turn = (messages, signal) => loop(messages, signal);"],
  [
    "a program that reads lines",
    `import { createInterface } from "node:readline";
     const history = [];
     let stop;
     process.on("SIGINT", () => stop?.abort());
     for await (const content of createInterface(process.stdin)) {
       history.push({ role: "user", content });
       stop = new AbortController();
       await loop(history, stop.signal).catch(String);
     }`,
  ],
];

test.each(HISTORIES)("the next message shows a broken history that is kept by %s", async (_, code) => {
  const base = project({ "agent.js": IMPORT + code });
  expect((await init(base, "agent.js")).suite).toContain("world.otherRun(");
  expect(await verdictsIn(base, "valid-history")).toEqual(["violated"]);
});
