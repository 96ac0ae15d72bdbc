import { randomUUID } from "node:crypto";
import { Socket } from "node:net";
import { expect, test } from "vitest";
import { and, assign, createMachine, sendTo } from "xstate";
import { always, eventually, monitor, statecharts } from "../../index.ts";
import { anything, find, outcomeOf, single, withOneSession } from "../checker/support.ts";
import { nanoid, v4 } from "../sandbox/id-libraries.ts";

const storing = (make) =>
  single({ context: {}, on: { go: { actions: assign({ old: ({ context }) => context.now, now: () => make() }) } } }, [
    "go",
  ]);

/** Hands out bytes from a pool, as ID libraries do. */
let [pool, used] = [Buffer.alloc(0), 0];
function pooled() {
  if (used + 8 > pool.length) [pool, used] = [crypto.getRandomValues(Buffer.alloc(1024)), 0];
  used += 8;
  return Buffer.from(pool.subarray(used - 8, used)).toString("hex");
}
pooled();

class Hidden {
  #n = 0;
  n = () => this.#n;
}

test.each([
  () => crypto.randomUUID(),
  () => `job-${randomUUID().slice(0, 8)}`,
  () => Math.random().toString(36).slice(2),
  pooled,
  () => nanoid(),
  () => v4({}),
  () => new Promise(() => {}),
  () => new Hidden(),
  () => new Set([new EventTarget()]),
  () => () => {},
])("a new value differs from the last, and the states are few: %s", async (make) => {
  const differs = always("p", ({ actors: { m } }) => !m.context.now || m.context.now !== m.context.old);
  const { verdict, states } = await find(storing(make), differs);
  expect([verdict, states < 9]).toEqual(["holds", true]);
});

test("an ID that has left the actor is not used again", async () => {
  const ask = sendTo(
    ({ system }) => system.get("b"),
    () => ({ type: "id", id: randomUUID() }),
  );
  const a = createMachine({ initial: "x", states: { x: { entry: ask, on: { go: "y" } }, y: { entry: ask } } });
  const b = createMachine({
    context: { ids: [] },
    on: { id: { actions: assign({ ids: ({ context, event }) => [...context.ids, event.id] }) } },
  });
  const distinct = always("p", ({ actors }) => new Set(actors.b.context.ids).size === actors.b.context.ids.length);
  expect(await find(statecharts({ actors: { a, b }, inputs: { a: [{ type: "go" }] } }), distinct)).toMatchObject({
    verdict: "holds",
  });
});

test.each([Date.now, () => new Date(), () => new Date().toISOString(), () => performance.now()])(
  "a stored time makes no new state: %s",
  async (make) => {
    expect(await find(storing(make))).toMatchObject({ verdict: "holds", states: 3 });
  },
);

const guarded = (guard, more = () => ({})) =>
  single(
    {
      context: () => ({ from: Date.now(), to: new Date(), roll: Math.random(), ...more() }),
      initial: "a",
      states: { a: { on: { go: [{ guard, target: "yes" }, "no"] } }, yes: {}, no: {} },
    },
    ["go"],
  );
// The engine takes most of a second to look through a socket.
const withSocket = () => ({ socket: new Socket() });

test("a socket that no guard reads is no reason to guess", async () => {
  expect(await find(guarded(() => Math.random() < 0.5, withSocket))).toMatchObject({ verdict: "holds", states: 3 });
});

test.each([
  () => Math.random() < 1e-9,
  () => new Date().getUTCHours() < 6,
  () => process.hrtime()[0] > 60,
  () => process.hrtime.bigint() > 10n ** 11n,
  () => process.uptime() > 60,
  () => performance.measure("so far").duration > 60_000,
  () => new Intl.DateTimeFormat("en", { weekday: "long" }).format() !== "Thursday",
  () => new Intl.DateTimeFormat("en", { year: "numeric" }).formatToParts()[0].value > 2026,
  ({ context }) => context.roll > 0.999,
  ({ context }) => context.to - context.from > 5000,
  and([() => true, ({ context }) => Date.now() - context.from > 86_400_000]),
])("a guard is tried both ways: %s", async (guard) => {
  const system = withOneSession(guarded(guard));
  for (const state of ["yes", "no"]) {
    const never = always("p", ({ actors }) => !actors.m.matches(state));
    const { path } = await find(system, never);
    expect(await outcomeOf(guarded(guard), never, path)).toBe("violates");
  }
  expect(await find(system)).toMatchObject({ verdict: "holds", states: 3 });
});

test.each([
  guarded(({ context }) => Date.now() - context.from === 12_345),
  guarded(({ context }) => Date.now() === context.from),
  guarded(({ context }) => typeof context.from === "number" && Date.now() - context.from > 5000),
  guarded(({ context }) => context.socket.destroyed, withSocket),
  storing(() => Date.now() % 2),
  storing(() => Math.floor(Math.random() * 6)),
])("any other use rests on a guess: %#", async (system) => {
  expect(await find(system, anything)).toMatchObject({ verdict: "passed", guessed: true });
});

test.each([({ now, old }) => !(now - old > 1000), ({ now, old }) => !old || now === old])(
  "a predicate that compares times proves nothing: %s",
  async (claim) => {
    const { verdict } = await find(
      storing(Date.now),
      always("p", ({ actors }) => claim(actors.m.context)),
    );
    expect(verdict).toBe("inconclusive");
  },
);

test("polling until a deadline is not called endless", async () => {
  const after = {
    10: [
      { guard: ({ context }) => Date.now() - context.from > 100, target: "late" },
      { target: "a", reenter: true },
    ],
  };
  const system = single({ context: () => ({ from: Date.now() }), initial: "a", states: { a: { after }, late: {} } });
  expect(
    await find(
      system,
      eventually("p", ({ actors }) => actors.m.matches("late")),
    ),
  ).toMatchObject({ verdict: "inconclusive" });
});

test.each([
  [({ x }) => Number.parseInt(x.slice(0, 2), 16) % 100 < 10, "passed"],
  [({ x, y }) => x < y, "passed"],
  [({ x, y }) => x === y, "holds"],
  [({ x, job, seen }) => job === `job-${x}` && seen[x] && /^[\da-f-]{36}$/.test(x), "holds"],
])("a guard on the characters of an ID rests on a guess: %s", async (guard, verdict) => {
  const context = () => {
    const x = randomUUID();
    return { x, y: randomUUID(), job: `job-${x}`, seen: { [x]: true } };
  };
  const states = { a: { on: { go: { guard: ({ context }) => guard(context), target: "b" } } }, b: {} };
  expect(await find(single({ context, initial: "a", states }, ["go"]))).toMatchObject({ verdict });
});

test.each([
  [(last, key) => last === key, false, "inconclusive"],
  [(last, key) => last !== key, false, "inconclusive"],
  [(last, key) => last === key, true, "holds"],
])("a monitor that remembers a dropped ID proves nothing: %s, forgets: %s", async (fits, forgets, verdict) => {
  const states = {
    idle: { on: { go: { target: "trying", actions: assign({ key: () => randomUUID() }) } } },
    trying: { after: { 5: { target: "idle", actions: assign({ key: null }) } } },
  };
  const keys = monitor("p", {
    initial: { last: null, ok: true },
    next: ({ last, ok }, { actors }) => {
      const { key } = actors.m.context;
      return key === null ? { last: forgets ? null : last, ok } : { last: key, ok: last === null || fits(last, key) };
    },
    holds: ({ ok }) => ok,
  });
  expect(await find(single({ context: { key: null }, initial: "idle", states }, ["go"]), keys)).toMatchObject({
    verdict,
  });
});
