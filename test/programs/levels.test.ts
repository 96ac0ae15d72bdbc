// SEED and PROGRAMS make the generated tests longer.
import { describe, expect, test } from "vitest";
import { deadlineIn } from "../../checker/search/deadline.ts";
import { verify } from "../../checker/verify.ts";
import { always, program, programProperties, properties, sometimes } from "../../index.ts";
import { isFault } from "../../programs/environment/state.ts";
import { fakeClock } from "../checker/fake-clock.ts";
import { generated } from "./generated.ts";
import { outcome, pacer, plain } from "./searches.ts";
import { endings, finding, labels, proof } from "./support.ts";

const ONCE = "no-duplicate-effects";
const never = (mark) => always(`never ${mark}`, ({ marks }) => !marks.includes(mark));

/** Makes the calls at once, and marks how many failed. */
const parallel = (count, options = {}) =>
  program(options, async (world) => {
    const ids = Array.from({ length: count }, (_, index) => `call-${index}`);
    const calls = await Promise.allSettled(ids.map((id) => world.call(id, { key: id, signal: world.signal })));
    world.mark(`${calls.filter(({ status }) => status === "rejected").length} failed`);
  });

describe("on generated programs", () => {
  const specs = generated(Number(process.env.SEED ?? 3), Number(process.env.PROGRAMS ?? 16)).map(
    ({ options, tasks }) => ({
      options: { microtasks: 0, ...options },
      tasks,
    }),
  );

  /** Executes every schedule of a program that has no `faults` option, and counts the faults of each run itself. */
  const upTo = (most) => (session, list) => {
    const run = (scheduler) => {
      let faults = 0;
      return session.run((point) => {
        const costs = (step) => point.moves.length > 0 && isFault(point.moves[point.steps.indexOf(step)]);
        const steps = point.steps.filter((step) => faults < most || !costs(step));
        const demanded = point.demanded;
        const step = scheduler({ steps, demanded, view: () => point.view(), test: (property) => point.test(property) });
        if (step && costs(step)) faults += 1;
        return step;
      });
    };
    return plain(300)({ ...session, run }, list);
  };
  const within = (schedules) => (session, list) => session.prove(list, { schedules, pacer });

  test.each([0, 1, 2])("level %i has exactly the views of the plain search with that many faults", async (faults) => {
    let compared = 0;
    for (const spec of specs) {
      const expected = await outcome(spec, upTo(faults));
      if (expected === undefined) continue;
      compared += 1;
      const { views, verdicts } = await outcome({ ...spec, options: { ...spec.options, faults } }, within(100_000));
      expect({ spec, views, verdicts }).toEqual({ spec, views: expected.views, verdicts: expected.verdicts });
    }
    expect(compared).toBeGreaterThan(specs.length / 3);
  });

  test("a search that stops early has seen all the views of the level that it claims", async () => {
    let compared = 0;
    for (const spec of specs) {
      for (const schedules of [4, 8, 16, 32]) {
        const stopped = await outcome(spec, within(schedules));
        const { faults, left } = stopped?.proofs[0] ?? {};
        if (left === undefined || faults === undefined) continue;
        compared += 1;
        const { views } = await outcome({ ...spec, options: { ...spec.options, faults } }, within(100_000));
        expect({ spec, missed: views.filter((view) => !stopped.views.includes(view)) }).toEqual({ spec, missed: [] });
      }
    }
    expect(compared).toBeGreaterThan(3);
  });
});

describe("the faults option", () => {
  test.each([0, 1, 2])("%i allows that many timeouts", async (faults) => {
    const expected = [0, 1, 2].slice(0, faults + 1).map((count) => `${count} failed`);
    expect(await endings(parallel(3, { cancel: false, faults }))).toEqual(expected);
  });

  test("counts all kinds together, and binds sampling too", async () => {
    const system = parallel(3, { cancel: false, error: 1, decline: 1, faults: 2 });
    expect(await finding(system, never("3 failed"))).toMatchObject({ verdict: "holds", faults: 2, runs: 40 });
  });

  test("does not count the timeout that a lost message makes sure", async () => {
    expect(await endings(parallel(1, { cancel: false, timeouts: 0, drop: 1, faults: 1 }))).toEqual([
      "0 failed",
      "1 failed",
    ]);
  });

  test("allows that many slow waits, and a proof with one says how to get more", async () => {
    const lease = (options) =>
      program({ cancel: false, ...options }, async (world) => {
        for (const round of [1, 2]) {
          const start = Date.now();
          await world.pause("work");
          if (Date.now() - start < 60_000) return;
          world.mark(`expired ${round}`);
        }
      });
    expect((await proof(lease({}), never("expired 2"))).assumed[0]).toMatchObject({
      id: "slow-wait",
      paste: "faults: 2",
    });
    expect((await proof(lease({ faults: 2 }), never("expired 2"))).verdict).toBe("violated");
  });

  test.each([-1, 1.5, "2", 100])("cannot be %j", (faults) => {
    expect(() => program({ faults }, () => {})).toThrow("faults must be a whole number");
  });
});

describe("a verdict", () => {
  test("on four calls in parallel is about any number of timeouts", async () => {
    const found = await finding(parallel(4), ONCE, { runs: 1 });
    expect(found).toMatchObject({ verdict: "holds", faults: "any" });
    expect(found).not.toHaveProperty("left");
  });

  test("never claims any number of faults where the budgets limit them all", async () => {
    expect(await proof(parallel(2, { timeouts: 1, error: 1 }), ONCE)).toMatchObject({ verdict: "holds", faults: 2 });
  });

  test("holds after level 1, and says what is left of the next", async () => {
    const found = await finding(parallel(4), ONCE, { runs: 1, maxStates: 300 });
    expect(found).toMatchObject({ verdict: "holds", faults: 1, left: { faults: 2, option: "timeouts" } });
    expect(found.caveats).toContain("more-faults");
    const next = (await proof(parallel(4, { faults: 2 }), ONCE)).schedules - found.schedules;
    expect(Math.abs(Math.log2(found.left.schedules / next))).toBeLessThan(2);
  });

  test("never says that a witness does not exist while levels are left", async () => {
    const all = sometimes("all fail", ({ marks }) => marks.includes("4 failed"));
    const search = { search: "exhaustive", maxStates: 100 };
    expect(await finding(parallel(4, { cancel: false }), all, search)).toMatchObject({
      verdict: "inconclusive",
      faults: 0,
    });
    expect((await finding(parallel(4, { cancel: false }), all, { ...search, maxStates: 200 })).verdict).toBe(
      "inconclusive",
    );
    expect((await proof(parallel(4, { cancel: false, faults: 1 }), all)).verdict).toBe("violated");
  });

  test("needs the sum of the budgets, and otherwise names the level that was finished", async () => {
    const found = await finding(parallel(3, { drop: 1, error: 1 }), ONCE, { search: "exhaustive", maxStates: 30 });
    expect(found).toMatchObject({ verdict: "passed", faults: 0, left: { faults: 1 } });
    expect(found.reason).toMatch(
      /Every run with no faults was covered\. The runs with up to 1 fault need about [\d,]+ more/,
    );
  });

  test("on a cancelled run that yields past an older wait needs every level", async () => {
    const system = program({}, async (world) => {
      const calls = ["a", "b", "c"].map((id) => world.call(id, { key: id }).catch(() => {}));
      await Promise.race([
        Promise.all(calls),
        new Promise((resolve) => world.signal.addEventListener("abort", resolve)),
      ]);
      for (let turn = 0; world.signal.aborted && turn < 5; turn++) await new Promise((resolve) => setTimeout(resolve));
      if (!world.signal.aborted || world.choose("wait", [true])) await Promise.all(calls);
    });
    const lateCancel = { ...programProperties["stops-promptly"], predicate: () => true };
    expect(await finding(system, lateCancel, { runs: 1, maxStates: 400 })).toMatchObject({
      verdict: "passed",
      caveats: ["yield-past-level"],
    });
  });
});

describe("the order of a proof", () => {
  test("puts fewer faults first", async () => {
    const system = program({ cancel: false }, async (world) => {
      const calls = await Promise.allSettled(["a", "b"].map((id) => world.call(id, { key: id })));
      for (let turn = 0; calls.every(({ value }) => value) && turn < 4; turn++) await world.pause("think");
      world.mark("done");
    });
    const session = system.open();
    const [{ path }] = await session.prove([never("done")], { schedules: 100, pacer });
    session.close();
    expect(labels({ path }).filter((label) => label.includes("timeout"))).toEqual([]);
  });

  test("reaches a late step as early as a first one", async () => {
    const system = program({ timeouts: false }, async (world) => {
      for (let turn = 0; turn < 20; turn++) {
        await Promise.all(["a", "b"].map((label) => world.pause(label, turn === 19 ? {} : { signal: world.signal })));
        world.effect(`turn-${turn}`);
      }
    });
    const found = await finding(system, "no-dispatch-after-cancel", { search: "exhaustive", maxStates: 100 });
    expect(found.verdict).toBe("violated");
  });
});

describe("a proof that will not fit", () => {
  const fake = fakeClock();
  const huge = (seconds = 0) =>
    program({ timeouts: false }, async (world) => {
      fake.time += seconds;
      world.effect("charge");
      for (let turn = 0; turn < 12; turn++) await Promise.all(["a", "b", "c"].map((label) => world.pause(label)));
    });
  const small = (system) => ({ open: () => ({ ...system.open(), effort: { autoSchedules: 500 } }) });

  test("stops well before its budget", async () => {
    const found = await finding(small(huge()), ONCE, { runs: 1 });
    expect(found).toMatchObject({
      verdict: "passed",
      reason: expect.stringContaining("would pass its limit"),
      left: { faults: 0 },
    });
    expect(found.schedules).toBeLessThan(200);
  });

  test("does not use up the time limit", async () => {
    const found = await finding(small(huge(0.01)), ONCE, { runs: 1, deadline: deadlineIn(100, 0) });
    expect(found).toMatchObject({ verdict: "passed", reason: expect.stringContaining("would pass the time limit") });
    expect(fake.time).toBeLessThan(10);
  });
});

test("a counterexample is reported while the proof of the other properties goes on", async () => {
  let executions = 0;
  const system = program({}, async (world) => {
    executions += 1;
    await Promise.allSettled(["a", "b", "c"].map((id) => world.call(id, { key: id })));
  });
  const seenAfter = {};
  const onFinding = ({ verdict }) => Object.assign(seenAfter, { [verdict]: executions });
  const list = [properties[ONCE], properties["no-dispatch-after-cancel"]];
  await verify(system.open(), list, { search: "exhaustive", seed: "", suite: "", onFinding });
  expect(seenAfter.violated).toBeLessThan(seenAfter.holds / 4);
});
