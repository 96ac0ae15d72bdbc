// A proof in parts against the same proof in one piece.

import { expect, test, vi } from "vitest";
import { doubtIn, standing, union } from "../../checker/caveat.ts";
import { addParts, dealtAlike, wholeOf } from "../../checker/parts.ts";
import { findingOf } from "../../checker/verdict.ts";
import { verify } from "../../checker/verify.ts";
import { always, leadsTo, program, programProperties, properties, sometimes } from "../../index.ts";

// With an early deal, small programs are split too.
vi.mock("../../checker/search/sharing.ts", () => ({ SHARED_SCHEDULES: 8 }));

const search = { search: "exhaustive", seed: "", suite: "parts" };
const shown = ({ property, verdict, reason, bounds, blindSpots, faults, path }) => ({
  property,
  verdict,
  reason,
  bounds,
  blindSpots,
  faults,
  path,
});

/** For each property, the evidence of each part. */
async function partsOf(system, list, count, options = {}) {
  const parts = list.map(() => []);
  const onEvidence = (property, evidence) => parts[list.indexOf(property)].push(evidence);
  for (let index = 1; index <= count; index++) {
    const findings = await verify(system.open(), list, { ...search, ...options, part: { index, count }, onEvidence });
    if (count > 1) expect(findings.map(({ verdict }) => verdict)).not.toContain("holds");
  }
  return parts;
}

function merged(property, parts) {
  return findingOf(property, wholeOf(addParts(parts), union(...parts.map(({ caveats }) => caveats))));
}

/** Returns the findings, which must be the same for every split. */
async function compare(system, list, { counts = [3], ...options } = {}) {
  const whole = await verify(system.open(), list, { ...search, ...options });
  for (const count of counts) {
    const parts = await partsOf(system, list, count, options);
    expect(parts.every(dealtAlike)).toBe(true);
    expect(list.map((property, index) => shown(merged(property, parts[index])))).toEqual(whole.map(shown));
  }
  return whole;
}

const verdicts = (findings) => findings.map(({ verdict }) => verdict);
const marked =
  (mark) =>
  ({ marks }) =>
    marks.includes(mark);
const never = (mark) => always(`never ${mark}`, (view) => !marked(mark)(view));
const quiet = { cancel: false, timeouts: false };

/** Runs `leaf` with each of 32 words of five binary digits. */
const tree = (leaf, options = quiet) =>
  program(options, (world) => leaf(world, [1, 2, 3, 4, 5].map((n) => world.choose(`digit ${n}`, [0, 1])).join("")));

test("a violation deep in the tree, the first of several, a witness and a trigger", async () => {
  const system = tree((world, word) => {
    if (word === "10110") world.mark("deep");
    if (word.endsWith("11") && word !== "00011") world.mark("often");
    if (word === "01101") world.mark("asked");
  });
  const found = await compare(
    system,
    [
      never("deep"),
      never("often"),
      never("at all"),
      sometimes("deep", marked("deep")),
      sometimes("at all", marked("at all")),
      leadsTo("asked, so ended", marked("asked"), ({ ledger }) => ledger.ended),
      leadsTo("asked, so answered", marked("asked"), marked("answered")),
      leadsTo("never triggered", marked("at all"), marked("answered")),
    ],
    { counts: [1, 2, 5] },
  );
  expect(verdicts(found).join(" ")).toBe("violated violated holds holds violated holds violated inconclusive");
});

test("a violation that needs an offset", async () => {
  const system = program({ timeouts: false, microtasks: 100 }, async (world) => {
    await Promise.all(["a", "b"].map((id) => world.call(id, { key: id })));
    const { aborted } = world.signal;
    await null;
    await null;
    if (aborted !== world.signal.aborted) world.mark("between");
  });
  const [offset, other] = await compare(system, [never("between"), properties["no-duplicate-effects"]]);
  expect(verdicts([offset, other])).toEqual(["violated", "holds"]);
  expect(JSON.stringify(offset.path)).toContain("microtask");
});

test("a violation that needs two faults, beside one that needs three", async () => {
  const system = program({ cancel: false }, async (world) => {
    const calls = await Promise.allSettled(["a", "b", "c"].map((id) => world.call(id, { key: id })));
    world.mark(`${calls.filter(({ status }) => status === "rejected").length} failed`);
  });
  const found = await compare(system, [never("2 failed"), never("3 failed"), never("4 failed")]);
  expect(verdicts(found)).toEqual(["violated", "violated", "holds"]);
});

test("a late body, which only some histories show to matter", async () => {
  const system = program({ timeouts: false, microtasks: 0 }, async (world) => {
    const word = [1, 2, 3].map((n) => world.choose(`digit ${n}`, [0, 1])).join("");
    const response = await world.fetch("https://shop.example/pay", { method: "POST", signal: world.signal });
    if (word === "101") await response.text().catch(() => world.mark("torn"));
  });
  expect(verdicts(await compare(system, [never("torn"), never("at all")]))).toEqual(["violated", "holds"]);
});

test("what one history does is lacking in no split", async () => {
  const options = { ...quiet, provider: { rare: "plain", "*": "idempotent" } };
  const system = tree(
    (world, word) => word === "10110" && world.call("rare").then(() => world.report("rare", "completed")),
    options,
  );
  const [found] = await compare(system, [properties["no-duplicate-effects"]]);
  expect(found.verdict).toBe("holds");
});

test("a doubt that takes the runs of two parts is raised", async () => {
  const system = tree(async (world, word) => {
    if (word === "10110") await world.call("charge");
    if (word === "11001") world.report("payment", "completed");
  });
  const [parts] = await partsOf(system, [never("at all")], 5);
  expect(parts.filter(({ caveats }) => doubtIn(caveats))).toEqual([]);
  expect(merged(never("at all"), parts)).toMatchObject({
    verdict: "inconclusive",
    caveats: ["misnamed-report"],
    reason: expect.stringMatching(/payment.*charge/),
  });
});

test("what one history keeps from being checked is not checked in any split", async () => {
  const system = tree(
    async (world, word) => {
      if (word !== "10110") return;
      const call = world.call("charge").catch(() => {});
      await new Promise((resolve) => world.signal.addEventListener("abort", resolve));
      await Promise.race([call, new Promise((resolve) => setTimeout(resolve, 0))]);
    },
    { timeouts: 0, microtasks: 0 },
  );
  const [parts] = await partsOf(system, [never("at all")], 3);
  const { needs } = programProperties["stops-promptly"];
  const lacking = (caveats) => standing(caveats, needs).some(({ id }) => id === "held-back-yield");
  expect(parts.filter(({ caveats }) => lacking(caveats))).toHaveLength(1);
  expect(lacking(union(...parts.map(({ caveats }) => caveats)))).toBe(true);
});

test("the budget is for all the parts together", async () => {
  const system = tree(() => {});
  for (const [maxStates, verdict] of [
    [31, "inconclusive"],
    [32, "holds"],
  ]) {
    const [whole] = await verify(system.open(), [never("at all")], { ...search, maxStates });
    const [parts] = await partsOf(system, [never("at all")], 3, { maxStates });
    expect(verdicts([whole, merged(never("at all"), parts)])).toEqual([verdict, verdict]);
  }
});

test("one part that is cut short or interrupted weakens the whole, and other work is noticed", async () => {
  const property = never("at all");
  const [[first, second]] = await partsOf(
    tree(() => {}),
    [property],
    2,
  );
  const cut = (part, faults) => ({ ...part, proof: { ...part.proof, cut: "Cut.", faults } });
  expect(merged(property, [first, second])).toMatchObject({ verdict: "holds", faults: "any" });
  expect(merged(property, [first, cut(second)]).verdict).toBe("inconclusive");
  expect(merged(property, [cut(first, 0), cut(second, 1)])).toMatchObject({ verdict: "passed", faults: 0 });
  expect(merged(property, [first, { ...second, proof: undefined, interrupted: true }]).reason).toMatch(/interrupted/);
  const other = program(quiet, (world) => [1, 2, 3, 4].map((n) => world.choose(`digit ${n}`, [0, 1, 2])));
  const [[, stranger]] = await partsOf(other, [property], 2);
  expect(dealtAlike([first, stranger])).toBe(false);
});

test("another run that gives up on a flag is doubted in a split proof too", async () => {
  const chat = async (world) => {
    await world.pause("first");
    if (!world.signal.aborted) await world.pause("second");
  };
  const system = tree((world, word) => word === "10110" && world.otherRun("chat", () => chat(world)), {
    microtasks: 0,
  });
  const property = programProperties["spares-other-runs"];
  const [parts] = await partsOf(system, [property], 3);
  expect(merged(property, parts)).toMatchObject({ verdict: "inconclusive", caveats: ["early-end"] });
});
