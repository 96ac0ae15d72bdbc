import { pbkdf2, randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { connect, createServer as createSocketServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { runInThisContext } from "node:vm";
import { gzip } from "node:zlib";
import { describe, expect, test } from "vitest";
import { program } from "../../programs/program.ts";
import { endings, finding, labels, proof, replayed } from "./support.ts";

const THIS_FILE = new URL(import.meta.url);
const quick = { runs: 20 };
const refused = (body, options = {}) => expect(finding(program(options, body), "no-duplicate-effects", quick)).rejects;
const listening = (server) =>
  new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server.address().port)));

describe("a program that never settles is a violation", () => {
  test("when it waits for nothing", async () => {
    expect(
      labels(
        await finding(
          program({}, () => new Promise(() => {})),
          "settles",
        ),
      ),
    ).toEqual(["agent start"]);
  });

  const polling = (rounds) =>
    program({ maxSteps: 40 }, async () => {
      for (let round = 0; round < rounds; round++) await sleep(1000);
    });

  test("when it polls for ever, shown by its first rounds", async () => {
    const result = await finding(polling(Number.POSITIVE_INFINITY), "settles");
    expect(labels(result)).toEqual(["agent start", ...Array(4).fill("agent timer"), "agent run-on"]);
    const { outcome, scenes } = await replayed(polling(Number.POSITIVE_INFINITY), "settles", result.path);
    expect(outcome).toBe("violates");
    expect(scenes.at(-1).text).toMatch(/goes on in a fair order.* the run has still not ended/);
    expect((await replayed(polling(8), "settles", result.path)).outcome).toBe("fixed");
    expect((await proof(polling(8), "settles")).verdict).toBe("holds");
  });

  test("when it retries an aborted call in a loop that never waits", async () => {
    const system = program({ timeouts: false }, async (world) => {
      while (!(await world.call("charge", { signal: world.signal }).catch(() => false)));
    });
    expect(labels(await finding(system, "settles"))).toEqual(["agent cancel", "agent start"]);
  });
});

describe("runs that can go on for ever", () => {
  const retrying = async (world) => {
    while (!(await world.call("charge", { key: "same" }).catch(() => false)));
  };

  test("an endless retry settles under fairness, and is proved up to the level at which it gets too long", async () => {
    const open = await finding(program({ maxSteps: 5, cancel: false }, retrying), "settles", quick);
    expect(open).toMatchObject({ verdict: "passed", caveats: ["long-run"] });
    expect(await proof(program({ maxSteps: 10, cancel: false }, retrying), "settles")).toMatchObject({
      verdict: "holds",
      faults: 3,
    });
    const limited = await proof(program({ timeouts: 1, cancel: false }, retrying), "settles");
    expect(limited).toMatchObject({ verdict: "holds", bounds: expect.stringContaining("early timeouts and timers 1") });
  });

  test.each([
    [
      "the clock",
      (end = Date.now() + 600_000) =>
        () =>
          Date.now() > end,
    ],
    [
      "a timer",
      (signal = AbortSignal.timeout(600_000)) =>
        () =>
          signal.aborted,
    ],
  ])("a poll with a distant deadline on %s settles", async (_, deadline) => {
    const system = program({ maxSteps: 20, cancel: false, timeouts: 0 }, async (world) => {
      for (const passed = deadline(); !passed(); ) await world.lookup("job").then(() => sleep(10));
    });
    expect((await finding(system, "settles", { ...quick, search: "random" })).verdict).toBe("passed");
  });

  test("a loop that a choice can end settles", async () => {
    const system = program({ maxSteps: 20, cancel: false }, async (world) => {
      while (world.choose("job", ["running", "done"]) === "running") await sleep(10);
    });
    expect((await finding(system, "settles", quick)).verdict).toBe("passed");
  });

  test("a fault late in a loop is shown step by step", async () => {
    const system = program({ cancel: false }, async (world) => {
      for (const id of "abcdefa") await world.pause("think").then(() => world.effect(id));
    });
    expect(labels(await finding(system, "no-duplicate-effects"))).toHaveLength(8);
  });

  test("a leaked interval never holds", async () => {
    const system = program({ maxSteps: 5 }, () => void setInterval(() => {}, 10));
    expect((await proof(system, "no-orphans")).verdict).toBe("inconclusive");
  });
});

describe("errors name their schedule", () => {
  test("an unexpected throw, with its place", () =>
    refused(async (world) => {
      await world.pause("think");
      undefined.field;
    }).toThrow(
      /threw TypeError: .* at .*bad-programs.test.ts:\d+.*Schedule: 1. agent start; 2. agent resume \(label think\)$/,
    ));

  test("a bug that only comes after the cancel", () =>
    refused(async (world) => {
      if (world.signal.aborted) throw new TypeError("boom");
    }).toThrow(/threw TypeError: boom.*Schedule: 1. agent cancel; 2. agent start/));

  test("a rejection that is handled too late", () =>
    refused(async (world) => {
      const call = world.call("charge", { signal: world.signal });
      await world.pause("other work");
      await call;
    }).toThrow(/left a rejection unhandled.*Schedule: .*agent start/));

  test.each([
    ["a timer", (boom) => setTimeout(boom, 1)],
    ["nextTick", (boom) => process.nextTick(boom)],
    ["queueMicrotask", (boom) => queueMicrotask(boom)],
    ["an abort listener", (boom, world) => world.signal.addEventListener("abort", boom)],
  ])("a throw from %s", (_, schedule) =>
    refused(async (world) => {
      schedule(() => {
        throw new Error("boom");
      }, world);
      await world.pause("work");
    }).toThrow(/threw from a callback.*boom.*Schedule/),
  );

  test("state kept between runs", async () => {
    const seen = new Set();
    await refused(async (world) => {
      if (!seen.has("charge")) await world.call("charge");
      seen.add("charge");
    }).toThrow(
      /behaved differently on the same schedule: .*first run came to \[charge: dispatches 1.*Schedule: 1. agent start/,
    );
  });

  test("a difference that shows only later", async () => {
    let runs = 0;
    await refused((world) => world.call(++runs < 6 ? "a" : "b")).toThrow(
      /once did \[dispatch a\], and then \[dispatch b\]/,
    );
  });

  test("a world kept between runs", async () => {
    let first: unknown;
    await refused((world) => {
      first ??= world;
      return first.call("charge");
    }).toThrow("the world of an earlier run");
  });

  test("an exit, which would end the check as a success", () =>
    refused((world) => world.signal.addEventListener("abort", () => process.exit(0))).toThrow(
      /called process.exit at .*bad-programs.test.ts.*Schedule: .*agent cancel/,
    ));

  test.each([
    [
      (world) => world.report("charge", "complete"),
      /world.report\(\): Unknown status "complete". Did you mean "completed"/,
    ],
    [(world) => world.call("charge", { idempotencyKey: "a" }), /Unknown option "idempotencyKey"/],
    [(world) => world.call("charge", { signal: new AbortController() }), /signal must be an AbortSignal/],
    [(world) => world.call(7), /must be text, not 7/],
    [(world) => world.choose("none", []), /array of 1 to 1,000 values/],
    [(world) => world.io("write", () => world.effect("write")), /from outside the run/],
  ])("a misuse of the world, even if caught: %s", (misuse, message) =>
    refused((world) => (async () => misuse(world))().catch(() => {})).toThrow(message),
  );
});

test.each([
  [{ provider: "idempotnt" }, 'Did you mean "idempotent"'],
  [{ drops: 1 }, 'Unknown program option "drops"'],
  [{ drop: -1 }, "drop must be a whole number"],
  [{ provider: "local", error: 1 }, '"error" cannot be used'],
  [{ route: {} }, "route must be a function"],
])("bad options %j are refused", (options, message) => {
  expect(() => program(options, () => {})).toThrow(message);
});

const afterFault = (error) => (world) => world.call("charge").catch(() => Promise.reject(error));
const withError = { cancel: false, timeouts: false, error: 1 };

test("the bounds say that a program never returned", async () => {
  const system = program({ cancel: false }, () => new Promise(() => {}));
  expect((await proof(system, { name: "p", kind: "always", predicate: () => true })).bounds).toContain(
    "the program never returned",
  );
});

test.each([
  ["Timed out after 5 s", { cancel: false }],
  ["timeout", { cancel: false }],
  ["HTTP 500", withError],
  ["Request failed with status code 503", withError],
])("an error that says %j is a normal end after that fault", async (message, options) => {
  expect((await proof(program(options, afterFault(new Error(message))), "settles")).verdict).toBe("holds");
});

test("so is the reason of a signal of the program's own, and an error that quotes the provider's", async () => {
  const system = program({ error: 1, cancel: false }, async (world) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(new Error("too slow")), 50);
    await world.pause("think");
    await world.call("charge", { signal: controller.signal }).catch((error) => {
      throw error === controller.signal.reason ? error : new Error(`No payment: ${error.message}`);
    });
  });
  expect((await proof(system, "settles")).verdict).toBe("holds");
});

test("the bounds say that work left after the end meets no crash", async () => {
  const system = program({ crash: 1 }, (world) => world.send("job", () => world.effect("write")));
  expect((await proof(system, "no-duplicate-effects")).bounds).toContain("no crash after the run's end");
});

test("the bounds name a reported ID that is never dispatched", async () => {
  const system = program({}, (world) =>
    world.call("charge").then(
      () => world.report("charge", "completed"),
      () => world.report("order", "failed"),
    ),
  );
  expect((await proof(system, "honest-status")).bounds).toContain('"order" is reported on but never dispatched');
});

test("a report under an ID that is never dispatched proves nothing", async () => {
  const system = program({}, (world) => world.call("charge").catch(() => world.report("chrage", "failed")));
  expect(await proof(system, "honest-status")).toMatchObject({
    verdict: "inconclusive",
    caveats: ["misnamed-report"],
    reason: expect.stringContaining('"chrage"'),
  });
});

describe("uncontrolled I/O", () => {
  test.each([
    ["a job that nothing awaits", () => void promisify(pbkdf2)("a", "b", 1, 8, "sha256")],
    ["crypto", () => promisify(pbkdf2)("a", "b", 1, 8, "sha256")],
    ["web crypto", () => crypto.subtle.digest("SHA-256", new Uint8Array(1))],
    ["zlib", () => promisify(gzip)("text")],
  ])("%s is inconclusive, with the place where it started", async (_, io) => {
    const system = program({}, async (world) => {
      await io();
      await world.call("charge");
    });
    const result = await finding(system, "no-duplicate-effects", quick);
    expect(result).toMatchObject({
      verdict: "inconclusive",
      caveats: expect.arrayContaining(["real-io"]),
      reason: expect.stringMatching(/at .*bad-programs.test.ts:\d+/),
    });
    expect((await finding(system, "settles", quick)).verdict).toBe("inconclusive");
  });

  test("is waited for, so a violation after it is found", async () => {
    const system = program({}, async (world) => {
      await promisify(gzip)("text");
      await world.call("charge");
    });
    expect((await finding(system, "no-dispatch-after-cancel")).verdict).toBe("violated");
  });

  test("a promise settled from outside is noticed", async () => {
    const waiting = [];
    const interval = setInterval(() => waiting.pop()?.(), 1);
    const system = program({}, () => new Promise((resolve) => waiting.push(resolve)));
    const result = await finding(system, "settles", quick).finally(() => clearInterval(interval));
    expect(result).toMatchObject({ verdict: "inconclusive", caveats: expect.arrayContaining(["real-io"]) });
  });

  test("a write to a connection that was already open is noticed, and not sent", async () => {
    const server = createSocketServer((socket) => socket.resume());
    const socket = connect(await listening(server), "127.0.0.1");
    await new Promise((resolve) => socket.on("connect", resolve));
    const result = await finding(
      program({}, () => void socket.write("x")),
      "no-orphans",
      quick,
    );
    expect(socket.bytesWritten).toBe(0);
    socket.destroy();
    server.close();
    expect(result).toMatchObject({
      verdict: "inconclusive",
      caveats: expect.arrayContaining(["real-io"]),
      reason: expect.stringContaining("socket"),
    });
  });

  test("inside world.io it is a step, so every order is explored", async () => {
    const system = program({ cancel: false }, (world) =>
      Promise.all(
        ["a", "b", "c"].map((name) => world.io(name, () => readFile(THIS_FILE)).then(() => world.mark(name))),
      ),
    );
    expect(await endings(system)).toHaveLength(6);
  });

  test("output, synchronous crypto and what a library sets up once are no cause for doubt", async () => {
    const setUp = runInThisContext(
      `{
        let loaded, timer;
        (read, file) => {
          timer ??= setInterval(() => {}, 1000).unref();
          return (loaded ??= read(file));
        };
      }`,
      "/node_modules/library/index.js",
    );
    const system = program({ cancel: false }, async (world) => {
      await setUp(readFile, THIS_FILE);
      process.stdout.write("");
      await world.call("charge", { key: structuredClone(randomBytes(8).toString("hex")) });
    });
    expect((await proof(system, "no-duplicate-effects")).verdict).toBe("holds");
  });
});
