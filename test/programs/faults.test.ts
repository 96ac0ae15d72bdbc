// Faults of kinds that the field examples do not have. Each body takes whether it is the repaired twin.
import { EventEmitter, once } from "node:events";
import { expect, test } from "vitest";
import { program } from "../../programs/program.ts";
import { eventually } from "../../properties/define.ts";
import { finding, proof, replayed } from "./support.ts";

const uncancelled = { cancel: false };
const post = (world, body, headers = {}) =>
  world.fetch("https://pay.example/charges", { method: "POST", body: JSON.stringify(body), headers });

const faults = [
  {
    name: "a key made from the time",
    property: "no-duplicate-effects",
    options: uncancelled,
    body: (world, repaired) => {
      const start = Date.now();
      const charge = () => world.call("charge", { key: `order-${repaired ? start : Date.now()}` });
      return charge().catch(charge);
    },
  },
  {
    name: "a lease that runs out during the work",
    property: "no-duplicate-effects",
    options: uncancelled,
    body: (world, repaired) => {
      const job = { owner: "", until: 0, done: false };
      const work = async (worker) => {
        await world.pause(`${worker} polls`);
        if (job.done || Date.now() < job.until) return;
        Object.assign(job, { owner: worker, until: Date.now() + 30_000 });
        await world.pause(`${worker} works`);
        if (repaired && job.owner !== worker) return;
        world.effect("job");
        job.done = true;
      };
      return Promise.all(["a", "b"].map(work));
    },
  },
  {
    name: "an outbox row marked as sent before it is",
    property: eventually("mailed", ({ ledger }) => ledger.calls.some(({ effects }) => effects > 0)),
    options: { ...uncancelled, crash: 1, timeouts: false },
    body: async (world, repaired) => {
      if (world.durable.has("sent")) return;
      if (!repaired) world.durable.set("sent", true);
      await world.call("mail", { key: "row-1" });
      world.durable.set("sent", true);
    },
  },
  {
    name: "a background job that checks the signal only when it starts",
    property: "no-dispatch-after-cancel",
    options: {},
    body: (world, repaired) =>
      world.send("job", async () => {
        if (world.signal.aborted) return;
        await world.pause("load");
        if (!(repaired && world.signal.aborted)) world.effect("write");
      }),
  },
  {
    name: "Promise.all leaves a sibling running",
    property: "no-orphans",
    options: { ...uncancelled, timeouts: false, decline: 1 },
    body: (world, repaired) => Promise[repaired ? "allSettled" : "all"]([world.call("a"), world.call("b")]),
  },
  {
    name: "a generator checks the signal for its consumer",
    property: "no-dispatch-after-cancel",
    options: { cancel: "budget-exhausted" },
    body: async (world, repaired) => {
      async function* chunks() {
        await world.pause("chunk");
        if (!world.signal.aborted) yield "write";
      }
      for await (const id of chunks()) if (!(repaired && world.signal.aborted)) world.effect(id);
    },
  },
  {
    name: "a listener that is added too late",
    property: "settles",
    options: uncancelled,
    body: async (world, repaired) => {
      const job = new EventEmitter();
      world.pause("job").then(() => job.emit("done"));
      const done = repaired && once(job, "done");
      await world.pause("save");
      await (done || once(job, "done"));
    },
  },
];

test.each(faults)("$name is caught and replays, and its twin is proved", async ({ property, options, body }) => {
  const [faulty, twin] = [false, true].map((repaired) => program(options, (world) => body(world, repaired)));
  const { verdict, path } = await finding(faulty, property);
  expect(verdict).toBe("violated");
  expect(path.steps.length).toBeLessThan(10);
  expect((await replayed(faulty, property, path)).outcome).toBe("violates");
  expect((await proof(twin, property)).verdict).toBe("holds");
});

test.each([
  ["an ISO time", () => new Date().toISOString()],
  ["a UUID", () => crypto.randomUUID()],
])("a POST with %s in its body may be a retry only if no run without a fault sends it", async (_, fresh) => {
  const verdictOn = async (body) =>
    (await finding(program({ ...uncancelled, faults: 1 }, body), "no-duplicate-effects", { runs: 20 })).verdict;
  const order = (world) => post(world, { id: fresh() });
  const later = () => new Promise((resolve) => setTimeout(resolve, 1000));
  expect(
    await verdictOn((world) =>
      order(world)
        .catch(later)
        .then(later)
        .then(() => order(world)),
    ),
  ).toBe("holds");
  expect(await verdictOn((world) => order(world).catch(() => later().then(() => order(world))))).toBe("inconclusive");
});
