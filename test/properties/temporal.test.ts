import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { assign, createMachine } from "xstate";
import { agentModel, always, check, everyStep, leadsTo, monitor, policies, program, statecharts } from "../../index.ts";
import { eventsOf, fair, find, outcomeOf, single } from "../checker/support.ts";

const searches = ["random", "auto", "exhaustive"];
const is = (state) => (view) => view.actors.m.matches(state);
const marked = (mark) => (view) => view.marks.includes(mark);
const counting = (counts, most) =>
  monitor("few", { initial: 0, next: (n, _, step) => n + Number(counts(step)), holds: (n) => n <= most });
const toggle = (types = [fair("flip")]) =>
  single(
    {
      context: { list: [] },
      initial: "off",
      states: { off: { on: { flip: "on" } }, on: { on: { flip: "off", poke: { actions: assign({}) } } } },
    },
    types,
  );
const charging = (options = {}) =>
  program({ microtasks: 0, ...options }, async (world) => {
    await world.call("charge", { signal: world.signal });
  });

describe("leadsTo", () => {
  test.each(searches)("asks for the goal each time, not once: %s", async (search) => {
    const states = {
      a: { on: { go: "done" } },
      done: { on: { go: "b" } },
      b: { on: { go: "c" } },
      c: { on: { go: "d" } },
    };
    const system = single({ initial: "a", states: { ...states, d: { on: { go: "c" } } } }, [fair("go")]);
    const { path } = await find(
      system,
      leadsTo("p", (view) => is("a")(view) || is("b")(view), is("done")),
      { search },
    );
    expect([path.steps.length, path.loop]).toEqual([5, 3]);
  });

  test("only a fair step is forced", async () => {
    const property = leadsTo("p", is("on"), is("off"));
    expect((await find(toggle([fair("flip"), fair("poke")]), property)).verdict).toBe("holds");
    expect((await find(toggle(["flip"]), property)).path).toMatchObject({ loop: 1 });
  });

  test.each(searches)("a trigger that is never true is inconclusive: %s", async (search) => {
    const property = leadsTo(
      "p",
      ({ ledger }) => ledger.calls.length > 5,
      () => true,
    );
    for (const system of [charging(), agentModel({ policy: policies.cooperative, calls: 1 })]) {
      const { verdict, reason } = await find(system, property, { search, runs: 10 });
      expect([verdict, reason]).toEqual(["inconclusive", expect.stringContaining('The trigger of "p"')]);
    }
  });

  test("finds a program that polls on after the cancel", async () => {
    const polling = (stops) =>
      program({ microtasks: 0, maxSteps: 6 }, async (world) => {
        while (!(stops && world.signal.aborted)) await new Promise((resolve) => setTimeout(resolve, 10));
      });
    const property = leadsTo(
      "p",
      ({ ledger }) => ledger.cancelled,
      ({ ledger }) => ledger.ended,
    );
    const { path } = await find(polling(false), property, { search: "auto", runs: 10 });
    expect(await outcomeOf(polling(false), property, path)).toBe("violates");
    expect((await find(polling(true), property, { search: "auto", runs: 30, maxStates: 50 })).verdict).toBe("passed");
    expect((await find(charging(), property)).verdict).toBe("holds");
  });

  test("a goal that comes and goes in the unseen rest of a long run is no violation", async () => {
    const system = program({ cancel: false, maxSteps: 20 }, async (world) => {
      for (;;) {
        world.mark("tick");
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
    });
    const property = leadsTo(
      "p",
      ({ marks }) => marks.length % 7 !== 0,
      ({ marks }) => marks.length % 7 === 0,
    );
    expect((await find(system, property, { search: "auto", runs: 20, maxStates: 50 })).verdict).toBe("passed");
  });

  test("a goal that is still owed where the constraint ends is not decided", async () => {
    const config = { initial: "a", states: { a: { on: { go: "b" } }, b: { on: { go: "c" } }, c: {} } };
    const system = single(config, [fair("go")], { constraint: is("a") });
    expect((await find(system, leadsTo("p", is("a"), is("c")))).reason).toContain("leave the constraint");
    expect((await find(system, leadsTo("p", is("a"), is("b")))).verdict).toBe("holds");
  });

  test("a misspelt state in the trigger is named", async () => {
    expect((await find(toggle(), leadsTo("p", is("onn"), is("off")))).reason).toContain('Did you mean "on"?');
  });
});

describe("everyStep and monitor", () => {
  test.each(searches)("see a step that changes nothing, each time: %s", async (search) => {
    const system = toggle([fair("flip"), "poke"]);
    const inRow = { initial: 0, next: (n, _, step) => (step.event === "poke" ? n + 1 : 0), holds: (n) => n < 4 };
    expect(eventsOf(await find(system, monitor("p", inRow), { search }))).toEqual(["flip", ...Array(4).fill("poke")]);
    const never = everyStep("p", (_, __, step) => step.event !== "poke");
    expect(eventsOf(await find(system, never, { search }))).toEqual(["flip", "poke"]);
  });

  test("tell symmetric actors apart", async () => {
    const machine = createMachine({ initial: "a", states: { a: { on: { go: "b" } }, b: {} } });
    const go = [{ type: "go" }];
    const system = statecharts({
      actors: { x: machine, y: machine },
      inputs: { x: go, y: go },
      symmetry: [["x", "y"]],
    });
    for (const [first, second] of ["xy", "yx"]) {
      const property = everyStep("p", (before, _, step) => step.actor !== second || before.actors[first].matches("a"));
      expect((await find(system, property)).path.steps.map(({ actor }) => actor)).toEqual([first, second]);
    }
  });

  test("see an answer that the agent model's tool ignores", async () => {
    const system = agentModel({ policy: policies.cooperative, provider: "plain", calls: 1 });
    const property = everyStep("p", ({ ledger }, _, step) => !(ledger.ended && step.message === "receipt"));
    const { path } = await find(system, property);
    expect(await outcomeOf(system, property, path)).toBe("violates");
  });

  test.each([
    ["disconnect", (step) => step.action === "disconnect"],
    ["late body", (step) => step.body === "late"],
    ["drop", (step) => step.connection === "closed"],
  ])("see a program's %s, which other proofs skip", async (_, counts) => {
    const system = program({ microtasks: 0, cancel: false }, async (world) => {
      await world.fetch("https://shop.example/charge", { method: "POST" }).catch(() => {});
    });
    expect(counts((await find(system, counting(counts, 0))).path.steps.at(-1))).toBe(true);
  });

  test("see what happens after a program's end", async () => {
    const quiet = everyStep("p", ({ ledger }, _, step) => !(ledger.ended && step.action === "commit"));
    expect((await find(charging(), quiet)).verdict).toBe("violated");
    expect((await find(charging({ cancel: false, timeouts: false }), quiet)).verdict).toBe("holds");
  });

  test("a run past maxSteps is neither proved nor taken for one big step", async () => {
    const system = program({ cancel: false, maxSteps: 10 }, async (world) => {
      for (let round = 0; round < 20; round++) {
        await new Promise((resolve) => setTimeout(resolve, 10));
        world.mark(`round ${round}`);
      }
    });
    const one = everyStep("p", (before, after) => after.marks.length - before.marks.length <= 1);
    for (const property of [one, counting(() => true, 15), leadsTo("p", marked("round 0"), marked("round 19"))]) {
      expect(await find(system, property)).toMatchObject({
        verdict: "inconclusive",
        reason: expect.stringContaining("maxSteps"),
      });
    }
  });

  test("the first state must hold", async () => {
    expect(
      (
        await find(
          toggle(),
          counting(() => true, -1),
        )
      ).path,
    ).toEqual({ steps: [] });
  });

  test.each([
    [0, (n) => n + 1, 'The state of the monitor "log" has had'],
    ["x", (text) => text + text, 'The state of the monitor "log" grew past'],
  ])("a state that grows for ever is named", async (initial, next, reason) => {
    const finding = await find(toggle(), monitor("log", { initial, next, holds: () => true }), { maxStates: 200 });
    expect([finding.verdict, finding.reason]).toEqual(["inconclusive", expect.stringContaining(reason)]);
  });
});

test("counterexamples are saved and replayed, under the three kinds that reports have always had", async () => {
  const out = mkdtempSync(join(tmpdir(), "stopcheck-"));
  onTestFinished(() => rmSync(out, { recursive: true }));
  const suite = {
    name: "s",
    system: agentModel({ policy: policies.cooperative, provider: "plain", retry: "same-key", calls: 1 }),
    properties: [
      leadsTo(
        "sent",
        ({ ledger }) => ledger.calls[0].dispatches > 0,
        ({ ledger }) => ledger.calls[0].status === "completed",
      ),
      everyStep("quiet", (before, after) => before.ledger.cancelled === after.ledger.cancelled),
      counting((step) => step.action === "timeout", 1),
    ],
  };
  await check(suite, { out, seed: "a" });
  const { results } = await check(suite, { out });
  expect(results.map(({ kind, replayed, counterexample }) => [kind, replayed, counterexample.explanation])).toEqual([
    ["eventually", true, 'The trigger of "sent" is true after step 1, but from there on its goal never is.'],
    ["always", true, '"quiet" should be true of every step, but of the last it is false.'],
    ["always", true, 'The monitor "few" does not hold here: its state is 2.'],
  ]);
});

describe.each(["random", "exhaustive"])(
  "a function that breaks its contract is an error with the schedule: %s",
  (search) => {
    const fail = () => {
      throw new Error("oops");
    };
    const watching = (next, initial: unknown = 0) => monitor("p", { initial, next, holds: () => true });
    const remembering = () => {
      let seen = false;
      return (view) => {
        seen ||= is("on")(view);
        return seen;
      };
    };
    const withView = (predicate) => (_, view) => predicate(view);
    test.each([
      [
        "trigger throws",
        () => leadsTo("p", (view) => is("on")(view) && fail(), is("off")),
        /trigger of "p" threw: oops/,
      ],
      ["goal gives a number", () => leadsTo("p", is("on"), (view) => is("off")(view) || 1), /goal of "p" returned 1/],
      ["goal remembers", () => leadsTo("p", is("on"), remembering()), /not a function of its arguments/],
      ["always throws", () => always("p", (view) => is("off")(view) || fail()), /threw: oops/],
      ["step throws", () => everyStep("p", fail), /threw: oops/],
      ["step is random", () => everyStep("p", () => Math.random() < 2), /uses Math.random/],
      ["step changes the name", () => everyStep("p", (_, __, step) => delete step.actor), /threw: Cannot delete/],
      [
        "step changes a context",
        () => everyStep("p", ({ actors }) => actors.m.context.list.push(1) > 0),
        /changed an actor's/,
      ],
      ["holds throws", () => monitor("p", { initial: 0, next: () => 1, holds: (n) => !n || fail() }), /holds function/],
      ["next changes its state", () => watching((list) => list.push(1) && list, []), /next function of "p" threw/],
      ["next gives a Set", () => watching(() => new Set()), /holds Set.*plain objects/],
      ["next reads the clock", () => watching(() => Date.now() * 0), /uses Date.now/],
      ["next remembers", () => watching(withView(remembering())), /not a function of its arguments/],
    ])("%s", async (name, make, message) => {
      const states = {
        off: { on: { flip: name === "next remembers" ? "mid" : "on" } },
        mid: { on: { flip: "on" } },
        on: {},
      };
      const system = single({ context: { list: [] }, initial: "off", states }, [fair("flip")]);
      const error = await find(system, make(), { search }).catch((thrown) => thrown);
      expect(error.message).toMatch(message);
      expect(error.message).toMatch(/Schedule: 1\. m input/);
    });

    test("a program's ledger cannot be changed", async () => {
      const property = everyStep("p", (_, { ledger }) => ledger.calls.pop() === undefined);
      await expect(find(charging(), property, { search })).rejects.toThrow(/threw: .* Schedule: 1\./);
    });
  },
);

test("a property that compares stored times is not proved", async () => {
  const stamp = { actions: assign({ at: () => Date.now() }) };
  const system = single({ context: { at: 0, n: 1 }, entry: stamp.actions, on: { stamp } }, ["stamp"]);
  const [at, n] = ["at", "n"].map((field) => (view) => view.actors.m.context[field]);
  for (const property of [
    everyStep("p", (before, after) => at(before) === at(after)),
    monitor("p", { initial: 0, next: (_, view) => at(view), holds: () => true }),
    leadsTo(
      "p",
      (view) => at(view) > 1e12,
      () => true,
    ),
  ]) {
    expect((await find(system, property)).reason).toContain('depends on the time in "at"');
  }
  expect(
    (
      await find(
        system,
        everyStep("p", (before, after) => n(before) === n(after)),
      )
    ).verdict,
  ).toBe("holds");
});

test("a property that reads what a skipped action changes is not proved", async () => {
  const sent = [];
  const system = single({ on: { send: { actions: () => void sent.push(1) } } }, ["send"]);
  const verdicts = async (ok) => {
    const kinds = [
      everyStep("p", ok),
      leadsTo("p", () => true, ok),
      monitor("p", { initial: true, next: ok, holds: (fine) => fine }),
    ];
    const all = [];
    for (const property of kinds) all.push((await find(system, property)).verdict);
    return all;
  };
  expect(await verdicts(() => sent.length === 0)).toEqual(Array(3).fill("inconclusive"));
  expect(await verdicts(() => true)).toEqual(Array(3).fill("holds"));
});

test("arguments are checked where the property is made", () => {
  expect(() => leadsTo("p", () => true)).toThrow("its goal, the third argument");
  expect(() => everyStep("", () => true)).toThrow("needs a name");
  expect(() => monitor("p", { next: (n) => n, holds: () => true })).toThrow('needs "initial"');
  expect(() => monitor("p", { initial: new Map(), next: (n) => n, holds: () => true })).toThrow("plain objects");
  expect(() => monitor("p", { initial: 0, next: (n) => n, hold: () => true })).toThrow('Did you mean "holds"?');
});
