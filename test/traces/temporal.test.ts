import { expect, test } from "vitest";
import { everyStep, leadsTo, monitor } from "../../index.ts";
import { check } from "./helpers.ts";

const total = ({ ledger }, field) => ledger.calls.reduce((sum, call) => sum + call[field], 0);
const inRow = (action) =>
  monitor("p", { initial: 0, next: (n, _, step) => (step.action === action ? n + 1 : 0), holds: (n) => n <= 1 });
const list = {
  ends: leadsTo(
    "p",
    ({ ledger }) => ledger.cancelled,
    ({ ledger }) => ledger.ended,
  ),
  commits: leadsTo(
    "p",
    (view) => total(view, "dispatches") > 0,
    (view) => total(view, "effects") === total(view, "dispatches"),
  ),
  quiet: everyStep("p", ({ ledger }, _, step) => !(ledger.cancelled && step.action === "dispatch")),
  noCommit: everyStep("p", (_, __, step) => step.action !== "commit"),
  noLateEffect: everyStep(
    "p",
    (before, after) => !before.ledger.cancelled || total(after, "effects") === total(before, "effects"),
  ),
  oneDispatch: inRow("dispatch"),
  oneCancel: monitor("p", {
    initial: 0,
    next: (n, _, step) => n + Number(step.action === "cancel"),
    holds: (n) => n < 1,
  }),
  throws: everyStep("p", (_, __, step) => step.call.length > 0),
};
const judge = async (name, ...files) => (await check(files, { list: [list[name]] })).of.p;

test.each([
  ["ends", "dispatch a, cancel, end", "passed"],
  ["ends", "dispatch a, cancel", "inconclusive", 'No "end"'],
  ["ends", "dispatch a, end, complete", "inconclusive", "true in no run"],
  ["commits", "dispatch a, commit a, end, complete", "passed"],
  ["commits", "dispatch a, commit a, dispatch b, end, complete", "violated"],
  ["commits", "dispatch a, commit a, dispatch b, end", "inconclusive", '"complete"'],
  ["commits", "dispatch a, commit a, complete", "inconclusive", 'No "end"'],
  ["quiet", "dispatch a, cancel, end", "passed"],
  ["quiet", "dispatch a, cancel, dispatch b", "violated"],
  ["quiet", "dispatch a, cancel", "inconclusive", 'No "end"'],
  ["noCommit", "dispatch a, end, complete", "passed"],
  ["noCommit", "dispatch a, end", "inconclusive", '"complete"'],
  ["noCommit", "dispatch a, commit a", "violated"],
  ["noLateEffect", "dispatch a, cancel, commit a", "violated"],
  ["noLateEffect", "dispatch a, commit a, cancel, end", "inconclusive", '"complete"'],
  ["noLateEffect", "dispatch a, commit a, cancel, end, complete", "passed"],
  ["oneDispatch", "dispatch a, dispatch b, end, complete", "violated"],
  ["oneDispatch", "dispatch a, commit a, dispatch b, end, complete", "passed"],
  // A commit that was not recorded may have come between the two.
  ["oneDispatch", "dispatch a, dispatch b, end", "inconclusive", '"complete"'],
  ["oneCancel", "dispatch a, cancel", "violated"],
  ["oneCancel", "dispatch a, end", "passed"],
])("%s on %s is %s", async (name, events, verdict, reason = "") => {
  const finding = await judge(name, events);
  expect([finding.verdict, finding.reason ?? ""]).toEqual([verdict, expect.stringContaining(reason)]);
});

test("a run is violated only if every order is", async () => {
  const agent = "dispatch a @1, dispatch b @5, end @9";
  expect(await judge("oneDispatch", agent, "commit a @5, complete @9")).toMatchObject({
    verdict: "inconclusive",
    reason: expect.stringContaining("their times are equal"),
  });
  const { example } = await judge("oneDispatch", agent, "commit a @6, complete @9");
  expect(example.steps.map(({ action }) => action)).toEqual(["dispatch", "dispatch", "complete"]);
});

test("a predicate that throws is an error with the events", async () => {
  expect((await judge("throws", "dispatch a, cancel, end")).error).toMatch(/threw: .* 2\. agent cancel$/);
});
