import { describe, expect, test } from "vitest";
import { agentModel, always, definePolicy, policies, properties } from "../../index.ts";
import { find, reachable, valuesOf } from "../checker/support.ts";

const { cooperative, polling, shielded, reconciling, fenced, compensating } = policies;
const can = (options, predicate) =>
  reachable(agentModel({ cancel: "user-cancel", ...options }), ({ ledger }) => predicate(ledger, ...ledger.calls));

/** The statuses with which runs can end, as `first/second`. */
async function endings(options) {
  const endings = await valuesOf(
    agentModel({ cancel: "user-cancel", ...options }),
    ({ ledger }) => ledger.ended && ledger.calls.map(({ status }) => status ?? "-").join("/"),
  );
  return endings.filter(Boolean).sort();
}

test.each([
  [{ policy: cooperative }, "- cancelled-outcome-unknown completed unresolved"],
  [{ policy: policies.blind }, "completed unresolved"],
  [{ policy: reconciling, provider: "stale" }, "- completed reconciled-committed unresolved"],
  [{ policy: fenced, provider: "fencing" }, "- cancelled-before-commit completed failed reconciled-committed"],
  [{ policy: fenced, provider: "best-effort" }, "- completed reconciled-committed unresolved"],
  [{ policy: policies.blind, timeouts: false, decline: 1 }, "completed failed"],
  [{ policy: policies.blind, timeouts: false, error: 1 }, "completed unresolved"],
  [{ policy: compensating, provider: "local" }, "- cancelled-before-commit compensated compensation-failed completed"],
])("one call can end as listed: %#", async (options, expected) => {
  expect((await endings({ calls: 1, ...options })).join(" ")).toBe(expected);
});

describe("the agent", () => {
  test("goes on only after completed", async () => {
    expect(
      (await endings({ policy: reconciling })).filter(
        (ending) => !ending.startsWith("completed/") && !ending.endsWith("/-"),
      ),
    ).toEqual([]);
  });

  test("keeps at most `parallel` calls open", async () => {
    const open = (count) => (ledger) => ledger.calls.filter(({ status }) => status === "pending").length === count;
    expect(await can({ policy: cooperative, calls: 3, parallel: 2 }, open(2))).toBe(true);
    expect(await can({ policy: cooperative, calls: 3, parallel: 2 }, open(3))).toBe(false);
  });

  test("keeps the source of the cancel", async () => {
    expect(await valuesOf(agentModel({ policy: cooperative }), ({ ledger }) => ledger.cancelSource)).toEqual([
      undefined,
      "user-cancel",
      "parent-timeout",
      "budget-exhausted",
    ]);
  });

  test("when polling, sends at most one request after the cancel", async () => {
    const sent = (count) => (ledger) =>
      ledger.calls.reduce((sum, call) => sum + call.dispatchesAfterCancel, 0) === count;
    const options = { policy: polling, calls: 3, parallel: 2, retry: "same-key" };
    expect([await can(options, sent(1)), await can(options, sent(2))]).toEqual([true, false]);
  });

  test("finishes a shielded section that has begun, and starts nothing outside it", async () => {
    const options = { policy: shielded, calls: 3, shield: 2, parallel: 2, retry: "same-key" };
    expect(await can(options, (_, _first, second) => second.dispatchesAfterCancel === 2)).toBe(true);
    expect(await can(options, (_, _first, _second, third) => third.dispatchesAfterCancel > 0)).toBe(false);
    expect(await can(options, (_, first) => first.dispatches === 1 && first.dispatchesAfterCancel === 1)).toBe(false);
  });

  test("undoes the newest call first, and only after a cancel", async () => {
    const options = { policy: compensating, provider: "local" };
    expect(await can(options, (_, first, second) => first.undos + second.undos === 2)).toBe(true);
    expect(
      await can(
        options,
        (_, first, second) => first.authorized && second.effects > 0 && !second.status.startsWith("compensat"),
      ),
    ).toBe(false);
    expect(await can(options, (ledger, first) => first.undos > 0 && !ledger.cancelled)).toBe(false);
    expect(
      await can(options, (ledger, first) => ledger.ended && ledger.cancelled && first.status === "completed"),
    ).toBe(false);
  });
});

test("a tool makes `retries` further attempts", async () => {
  const options = { policy: cooperative, calls: 1, retry: "same-key", retries: 2 };
  expect([
    await can(options, (_, call) => call.dispatches === 3),
    await can(options, (_, call) => call.dispatches > 3),
  ]).toEqual([true, false]);
});

test("a call without an effect commits, but breaks no property about effects", async () => {
  const options = {
    policy: policies.optimistic,
    provider: "plain",
    duplicate: 1,
    calls: [{ id: "read", effect: false }],
  };
  expect(await can(options, (_, call) => call.committed)).toBe(true);
  for (const name of ["honest-status", "no-orphans", "no-duplicate-effects"])
    expect((await find(agentModel(options), properties[name])).verdict).toBe("holds");
});

test("a stale lookup leaves a committed call unresolved, with no new effect", async () => {
  const options = { policy: reconciling, provider: "stale", calls: 1, timeouts: false };
  expect(
    await can(
      options,
      (_, call) => call.status === "unresolved" && call.effects === 1 && call.effectsAfterCancel === 0,
    ),
  ).toBe(true);
  expect(
    await can(
      { ...options, provider: "idempotent" },
      (_, call) => call.status === "unresolved" && call.effects === 1 && call.effectsAfterCancel === 0,
    ),
  ).toBe(false);
});

test("compensation survives a crash with a journal", async () => {
  const system = agentModel({
    policy: compensating,
    provider: "fencing",
    crash: 1,
    journal: "write-ahead",
    cancel: "user-cancel",
  });
  for (const name of ["honest-status", "authorized-compensation", "settles"])
    expect((await find(system, properties[name])).verdict).toBe("holds");
});

test("a policy can wait for the real outcome", async () => {
  const patient = definePolicy({ name: "patient", notices: "at-once", lostTrack: "wait" });
  expect(await endings({ policy: patient, calls: 1 })).toEqual(["-", "completed"]);
  expect((await find(agentModel({ policy: patient, drop: 1 }), properties.settles)).verdict).toBe("violated");
});

test("a predicate cannot change the ledger", async () => {
  await expect(
    find(
      agentModel({ policy: cooperative }),
      always("p", ({ ledger }) => ledger.calls.pop() === undefined),
    ),
  ).rejects.toThrow(/"p" threw/);
});

test.each([
  [{ provider: "fenceing" }, /Did you mean "fencing"/],
  [{ paralel: 2 }, /Did you mean "parallel"/],
  [{ policy: "fenced" }, /policy must be/],
  [{ calls: 0 }, /calls must be a whole number from 1 to 8/],
  [{ drop: 1.5 }, /drop must be a whole number/],
  [{ calls: [{ id: "a" }, { id: "a" }] }, /Two calls/],
  [{ provider: "local", drop: 1 }, /"drop" cannot be used/],
  [{ provider: "local", retry: "same-key" }, /"retry" cannot be used/],
  [{ retries: 2 }, /retry is "none"/],
  [{ parallel: 3 }, /only 2 call/],
  [{ shield: 1 }, /no shielded section/],
])("bad options %j are refused", (options, message) => {
  expect(() => agentModel({ policy: cooperative, ...options })).toThrow(message);
});

test.each([
  [{ notices: "at-onse" }, /Did you mean "at-once"/],
  [{ lostTrack: undefined }, /no rule for lostTrack/],
  [
    { lostTrack: ({ cancelled }) => (cancelled ? "canceled-before-commit" : "failed") },
    /Did you mean "cancelled-before-commit"/,
  ],
  [{ lostTrack: "fence" }, /no "fence" rules/],
  [{ lookup: { found: "completed" } }, /no rule for lookup.not-found/],
  [{ lateReceipt: "repeat" }, /lateReceipt/],
  [{ undo: {} }, /undo.authorization/],
])("a bad policy is refused: %#", (change, message) => {
  expect(() => definePolicy({ ...cooperative, ...change })).toThrow(message);
});
