// Fields that stopcheck does not read, but that contradict what it does read. Each has a twin that contradicts nothing.
import { expect, test } from "vitest";
import { builtins, CLEAN, check, events } from "./helpers.ts";

const invariants = builtins.filter(({ kind }) => kind === "always").map(({ name }) => name);
const inconclusive = (names) => Object.fromEntries(names.map((name) => [name, "inconclusive"]));
const START = Date.UTC(2026, 2, 9, 14);
const iso = (milliseconds) => new Date(START + milliseconds).toISOString();
const withFields = (text, fields) =>
  events(text).map((event, index) => ({ ...event, time: event.time && iso(event.time), ...fields[index] }));
const CANCELLED = "dispatch a @10, commit a @20, status a completed @30, cancel @40, end @50, complete";

test.each([
  ["committedAt", (at) => ({ committedAt: iso(at) })],
  ["processed_at", (at) => ({ processed_at: START + at })],
  ["occurredAt", (at) => ({ occurredAt: iso(at) })],
  ["provider.commit_time", (at) => ({ provider: { commit_time: (START + at) * 1000 } })],
])("a second time under %s is a doubt only if it changes the order", async (key, stamp) => {
  const { not, of } = await check([withFields(CANCELLED, { 1: stamp(45) })]);
  expect(not).toEqual(inconclusive(invariants));
  expect(of["no-effect-after-cancel"].reason).toContain(`f1:2: "${key}" and "time"`);
  expect((await check([withFields(CANCELLED, { 1: stamp(18) })])).not).toEqual({});
});

test("times of other things are no doubt", async () => {
  const others = { ingestedAt: iso(900), expiresAt: iso(900), startedAt: iso(1), dispatchedAt: iso(10) };
  const commit = { ...others, memberFrom: "2020-01-01T00:00:00Z", order: { placed: iso(1) } };
  expect((await check([withFields(CANCELLED, { 1: commit })])).not).toEqual({});
});

test("a clock under any name is a doubt if it disagrees with the lines", async () => {
  const clocked = (key, numbers) =>
    check([events(CANCELLED).map((event, index) => ({ ...event, time: undefined, [key]: numbers[index] }))]);
  for (const key of ["monotonic", "beat"])
    expect((await clocked(key, [1.5, 9.5, 2.5, 3.5, 4.5])).not).toEqual(inconclusive(invariants));
  expect((await clocked("beat", [1.5, 2.5, 3.5, 4.5, 9.5])).not).toEqual({});
  expect((await clocked("rows", [1, 9, 2])).not).toEqual({});
  expect((await clocked("level", [20, 40, 30, 30, 30])).not).toEqual({});
});

test.each([
  (n) => ({ receipt: `pay_${n}` }),
  (n) => ({ receipt: { number: n } }),
  (n) => ({ response: { chargeId: `pay_${n}` } }),
])("two commits with one eventId are one event only if they agree (%#)", async (detail) => {
  const trace = "dispatch a @10, commit a @20, commit a @20, status a completed @30, end @40, complete";
  const twice = (n) =>
    check([withFields(trace, { 1: { eventId: "e", ...detail(1) }, 2: { eventId: "e", deliveryId: 2, ...detail(n) } })]);
  expect((await twice(2)).not).toEqual(inconclusive(["no-duplicate-effects"]));
  expect((await twice(1)).not).toEqual({});
});

test.each([{ retryOf: "a" }, { attempt: 2 }, { is_retry: true }, { meta: { retryCount: 1 } }])(
  "a dispatch with %j needs a first attempt under its own ID",
  async (mark) => {
    const two = "dispatch a, dispatch b, commit a, commit b, status a completed, status b completed, end, complete";
    const { not, of } = await check([withFields(two, { 1: mark })]);
    expect(not).toEqual(inconclusive(invariants));
    expect(of["no-duplicate-effects"].reason).toContain('"b" has no first attempt');
    const one = "dispatch a, dispatch a, commit a, status a completed, end, complete";
    expect((await check([withFields(one, { 1: mark })])).not).toEqual({});
    const first = { attempt: 1, retryCount: 0, retries: 3, retryOf: null, isRetry: false };
    expect((await check([withFields(two, { 1: first })])).not).toEqual({});
  },
);

test.each([
  { reason: "operator pressed stop" },
  { status: "INTERRUPTED" },
  { source: "parent-timeout" },
  { stopReason: "budget_exceeded" },
  { error: { name: "AbortError" } },
  { timedOut: true },
  { msg: "The run was cancelled" },
  { summary: "Stopped by the user." },
])("an end with %j needs a cancel", async (fields) => {
  expect((await check([withFields(CLEAN, { 3: fields })])).not).toEqual(inconclusive(invariants.slice(0, 3)));
  expect((await check([withFields(CANCELLED, { 4: fields })])).not).toEqual({});
});

test.each([
  { summary: "Your booking is cancelled, and the refund is on its way." },
  { lastTool: "cancel_booking", output: { status: "cancelled" } },
  { finish_reason: "stop", status: "ok", interrupted: false, budget: 100 },
])("an end with %j needs none", async (fields) => {
  expect((await check([withFields(CLEAN, { 3: fields })])).not).toEqual({});
});
