import { describe, expect, test } from "vitest";
import { always, eventually, sometimes } from "../../properties/define.ts";
import { CLEAN, check, events, linesOf } from "./helpers.ts";

const lateEffect = { "no-effect-after-cancel": "violated", "strict-compliance": "violated" };
const withField = (text, index, fields) => events(text).with(index, { ...events(text)[index], ...fields });

test.each([
  CLEAN,
  "dispatch a, dispatch a, commit a, status a completed, end, complete",
  "dispatch a, cancel, status a cancelled-before-commit, end, complete",
  "dispatch a, commit a, cancel, status a cancelled-outcome-unknown, status a reconciled-committed, end, complete",
])("passes %s", async (trace) => {
  expect((await check([trace])).not).toEqual({});
});

describe("a violation", () => {
  test("is cut down to the lines that matter", async () => {
    const trace =
      "dispatch a, commit a, status a completed, dispatch b, status b pending, cancel, " +
      "status b cancelled-before-commit, end, commit b, complete";
    const { of, not } = await check([trace]);
    expect(not).toEqual({ ...lateEffect, "honest-status": "violated", "no-orphans": "violated" });
    expect(linesOf(of["honest-status"])).toEqual(["f1:4", "f1:7", "f1:9"]);
    expect(linesOf(of["no-effect-after-cancel"])).toEqual(["f1:4", "f1:6", "f1:9"]);
    expect(of["no-orphans"].example.scenes.at(-1).data.ledger.calls).toMatchObject([{ id: "b", effectsAfterEnd: 1 }]);
  });

  test("that rests on an absence shows the line that vouches for it", async () => {
    const { of } = await check(["dispatch a, status a completed, end, complete"]);
    expect(linesOf(of["honest-status"])).toEqual(["f1:1", "f1:2", "f1:4"]);
  });

  test("is not replaced by one that leaving events out would make up", async () => {
    const list = [always("p", ({ ledger }) => !ledger.ended || ledger.calls.every((call) => call.effects === 1))];
    const { of } = await check(["dispatch a, commit a, dispatch b, commit b, commit b, end, complete"], { list });
    expect(of.p.example.scenes.at(-1).data.ledger.calls).toMatchObject([{ id: "b", effects: 2 }]);
  });

  test("is counted by run, and outweighs other runs' doubts", async () => {
    const twice = "dispatch a, commit a, commit a";
    const all = [events("dispatch a", "x"), events(twice, "y"), events(CLEAN, "z"), events(twice, "w")];
    const { of, runs } = await check([all.flat()]);
    expect(runs).toBe(4);
    expect(of["no-duplicate-effects"]).toMatchObject({ violatedRuns: 2, inconclusiveRuns: 1, example: { run: "y" } });
  });
});

describe("missing evidence", () => {
  test.each(["completed", "cancelled-before-commit"])("%s with no commit and no complete", async (status) => {
    const { of } = await check([`dispatch a, cancel, status a ${status}, end`]);
    expect(of["honest-status"]).toMatchObject({ verdict: "inconclusive" });
    expect(of["honest-status"].reason).toContain('No commit of a and no "complete"');
    expect(of["no-dispatch-after-cancel"].verdict).toBe("passed");
  });

  test("with no complete, a second commit cannot be ruled out", async () => {
    const { not } = await check(["dispatch a, commit a, status a completed, end"]);
    expect(not).toEqual({
      "no-duplicate-effects": "inconclusive",
      "no-orphans": "inconclusive",
      "authorized-compensation": "inconclusive",
    });
  });

  test("with no end, only what the provider alone decides can pass", async () => {
    const { of, not } = await check(["dispatch a, commit a, status a completed, complete"]);
    expect(new Set(Object.values(not))).toEqual(new Set(["inconclusive"]));
    const passed = Object.keys(of).filter((name) => of[name].verdict === "passed");
    expect(passed).toEqual(["no-duplicate-effects", "authorized-compensation"]);
    expect(of.settles).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining('No "end"') });
    expect((await check(["cancel, complete"])).not["no-dispatch-after-cancel"]).toBe("inconclusive");
  });

  test("what was recorded stays a violation", async () => {
    const { not } = await check(["dispatch a, cancel, status a cancelled-before-commit, commit a"]);
    expect(Object.keys(not).filter((name) => not[name] === "violated")).toEqual([
      ...Object.keys(lateEffect),
      "honest-status",
    ]);
  });

  test.each([
    [undefined, { "authorized-compensation": "inconclusive" }],
    [true, {}],
    [false, { "authorized-compensation": "violated" }],
  ])("an undo with authorized: %s", async (authorized, expected) => {
    const trace = "dispatch a, commit a, status a completed, cancel, undo a, status a compensated, end, complete";
    expect((await check([withField(trace, 4, { authorized })])).not).toEqual(expected);
  });

  test("a status can say that it holds no receipt, or that its tool lost track", async () => {
    expect((await check([withField(CLEAN, 2, { receipt: false })])).not).toEqual({ "honest-status": "violated" });
    const again = "dispatch a, status a pending, dispatch a, commit a, status a completed, end, complete";
    const repeated = { "read-only-reconciliation": "violated" };
    expect((await check([withField(again, 1, { lostTrack: true })])).not).toEqual(repeated);
    expect((await check([again.replace("pending", "unresolved")])).not).toEqual(repeated);
  });
});

describe("order", () => {
  const agent = "dispatch a @0, cancel @100, status a reconciled-committed @900, end @1000";
  const verdict = async (files, skew) => (await check(files, { skew })).of["no-effect-after-cancel"];

  test.each([
    [99, 0, "passed"],
    [100, 0, "inconclusive"],
    [101, 0, "violated"],
    [49, 50, "passed"],
    [50, 50, "inconclusive"],
    [150, 50, "inconclusive"],
    [151, 50, "violated"],
  ])("a commit at %i with a skew of %i, and the cancel at 100, is %s", async (time, skew, expected) => {
    const provider = `complete, commit a @${time}`;
    expect((await verdict([agent, provider], skew)).verdict).toBe(expected);
    expect((await verdict([provider, agent], skew)).verdict).toBe(expected);
  });

  test("the reason names both events", async () => {
    expect((await verdict([agent, "commit a @120, complete"], 50)).reason).toBe(
      'Run "r1": The order of the commit of a (f2:1) and the cancel (f1:2) is not known: ' +
        "they are 20 ms apart, within the skew of 50 ms.",
    );
  });

  test("in one file, lines break ties, and the skew lies between agent and provider", async () => {
    expect((await verdict([`${agent}, commit a @100, complete`], 0)).verdict).toBe("violated");
    expect((await verdict([`commit a @100, ${agent}, complete`], 0)).verdict).toBe("passed");
    expect((await verdict([`${agent}, commit a @120, complete`], 50)).verdict).toBe("inconclusive");
    const { not } = await check(["cancel @1, dispatch a @2, end @3, complete"], { skew: 50 });
    expect(not["no-dispatch-after-cancel"]).toBe("violated");
  });

  test("files without times are not ordered, except that a commit follows its dispatch", async () => {
    const unknown = await verdict(["dispatch a, cancel, end", "commit a, complete"], 0);
    expect(unknown).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining("a time is missing") });
    expect((await verdict(["cancel, dispatch a, end", "commit a, complete"], 0)).verdict).toBe("violated");
  });

  test("a line with no time lies between its neighbours, unless the file is out of order", async () => {
    const timeless = "dispatch a @0, cancel, end @100";
    expect((await verdict([timeless, "commit a @50, complete"], 0)).verdict).toBe("inconclusive");
    expect((await verdict([timeless, "commit a @101, complete"], 0)).verdict).toBe("violated");
    expect((await verdict(["dispatch a @0, cancel, commit a @5, end @9, complete"], 0)).verdict).toBe("violated");
    expect((await verdict(["end @9, cancel, commit a @5, dispatch a @0, complete"], 0)).verdict).toBe("inconclusive");
  });

  test("a time with no zone is not compared with a nearby time that has one", async () => {
    const cancel = (time) => [...events("dispatch a"), { ...events("cancel")[0], time }, ...events("end")];
    const commit = [{ ...events("commit a")[0], time: "2026-01-05T10:00:00" }, ...events("complete")];
    expect((await verdict([cancel("2026-01-05T11:00:00Z"), commit], 0)).reason).toContain("has a zone");
    expect((await verdict([cancel("2026-01-05T11:00:00"), commit], 0)).verdict).toBe("passed");
    expect((await check([commit])).warnings).toEqual([expect.stringContaining("f1, line 1: the time has no zone")]);
  });

  test("a commit stamped before its dispatch shows that the clocks cannot be compared", async () => {
    const { not, warnings } = await check(["dispatch a @100, cancel @101, end @102", "commit a @50, complete"]);
    expect(not["no-effect-after-cancel"]).toBe("inconclusive");
    expect(warnings).toEqual([expect.stringContaining("f2:1: the commit is stamped before its dispatch")]);
  });

  test("seconds among milliseconds are refused", async () => {
    await expect(check(["cancel @1767607200000", "commit a @1767607201"])).rejects.toThrow("Is one in seconds?");
  });
});

describe("an event delivered twice", () => {
  const twice = (ids) =>
    [...events(CLEAN), ...events("commit a @20")].map((event, i) => ({ ...event, eventId: ids[i] }));

  test("is not known from two events", async () => {
    const { of } = await check([twice({})]);
    expect(of["no-duplicate-effects"]).toMatchObject({ verdict: "inconclusive" });
    expect(of["no-duplicate-effects"].reason).toContain("(f1:6) is a new event or a copy of f1:2");
  });

  test("unless they have IDs", async () => {
    expect((await check([twice({ 1: "e", 5: "e" })])).not).toEqual({});
    expect((await check([twice({ 1: "e", 5: "f" })])).not).toEqual({ "no-duplicate-effects": "violated" });
  });
});

describe("a user's property", () => {
  const verdict = async (property, ...files) => (await check(files, { list: [property] })).of.p;
  const total = (ledger, field) => ledger.calls.reduce((sum, call) => sum + call[field], 0);

  test("needs complete only if it reads what the provider writes", async () => {
    const trace = "dispatch a, commit a, dispatch b, commit b, end";
    const atMost = (field, limit) => always("p", ({ ledger }) => total(ledger, field) <= limit);
    expect((await verdict(atMost("dispatches", 2), trace)).verdict).toBe("passed");
    expect((await verdict(atMost("effects", 1e6), trace)).verdict).toBe("inconclusive");
    expect((await verdict(atMost("effects", 2), `${trace}, complete`)).verdict).toBe("passed");
    expect((await verdict(atMost("effects", 1), trace)).verdict).toBe("violated");
    expect((await verdict(atMost("dispatches", 2), "dispatch a, complete")).verdict).toBe("inconclusive");
  });

  test("is not violated by the mere lack of a log", async () => {
    const caused = always("p", ({ ledger }) => total(ledger, "effects") <= total(ledger, "dispatches"));
    expect((await verdict(caused, "commit a, complete")).verdict).toBe("inconclusive");
    expect((await verdict(caused, "dispatch a, commit a, commit b, complete")).verdict).toBe("inconclusive");
    expect((await verdict(caused, "dispatch a, commit a, commit b, end, complete")).verdict).toBe("violated");
    expect((await verdict(caused, "dispatch a, end", "commit a, complete")).verdict).toBe("passed");
  });

  test("cannot rest on a receipt or a source that was not recorded", async () => {
    const named = always("p", ({ ledger }) => ledger.calls.every(({ receipt }) => !receipt || receipt === "t-1"));
    expect((await verdict(named, CLEAN)).reason).toContain("The receipt of a was not recorded");
    expect((await verdict(named, withField(CLEAN, 2, { receipt: "t-1" }))).verdict).toBe("passed");
    const byUser = always("p", ({ ledger }) => ledger.cancelSource !== "parent-timeout");
    expect((await verdict(byUser, "cancel, end")).verdict).toBe("inconclusive");
    expect((await verdict(byUser, withField("cancel, end", 0, { source: "parent_timeout" }))).verdict).toBe("violated");
  });

  test("eventually is violated only by a finished run, and sometimes never", async () => {
    const acts = ({ ledger }) => total(ledger, "effects") > 0;
    expect((await verdict(eventually("p", acts), "dispatch a, commit a")).verdict).toBe("passed");
    expect((await verdict(eventually("p", acts), "dispatch a, end")).verdict).toBe("inconclusive");
    expect((await verdict(eventually("p", acts), "dispatch a, end, complete")).verdict).toBe("violated");
    expect(linesOf(await verdict(sometimes("p", acts), CLEAN))).toEqual(["f1:1", "f1:2"]);
    expect((await verdict(sometimes("p", acts), "dispatch a, end, complete")).verdict).toBe("inconclusive");
  });

  test("that reads actors, or gives no boolean, is an error", async () => {
    expect(
      (
        await verdict(
          always("p", ({ actors }) => !actors),
          CLEAN,
        )
      ).error,
    ).toContain('has no part "actors"');
    expect(
      (
        await verdict(
          always("p", async () => true),
          CLEAN,
        )
      ).error,
    ).toContain("a promise");
  });

  test("with too many orders to try is inconclusive", async () => {
    const files = Array.from({ length: 16 }, (_, index) => `dispatch c${index}, end, complete`);
    expect(
      (
        await verdict(
          always("p", () => true),
          ...files,
        )
      ).reason,
    ).toContain("too many possible orders");
  });
});

test("one run with thousands of calls is judged, and cut down", async () => {
  const calls = Array.from({ length: 3000 }, (_, i) => `dispatch c${i}, commit c${i}, status c${i} completed`);
  const { not, of } = await check([`${calls.join()}, commit c7, end, complete`]);
  expect(not).toEqual({ "no-duplicate-effects": "violated" });
  expect(linesOf(of["no-duplicate-effects"])).toEqual(["f1:22", "f1:23", "f1:9001"]);
});
