import { describe, expect, test } from "vitest";
import { Pacer } from "../../checker/search/budget.ts";
import { sample } from "../../checker/search/random.ts";
import { always, program, properties } from "../../index.ts";
import { finding, labels, replayed } from "./support.ts";

const LATE = properties["no-dispatch-after-cancel"];

async function post(url, body, signal) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body), signal });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

const parameters = { type: "object", properties: { size: { enum: ["s", "m", "l"] } }, required: ["size"] };

/** An agent whose model has `count` tools. `run` is given each call. */
const agent = (options, count, run) =>
  program({ model: "any", ...options }, async (world) => {
    const tools = Array.from({ length: count }, (_, n) => ({
      type: "function",
      function: { name: `t${n}`, parameters },
    }));
    const messages = [{ role: "user", content: "Go." }];
    for (let turn = 1; ; turn++) {
      const url = "https://api.openai.com/v1/chat/completions";
      const [{ message }] = (await post(url, { model: "gpt-5", messages, tools }, world.signal)).choices;
      if (!message.tool_calls) return;
      messages.push(message);
      for (const { id, function: call } of message.tool_calls) {
        const content = await run(world, { id, turn, tool: call.name, ...JSON.parse(call.arguments) });
        messages.push({ role: "tool", tool_call_id: id, content: content ?? "Done." });
      }
    }
  });

async function isFound(system, property, seed) {
  const session = system.open();
  const { path } = await sample(session, property, { ...session.effort, mayGoOn: true, seed, pacer: new Pacer({}) });
  session.close();
  return path !== undefined;
}

/** The same lines run whether or not the call is faulty, so only its operation tells it from the others. */
async function work(world, id, isFaulty) {
  await world.pause(id, { signal: isFaulty ? undefined : world.signal });
  world.effect(id);
}

describe.each([1, 2])("with seed %i, sampling puts the cancel before", (seed) => {
  test("one input of one tool among twelve", async () => {
    const system = agent({}, 12, (world, { tool, size }) =>
      work(world, `${tool} ${size}`, tool === "t9" && size === "l"),
    );
    expect(await isFound(system, LATE, seed)).toBe(true);
  });

  test("the 48th of 50 calls, each of which may fail and end the run", async () => {
    const system = program({ maxSteps: 400 }, async (world) => {
      for (let turn = 1; turn <= 50; turn++) {
        await world.call(`call-${turn}`, { signal: world.signal });
        await work(world, `note-${turn}`, turn === 48);
      }
    });
    expect(await isFound(system, LATE, seed)).toBe(true);
  });
});

test("a timeout is tried at each of 50 calls", async () => {
  const system = program({ maxSteps: 400 }, async (world) => {
    for (let turn = 1; turn <= 50; turn++) {
      const call = () => world.call(`call-${turn}`, { key: turn === 48 ? undefined : "key", signal: world.signal });
      await call().catch(call);
    }
  });
  expect(await isFound(system, properties["no-duplicate-effects"], 1)).toBe(true);
});

test("most runs have at most one fault, and some have many", async () => {
  const counts = [];
  const system = program({ cancel: false }, async (world) => {
    for (let turn = 0; turn < 8; turn++) await world.call(`call-${turn}`).catch(() => world.mark("failed"));
  });
  const session = system.open();
  const planner = session.planner();
  const learn = (steps) =>
    counts.push(steps.filter(({ name }) => name.action === "timeout").length) && planner.learn(steps);
  const options = { seed: 1, runs: 300, maxSteps: 200, pacer: new Pacer({}) };
  await sample(
    session,
    always("true", () => true),
    { ...options, planner: { plan: (random) => planner.plan(random), learn } },
  );
  session.close();
  expect(counts.filter((count) => count <= 1).length).toBeGreaterThan(150);
  expect(Math.max(...counts)).toBeGreaterThan(3);
});

describe("beyond the default turns of the model", () => {
  const inFourthTurn = (world, { turn, id }) => work(world, id.replace(/^.*?_.*?_/, ""), turn === 4);

  test("sampling goes on, and its counterexample replays", async () => {
    const system = agent({ timeouts: false }, 4, inFourthTurn);
    const found = await finding(system, LATE, { search: "random" });
    expect(labels(found)).toContain("model reply-with-tools (call model turn 4)");
    expect((await replayed(system, LATE, found.path)).outcome).toBe("violates");
  });

  test("but not beyond turns that the suite gives", async () => {
    const system = agent({ timeouts: false, modelTurns: 2 }, 4, inFourthTurn);
    expect((await finding(system, LATE, { search: "random", runs: 150 })).verdict).toBe("passed");
  });

  test("an agent may give up with an error", async () => {
    const system = agent({ timeouts: false }, 4, (world, { turn, tool, size }) => {
      if (turn === 3) throw new Error("Too many turns.");
      return work(world, `${tool} ${size}`, false);
    });
    expect((await finding(system, LATE, { search: "random", runs: 150 })).verdict).toBe("passed");
  });
});

describe("after a tool's request has failed, the model may ask for the same call", () => {
  const refunding = (keyOf) =>
    agent(
      { cancel: false, faults: 1, error: 0, decline: 0, modelTurns: 2, provider: "idempotent" },
      1,
      async (_, call) => {
        const init = { method: "POST", body: call.size, headers: { "Idempotency-Key": keyOf(call) } };
        return fetch("https://shop.example/refunds", init).then(
          () => "Done.",
          () => "It failed.",
        );
      },
    );

  test("so a key that is the call's ID does not prevent a duplicate", async () => {
    const found = await finding(
      refunding(({ id }) => id),
      "no-duplicate-effects",
      { search: "random", runs: 200 },
    );
    expect(labels(found).join()).toContain("(the same call again)");
  });

  test("and a key that comes from the input does", async () => {
    const system = refunding(({ size }) => size);
    expect((await finding(system, "no-duplicate-effects")).verdict).toBe("holds");
  });
});

test("a long counterexample loses the rounds that it does not need", async () => {
  const system = agent({ timeouts: false }, 6, (world, { turn, tool, size }) =>
    work(world, `${tool} ${size} ${turn}`, tool === "t5"),
  );
  expect(labels(await finding(system, LATE, { search: "random" })).join()).not.toContain("model turn 2");
});
