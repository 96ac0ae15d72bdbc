import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { replay } from "../../checker/replay.ts";
import {
  agentModel,
  always,
  check,
  forAll,
  leadsTo,
  play,
  policies,
  program,
  properties,
  sometimes,
} from "../../index.ts";
import { noColors } from "../../report/terminal.ts";
import { replayText } from "../../report/text/replay.ts";
import { fair, find, outcomeOf, single } from "../checker/support.ts";

const once = properties["no-duplicate-effects"];
/** Items above 4 are retried with no key. */
const checkout = (basket) =>
  program({ provider: "plain", cancel: false, microtasks: 0 }, async (world) => {
    for (const [index, item] of basket.entries()) {
      const charge = () => world.call(`item-${index}`);
      await charge().catch(() => item > 4 && charge().catch(() => {}));
    }
  });
const holding = (n) =>
  single({ context: { n }, initial: "a", states: { a: { on: { go: "b" } }, b: {} } }, [fair("go")]);
const nOf = ({ actors }) => actors.m.context.n;
const small = always("small", (view) => view.actors.m.matches("a") || nOf(view) < 50);
const quick = { search: "auto", runs: 100 };

function folder() {
  const out = mkdtempSync(join(tmpdir(), "stopcheck-"));
  onTestFinished(() => rmSync(out, { recursive: true }));
  return out;
}

// fast-check 5 needs Node 22.
const versions = Number.parseInt(process.versions.node, 10) >= 22 ? ["fast-check", "fast-check-5"] : ["fast-check"];

test.each(versions)("with %s, the value and the schedule shrink, and the saved file replays", async (name) => {
  const { array, nat } = await import(name);
  const out = folder();
  const suite = { name: "s", system: forAll(array(nat(9), { maxLength: 4 }), checkout), properties: [once] };
  const { counterexample } = (await check(suite, { out, seed: "a" })).results[0];
  expect(counterexample.story[0]).toEqual({ lane: "input", text: "is [5]" });
  expect(counterexample.steps.length).toBe((await find(checkout([5]), once)).path.steps.length + 1);
  expect(JSON.parse(readFileSync(counterexample.file, "utf8")).steps[0]).toMatchObject({ value: "[5]" });
  expect((await check(suite, { out })).results[0]).toMatchObject({ verdict: "violated", replayed: true });
  expect((await play(suite.system, counterexample.steps)).at(-1).view.ledger.calls[0].effects).toBe(2);
});

test("a changed arbitrary replays a value that it still has, and says so if it does not", async () => {
  const out = folder();
  const suiteOf = (arbitrary) => ({ name: "s", system: forAll(arbitrary, holding), properties: [small] });
  const { counterexample } = (await check(suiteOf(fc.nat(100)), { out, seed: "a" })).results[0];
  expect((await check(suiteOf(fc.nat(100_000)), { out })).results[0].replayed).toBe(true);
  const narrow = suiteOf(fc.nat(10));
  const { results, warnings } = await check(narrow, { out });
  expect([results[0].verdict, warnings[0]]).toEqual([
    "passed",
    expect.stringContaining("no longer gives the value 50"),
  ]);
  const played = await replay(narrow.system.open(), small, counterexample);
  expect(replayText({ ...played, ...played.path, suite: "s", property: "p", story: [] }, noColors)).toContain(
    "no longer gives the value 50",
  );
});

test("a value that is not JSON replays from its seed, in a forAll within a forAll", async () => {
  const sets = fc.nat(100).map((n) => new Set([n]));
  const system = forAll(fc.constant(10n), (big) => forAll(sets, ([n]) => holding(n + Number(big))));
  const { path } = await find(system, small, quick);
  expect(path.steps.map(({ value }) => value)).toEqual(["10n", "new Set([40])", undefined]);
  expect(await outcomeOf(system, small, path)).toBe("violates");
});

test("a loop's place counts the value's step", async () => {
  const system = forAll(fc.nat(100), holding);
  const property = leadsTo(
    "p",
    (view) => nOf(view) > 20,
    () => false,
  );
  const { path } = await find(system, property, quick);
  expect([path.steps[0].value, path.loop]).toEqual(["21", 2]);
  expect((await replay(system.open(), property, path)).explanation).toContain("after step 1");
});

test.each(["random", "auto", "exhaustive"])("nothing holds: %s", async (search) => {
  const system = forAll(fc.constantFrom(1, 2), holding);
  const verdictOf = async (property) => (await find(system, property, { search })).verdict;
  expect(await find(system, small, { search })).toMatchObject({
    verdict: "passed",
    reason: expect.stringContaining("2 generated values"),
  });
  expect(await verdictOf(sometimes("two", (view) => nOf(view) === 2))).toBe("passed");
  expect(await verdictOf(sometimes("three", (view) => nOf(view) === 3))).toBe("inconclusive");
  expect(
    await verdictOf(
      leadsTo(
        "two",
        (view) => nOf(view) === 2,
        () => true,
      ),
    ),
  ).toBe("passed");
  expect(
    await verdictOf(
      leadsTo(
        "three",
        (view) => nOf(view) === 3,
        () => true,
      ),
    ),
  ).toBe("inconclusive");
});

test("a property says nothing only if no value gives it anything to check", async () => {
  expect((await find(forAll(fc.constantFrom([], [1]), checkout), once, quick)).verdict).toBe("passed");
  expect((await find(forAll(fc.constant([]), checkout), once, quick)).verdict).toBe("inconclusive");
});

test("one value's doubt, mistake or unfinished proof is not lost among the others", async () => {
  const ids = fc.constantFrom("charge", "chrage", "charge");
  const reporting = (id) =>
    program({ cancel: false, timeouts: false }, async (world) => {
      await world.call("charge");
      world.report(id, "completed");
    });
  const doubted = await find(forAll(ids, reporting), once, quick);
  expect([doubted.verdict, doubted.reason]).toEqual([
    "inconclusive",
    expect.stringContaining('With the value "chrage"'),
  ]);
  const misspelt = always("p", (view) => nOf(view) === 1 || !view.actors.m.matches("c"));
  expect((await find(forAll(fc.constantFrom(1, 2), holding), misspelt, quick)).verdict).toBe("inconclusive");
  const models = forAll(fc.constantFrom(1, 3), (calls) =>
    agentModel({ policy: policies.cooperative, calls, parallel: calls }),
  );
  const cut = await find(models, once, { maxStates: 100 });
  expect([cut.verdict, cut.reason]).toEqual(["inconclusive", expect.stringContaining("With the value 3")]);
});

test("an interrupted search is inconclusive", async () => {
  const stop = new AbortController();
  const system = forAll(fc.nat(40), (n) => {
    if (n > 20) stop.abort();
    return holding(n);
  });
  expect((await find(system, small, { search: "random", signal: stop.signal })).verdict).toBe("inconclusive");
});

test("an error is shrunk and saved with its value", async () => {
  const out = folder();
  const system = forAll(fc.nat(100), (n) =>
    program({ cancel: false, timeouts: false }, async (world) => {
      await world.call("charge");
      if (n > 6) throw new TypeError("too many");
    }),
  );
  for (const replayed of [undefined, true]) {
    const error = await check({ name: "s", system, properties: [once] }, { out }).catch((thrown) => thrown);
    const [result] = error.report.results;
    expect([result.counterexample.story[0].text, result.counterexample.error, result.replayed]).toEqual([
      "is 7",
      "throw",
      replayed,
    ]);
    expect(error.message).toMatch(/too many.*input generate \(value 7/s);
  }
});

test.each([
  [() => forAll([1], holding), "needs a fast-check arbitrary"],
  [() => forAll(fc.nat(), fc.nat(), holding), "needs one arbitrary"],
  [() => forAll(fc.constant(1), () => undefined), "returned undefined for the value 1"],
  [() => forAll(fc.constant(1), (n) => n.a.b), "threw for the value 1"],
  [
    () =>
      forAll(
        fc.nat().map((n) => n.a.b),
        holding,
      ),
    "The arbitrary of forAll() threw",
  ],
  [() => forAll(fc.tuple(fc.constant(1)), (list) => program({}, () => list.pop())), "changed its value from [1] to []"],
])("bad input is named: %#", async (make, message) => {
  await expect((async () => find(make(), once, quick))()).rejects.toThrow(message);
});

test.each([fc.gen(), fc.record({ g: fc.gen() })])("fc.gen() is refused by name (%#)", (arbitrary) => {
  const { family } = forAll(arbitrary, () => holding(1)).open();
  expect(() => family.draw(1)).toThrow("forAll() cannot use fc.gen()");
});
