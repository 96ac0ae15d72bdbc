import { exec, spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { program } from "../../programs/program.ts";
import { always } from "../../properties/define.ts";
import { project, result, verdict } from "./resources/commands/support.ts";
import { endings, labels, plainRun, replayed } from "./support.ts";

const post = (path, signal) => fetch(`https://shop.example/${path}`, { method: "POST", signal });

const at = project({ "ticks.mjs": "export const ticks = []; setInterval(() => ticks.push(1), 1000);" });

describe("world.setup", () => {
  const connect = async (world) => {
    await Promise.all([post("login"), promisify(exec)("git --version"), writeFile("pid", "1"), sleep(5)]);
    world.mark(world.signal.aborted ? "cancelled" : "ready");
    return "client";
  };

  test("has no cancel or fault, stays out of the ledger, and is one step", async () => {
    const body = async (world) => {
      world.mark(await world.setup(() => connect(world)));
      await post("refunds").catch(() => {});
    };
    expect(await endings(program({}, body))).toEqual(["ready client"]);
    expect((await plainRun(program({}, body))).ledger.calls).toMatchObject([
      { id: expect.stringContaining("refunds") },
    ]);
    const found = await result("no-dispatch-after-cancel", body);
    expect(labels(found)).toEqual(["agent start", "agent cancel", "agent set-up"]);
    const { outcome } = await replayed(program({}, body), "no-dispatch-after-cancel", found.path);
    expect(outcome).toBe("violates");
  });

  test("is not bound by maxSteps", async () => {
    const body = async (world) => {
      await world.setup(async () => {
        for (let count = 0; count < 30; count++) await world.pause("row");
      });
      await post("refunds", world.signal);
    };
    expect(await verdict("no-dispatch-after-cancel", body, { maxSteps: 20 })).toBe("holds");
  });

  test("with only its own requests, nothing is proved", async () => {
    expect(await verdict("no-dispatch-after-cancel", (world) => world.setup(() => connect(world)))).toBe(
      "inconclusive",
    );
  });

  const beat = () => setTimeout(beat, 500);
  test.each([
    ["an interval", () => setInterval(() => {}, 1000)],
    ["a timer that sets itself again", beat],
    ["a command", () => spawn("server")],
    ["a listener", (world) => world.signal.addEventListener("abort", () => {})],
  ])("%s is a leak only if the run itself leaves it", async (_, leave) => {
    expect(await verdict("no-leaks", (world) => void leave(world))).toBe("violated");
    const body = async (world) => {
      await world.setup(() => void leave(world));
      await sleep(2000);
    };
    expect(await verdict("no-leaks", body)).toBe("holds");
  });

  test("runs as ordinary steps after a crash", async () => {
    const body = async (world) => {
      await world.setup(() => world.durable.has("begun") && post("refunds"));
      if (world.durable.has("begun")) return;
      world.durable.set("begun", true);
      await post("refunds");
    };
    expect(await verdict("no-duplicate-effects", body, { crash: 1 })).toBe("violated");
  });

  test("withholds the proof if the run's own work goes on within it", async () => {
    const body = (world) => Promise.all([post("refunds", world.signal), world.setup(() => sleep(5))]);
    expect(await result("no-duplicate-effects", body)).toMatchObject({
      verdict: "passed",
      reason: expect.stringMatching(/Call world.setup first/),
    });
  });

  test.each([
    [() => new Promise(() => {}), "nothing will bring"],
    [() => new Promise(() => setInterval(() => {}, 10)), "10,000 steps"],
  ])("is an error if it never ends: %#", async (work, why) => {
    await expect(result("settles", (world) => world.setup(work))).rejects.toThrow(
      RegExp(`world.setup.*never ends.*${why}`),
    );
  });
});

describe("an interval at a module's top level", () => {
  const waits = async (world) => {
    const { ticks } = await world.import(at("ticks.mjs"));
    await sleep(5000);
    world.mark(String(ticks.length));
  };

  test("is no leak, and fires only as a fault", async () => {
    expect(await verdict("no-leaks", waits)).toBe("holds");
    expect(await endings(program({ faults: 2 }, waits))).toEqual(["0", "1", "2"]);
  });

  test("still wakes a run that has nothing else to wait for", async () => {
    const body = async (world) => {
      let wake: () => void;
      await world.setup(() => void setInterval(() => wake(), 100));
      await new Promise((resolve) => {
        wake = resolve;
      });
    };
    expect(await verdict("settles", body)).toBe("holds");
  });
});

test("work that a poller does withholds a proof that has no fault to spare for it", async () => {
  const polling = (steps) => (world) =>
    world.setup(() => {
      setInterval(() => {
        world.effect("job");
        for (const step of steps) world.pause(step);
      }, 1000);
    });
  const options = { faults: undefined, cancel: false };
  const { verdict: withheld, reason } = await result("no-leaks", polling("abcde"), options);
  expect([withheld, reason]).toEqual(["passed", expect.stringContaining("faults: 2")]);
  expect(await verdict("no-leaks", polling("a"), { ...options, faults: 2 })).toBe("holds");
});

describe("world.stopWith", () => {
  const agent = (isCareful) => async (world) => {
    let stopped = false;
    await world.pause("load");
    world.stopWith(() => {
      stopped = true;
    });
    for (const order of [1, 2]) if (!(isCareful && stopped)) await post(`refunds/${order}`);
    world.mark(String(world.signal.aborted));
  };

  test.each(["user-cancel", "budget-exhausted"])("is the %s, which cannot come sooner", async (cancel) => {
    expect(await verdict("no-dispatch-after-cancel", agent(true), { cancel })).toBe("holds");
    expect(await verdict("no-dispatch-after-cancel", agent(false), { cancel })).toBe("violated");
  });

  test.each([
    ["at the very end", () => {}],
    ["before a wait for nothing", (world) => world.idle()],
    ["before a sleep", (_, signal) => sleep(5, undefined, { signal })],
  ])("proves nothing about a stop if it is called after the work, %s", async (_, rest) => {
    const body = async (world) => {
      const controller = new AbortController();
      for (const order of [1, 2]) await post(`refunds/${order}`);
      world.stopWith(() => controller.abort());
      await rest(world, controller.signal);
    };
    for (const property of ["no-dispatch-after-cancel", "no-effect-after-cancel", "stops-promptly"])
      expect(await result(property, body, { faults: 0 })).toMatchObject({
        verdict: "inconclusive",
        reason: expect.stringContaining("Call world.stopWith before the work begins"),
      });
    expect(await verdict("settles", body)).toBe("holds");
  });

  test("may be called while the only request is under way", async () => {
    const body = async (world) => {
      const controller = new AbortController();
      const answer = post("refunds", controller.signal);
      world.stopWith(() => controller.abort());
      await answer;
    };
    for (const property of ["no-dispatch-after-cancel", "stops-promptly"])
      expect(await verdict(property, body)).toBe("holds");
  });

  test("leaves the signal alone", async () => {
    expect(
      await verdict(
        always("quiet", ({ marks }) => !marks.includes("true")),
        agent(true),
      ),
    ).toBe("holds");
  });

  test("makes a bug in the stop an error", async () => {
    const body = (world) => {
      world.stopWith(async () => null.abort());
      return world.pause("work");
    };
    await expect(result("settles", body)).rejects.toThrow("TypeError");
  });
});

describe("world.idle", () => {
  test("waits for requests and timers, but not for intervals or unref'd timers", async () => {
    const system = program({ faults: 0 }, async (world) => {
      const interval = setInterval(() => {}, 5000);
      setTimeout(() => world.mark("unref'd"), 9000).unref();
      sleep(10)
        .then(() => post("refunds"))
        .then(() => world.mark("done"));
      await world.idle();
      world.mark("idle");
      clearInterval(interval);
    });
    expect(await endings(system)).toEqual(["done idle", "done idle unref'd"]);
  });

  test("counts against stops-promptly only by what it waits for", async () => {
    const body = (pass) => async (world) => {
      post("refunds", pass ? world.signal : undefined).catch(() => {});
      await world.idle();
    };
    expect(await verdict("stops-promptly", body(true))).toBe("holds");
    expect(await verdict("stops-promptly", body(false))).toBe("violated");
  });
});
