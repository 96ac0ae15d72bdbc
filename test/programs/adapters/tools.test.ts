import { tool as langChainTool } from "@langchain/core/tools";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as ai from "../../../programs/adapters/ai.ts";
import * as langGraph from "../../../programs/adapters/langgraph.ts";
import * as openAi from "../../../programs/adapters/openai-agents.ts";
import { program } from "../../../programs/program.ts";
import { endings, plainRun, proof } from "../support.ts";
import { frameworks } from "./frameworks.ts";

const charge = (order) => ({ tool: "charge", input: { order } });
const callsOf = async (body) => (await plainRun(program({}, body))).ledger.calls;
const lateStart = async (body) =>
  (await proof(program({ provider: "local", microtasks: 0 }, body), "no-dispatch-after-cancel")).verdict;

describe.each(frameworks)("trackTools on $name", ({ adapter, run }) => {
  test("runs the tool's own code, with one operation for each input", async () => {
    const { ledger, marks } = await plainRun(
      program({}, (world) => {
        const model = adapter.scriptedModel(world, [charge(1), charge(2), charge(1)]);
        return run(world, { model, body: async ({ order }) => world.mark(`order ${order}`), track: {} });
      }),
    );
    expect(marks).toEqual(["order 1", "order 2", "order 1"]);
    expect(ledger.calls).toMatchObject([
      { id: 'charge {"order":1}', effects: 2, status: "completed" },
      { id: 'charge {"order":2}', effects: 1, status: "completed" },
    ]);
  });
});

describe("a tracked tool", () => {
  const start = (world, execute, options, input = {}) =>
    ai.trackTools(world, { charge: { execute } }, options).charge.execute(input, { abortSignal: world.signal });

  test("takes its ID, key and effect from the operation option", async () => {
    const operation = (_, { read }) => (read ? { id: "search", effect: false } : { id: "pay", key: "k" });
    const calls = await callsOf(async (world) => {
      for (const input of [{ n: 1 }, { n: 2 }, { read: true }]) await start(world, () => "ok", { operation }, input);
    });
    expect(calls).toMatchObject([
      { id: "pay", dispatches: 2, effects: 1 },
      { id: "search", committed: true, effects: 0 },
    ]);
  });

  test("passes on its own error, and is still taken to have acted", async () => {
    const { ledger, marks } = await plainRun(
      program({}, (world) => start(world, () => Promise.reject(new Error("own"))).catch((e) => world.mark(e.message))),
    );
    expect(marks).toEqual(["own"]);
    expect(ledger.calls).toMatchObject([{ id: "charge", effects: 1 }]);
  });

  test("gives the last result of a stream", async () => {
    async function* stages() {
      yield* ["working", "paid"];
    }
    const { marks } = await plainRun(program({}, async (world) => world.mark(await start(world, stages))));
    expect(marks).toEqual(["paid"]);
  });

  test.each([
    ["ignores the signal", async () => "paid", "violated"],
    ["throws at once", (_, { abortSignal }) => abortSignal.throwIfAborted(), "holds"],
    ["rejects at once", async (_, { abortSignal }) => abortSignal.throwIfAborted(), "holds"],
    [
      "checks only after some work",
      async (_, { abortSignal }) => {
        await null;
        abortSignal.throwIfAborted();
      },
      "violated",
    ],
  ])("that starts after the abort and %s", async (_, execute, verdict) => {
    expect(await lateStart((world) => start(world, execute))).toBe(verdict);
  });

  test("is not dispatched when LangChain's tool() refuses to start it", async () => {
    const verdict = await lateStart((world) => {
      const [tracked] = langGraph.trackTools(world, [langChainTool(() => "paid", { name: "a", schema: z.object({}) })]);
      return tracked._call({}, undefined, { signal: world.signal });
    });
    expect(verdict).toBe("holds");
  });

  test("fails the check on a bad operation, even if the framework catches errors", async () => {
    const body = (world) => start(world, () => "ok", { operation: () => ({ name: "pay" }) }).catch(() => {});
    await expect(callsOf(body)).rejects.toThrow(/Unknown operation field "name"/);
  });

  test.each([
    [ai, [{ execute() {} }]],
    [ai, { charge: {} }],
    [openAi, { charge: {} }],
    [langGraph, [{ name: "charge" }]],
  ])("cannot be made of something else (%#)", async (adapter, tools) => {
    await expect(callsOf((world) => adapter.trackTools(world, tools))).rejects.toThrow(/trackTools\(\) takes/);
  });
});

describe("trackCall", () => {
  test.each([
    ["honour", "holds"],
    ["ignore", "violated"],
    [undefined, "violated"],
  ])("with onAbort %s after an abort", async (onAbort, verdict) => {
    expect(await lateStart((world) => ai.trackCall(world, "charge", { signal: world.signal, onAbort }))).toBe(verdict);
  });

  test("is tried both ways by default", async () => {
    const system = program({ provider: "local", microtasks: 0 }, async (world) => {
      const call = ai.trackCall(world, "charge", { signal: world.signal }).then(
        () => "receipt",
        () => "rejected",
      );
      world.mark(`${await call}${world.signal.aborted ? " after abort" : ""}`);
    });
    expect(await endings(system)).toEqual(["receipt", "receipt after abort", "rejected after abort"]);
  });

  test.each([
    ["honest-status", "holds"],
    ["stable-status", "holds"],
    ["known-outcome", "violated"],
  ])("reports as the cooperative policy does, also for a repeat: %s", async (property, verdict) => {
    const system = program({ microtasks: 0 }, async (world) => {
      for (const _ of [1, 2]) await ai.trackCall(world, "charge", { signal: world.signal, key: "k" });
    });
    expect((await proof(system, property)).verdict).toBe(verdict);
  });

  test.each([
    ["", {}, /needs a text ID/],
    ["charge", { abortSignal: undefined }, /Did you mean "signal"/],
    ["charge", { key: 7 }, /key.*not 7/],
  ])("fails the check on bad input, even if the framework catches errors: %j %j", async (id, options, message) => {
    await expect(callsOf((world) => ai.trackCall(world, id, options).catch(() => {}))).rejects.toThrow(message);
  });
});
