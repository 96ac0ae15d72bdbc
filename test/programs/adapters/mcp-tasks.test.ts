import { Client } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTaskStore as OldTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { McpServer as OldServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import {
  CallToolResultSchema,
  CreateTaskResultSchema,
  TaskStatusNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { McpServer } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { describe, expect, test } from "vitest";
import { trackTools, transportPair } from "../../../programs/adapters/mcp.ts";
import { program } from "../../../programs/program.ts";
import { proof } from "../support.ts";

const info = { name: "shop", version: "1" };
const paid = { content: [{ type: "text", text: "paid" }] };

// Each makes a server whose `charge` is a task that finishes in a later step, and returns a way to connect to it.

function oldPackage(world) {
  const taskStore = new OldTaskStore();
  const capabilities = { tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } };
  return async () => {
    const server = new OldServer(info, { capabilities, taskStore });
    server.experimental.tasks.registerToolTask(
      "charge",
      { execution: { taskSupport: "required" } },
      {
        async createTask({ taskStore }) {
          const task = await taskStore.createTask({});
          // A task that was cancelled refuses the result.
          world.pause("work").then(() => taskStore.storeTaskResult(task.taskId, "completed", paid).catch(() => {}));
          return { task };
        },
      },
    );
    const ends = transportPair(world, { ordered: true });
    const client = new OldClient(info);
    await server.connect(trackTools(world, ends.server));
    await client.connect(ends.client);
    const { tasks } = client.experimental;
    const call = { method: "tools/call", params: { name: "charge", task: {} } };
    return {
      client,
      start: async () => (await client.request(call, CreateTaskResultSchema)).task.taskId,
      poll: async (id) => (await tasks.getTask(id)).status,
      cancel: (id) => tasks.cancelTask(id),
    };
  };
}

function newPackages(world) {
  const store = new InMemoryTaskStore();
  function shop() {
    const extension = new TasksExtension(store, { defaultTtlMs: null });
    const server = new McpServer(info, { extensions: [extension] });
    server.registerTool("charge", {}, async (context) => {
      const task = await extension.create(context);
      world.pause("work").then(() => store.handle(task.taskId).complete(paid));
      return task;
    });
    return server;
  }
  return async () => {
    const ends = transportPair(world, { ordered: true });
    const tasks = new TasksClientExtension();
    serveStdio(shop, { transport: trackTools(world, ends.server) });
    await new Client(info, { extensions: [tasks], versionNegotiation: { mode: "auto" } }).connect(ends.client);
    return {
      start: async () => (await tasks.callTool({ name: "charge" })).task.taskId,
      poll: async (id) => (await tasks.get(id)).status,
      cancel: (id) => tasks.cancel(id),
    };
  };
}

/** The client starts the task, and `then` says what it last heard of it. */
const charging = (serve, then, options = { provider: "local", timeouts: 0 }) =>
  program({ cancel: false, ...options }, async (world) => {
    const connect = serve(world);
    const connection = await connect();
    world.mark(
      await connection
        .start()
        .then((id) => then(connection, id, connect))
        .catch(() => "rejected"),
    );
  });

/** Each thing that the client can have heard last, with the number of effects by then. */
async function heard(system) {
  const seen = new Set();
  const predicate = ({ ledger: { ended, calls }, marks }) => {
    if (ended && marks[0] !== "rejected") seen.add(`${marks[0]} ${calls[0].effects - calls[0].effectsAfterEnd}`);
    return true;
  };
  expect((await proof(system, { name: "heard", kind: "always", predicate })).verdict).toBe("holds");
  return [...seen].sort();
}

describe.each([
  ["sdk 1", oldPackage],
  ["server and client 2", newPackages],
])("a tool that runs as a task, with %s", (_, serve) => {
  test("can take effect after the client has its handle and has gone", async () => {
    expect(
      (
        await proof(
          charging(serve, () => "started"),
          "no-orphans",
        )
      ).verdict,
    ).toBe("violated");
  });

  test("can take effect after it was cancelled", async () => {
    const system = charging(serve, ({ cancel, poll }, id) => cancel(id).then(() => poll(id)));
    expect(await heard(system)).toContain("cancelled 0");
  });

  test("has always taken effect once a poll says that it is completed", async () => {
    expect(await heard(charging(serve, ({ poll }, id) => poll(id)))).toEqual(["completed 1", "working 0", "working 1"]);
  });

  test("is followed over a new connection", async () => {
    const system = charging(serve, async (_, id, connect) => (await connect()).poll(id));
    expect(await heard(system)).toEqual(["completed 1", "working 0", "working 1"]);
  });

  test("fails if the provider gives no receipt", async () => {
    const system = charging(serve, ({ poll }, id) => poll(id), { decline: 1, timeouts: 0 });
    expect(await heard(system)).toEqual(["completed 1", "failed 0", "working 0", "working 1"]);
  });
});

describe("sdk 1 has other ways to hear of a task, and none comes before the effect", () => {
  test("its result", async () => {
    const result = ({ client }, id) =>
      client.experimental.tasks.getTaskResult(id, CallToolResultSchema).then(() => "paid");
    const system = program({ cancel: false, provider: "local", timeouts: 0 }, async (world) => {
      const connection = await oldPackage(world)();
      await result(connection, await connection.start());
    });
    expect((await proof(system, "no-orphans")).verdict).toBe("holds");
  });

  test("the list of tasks", async () => {
    const listed = async ({ client }) => (await client.experimental.tasks.listTasks()).tasks[0].status;
    expect(await heard(charging(oldPackage, listed))).toEqual(["completed 1", "working 0", "working 1"]);
  });

  test("a notification", async () => {
    const notified = ({ client }) =>
      new Promise((resolve) =>
        client.setNotificationHandler(TaskStatusNotificationSchema, ({ params }) => resolve(params.status)),
      );
    expect(await heard(charging(oldPackage, notified))).toEqual(["completed 1"]);
  });
});
