import fc from "fast-check";
import { expect, test } from "vitest";
import { Pacer } from "../../checker/search/budget.ts";
import { searchSpace } from "../../checker/search/states/search-space.ts";
import { StateStore } from "../../checker/search/states/state-store.ts";
import { agentModel, always, policies, properties, sometimes } from "../../index.ts";
import { agentWiring } from "../../models/agent/agent-model.ts";
import { CallClasses } from "../../models/agent/call-classes.ts";
import { symmetricPredicates } from "../../models/agent/ledger-variants.ts";
import { resolveOptions } from "../../models/agent/options.ts";
import { providerNames } from "../../models/provider/providers.ts";
import { namedPolicies } from "../../policies/all.ts";
import { compose } from "../../statecharts/compose/session.ts";
import { find, outcomeOf } from "../checker/support.ts";

const MAX_STATES = 4000;
const builtIn = Object.values(properties).filter(({ kind }) => kind === "always");

function spaceOf(options, classes = (parts, settings) => new CallClasses(parts, settings)) {
  const settings = resolveOptions(options);
  return compose(agentWiring(settings), (parts) => classes(parts, settings)).open().space;
}

/** Follows every state, with no reduction. Throws if two of one class differ in their future or in a built-in verdict. */
function compareFutures(space) {
  const store = new StateStore(space.width);
  const classOf = (state) => space.quotient.classOf(state).join();
  const testers = builtIn.map((property) => space.tester(property));
  const futures = new Map();
  const ledgers = new Set();
  store.add(space.initial, -1);
  let index = 0;
  for (; index < Math.min(store.size, MAX_STATES); index++) {
    const state = store.get(index);
    const next = new Set([classOf(state)]);
    space.expand(state, (_, after) => next.add(classOf(after)) && store.add(after, index));
    const future = `${[...next].sort().join(" ")} ${testers.map((test) => test(state))}`;
    if ((futures.get(classOf(state)) ?? future) !== future) throw new Error("One class has two futures.");
    futures.set(classOf(state), future);
    ledgers.add(space.view(state).ledger);
  }
  return { states: index, classes: futures.size, finished: index === store.size, ledgers: [...ledgers] };
}

/** The verdicts and the lengths of their runs, with classes and without. */
async function bothWays(space, claims) {
  const options = { limits: { states: 1e6, snapshots: 1e6, characters: 1e9 }, pacer: new Pacer({}) };
  const search = async (each) =>
    (await searchSpace(each, claims, options)).map(({ path, cut }, index) => [
      claims[index].name,
      path?.steps.length,
      cut,
    ]);
  return [await search(space), await search({ ...space, quotient: undefined })];
}

/** Claims that single out calls: about whole ledgers that runs reach, about mixtures of them, and about one actor. */
function claimsAbout(ledgers, seed) {
  const ledger = fc.constantFrom(...ledgers);
  const text = JSON.stringify;
  return fc
    .sample(fc.tuple(ledger, ledger), { seed, numRuns: 2 })
    .flatMap(([a, b]) => [
      always(`never ${text(a)}`, ({ ledger }) => ledger.cancelSource !== a.cancelSource || text(ledger) !== text(a)),
      sometimes(
        `${a.calls[0].status} first and ${b.calls[0].status} last`,
        ({ ledger: { calls } }) => calls[0].status === a.calls[0].status && calls.at(-1).status === b.calls[0].status,
      ),
      always(
        `tool-2 is not fencing while the first is ${b.calls[1].status}`,
        ({ ledger, actors }) => ledger.calls[0].status !== b.calls[1].status || actors["tool-2"].value !== "fencing",
      ),
    ]);
}

function isValid(options) {
  try {
    return Boolean(resolveOptions(options));
  } catch {
    return false;
  }
}

const provider = fc.constantFrom(...providerNames);
const extras = [
  ...["drop", "duplicate", "error", "decline", "crash"].map((fault) => ({ [fault]: 1 })),
  { crash: 1, journal: "write-ahead" },
  { retry: "same-key" },
  { retry: "fresh-key" },
  { shield: 2 },
  { timeouts: false },
  {},
];
const models = [...namedPolicies.values()].flatMap((policy, seed) => {
  const model = fc
    .record({
      provider: fc.oneof(provider, provider, fc.record({ b: provider, "*": provider })),
      calls: fc.constantFrom("ab", "ab", "ab", "ab", "aB", "abc", "aBc"),
      parallel: fc.constantFrom(1, 2, 2, 3),
      extra: fc.constantFrom(...extras),
    })
    .map(({ calls, extra, ...rest }) => ({
      policy,
      calls: [...calls].map((id) => ({ id: id.toLowerCase(), effect: id !== "B" })),
      ...rest,
      ...extra,
    }))
    .filter(isValid);
  return fc.sample(fc.noBias(model), { seed, numRuns: 1 });
});

test("on generated models, the states of a class have one future, and the verdicts are those of the plain search", async () => {
  let [merged, compared] = [0, 0];
  for (const [seed, options] of models.entries()) {
    const space = spaceOf(options);
    const { states, classes, finished, ledgers } = compareFutures(space);
    merged += states - classes;
    if (!finished) continue;
    const [reduced, plain] = await bothWays(space, [...builtIn, ...claimsAbout(ledgers, seed)]);
    expect(reduced, JSON.stringify(options)).toEqual(plain);
    compared++;
  }
  expect(merged).toBeGreaterThan(5000);
  expect(compared).toBeGreaterThan(5);
}, 60_000);

const two = { policy: policies.fenced, provider: "fencing", parallel: 2 };
const allAlike = (parts, settings) => new CallClasses(parts, settings, [0, 0]);

test.each([
  ["a shielded call", { ...two, policy: policies.shielded, provider: "local" }],
  ["calls to different providers", { ...two, provider: { "call-1": "fencing", "*": "best-effort" } }],
  ["calls that are undone in order", { ...two, policy: policies.compensating, provider: "local" }],
])("a reduction that exchanges %s is noticed", (_, options) => {
  expect(() => compareFutures(spaceOf(options))).not.toThrow();
  expect(() => compareFutures(spaceOf(options, allAlike))).toThrow("two futures");
});

test("a reduction that takes every predicate for symmetric gives a wrong verdict", async () => {
  const lopsided = () =>
    always("lopsided", ({ ledger: { calls } }) => calls[0].committed || calls[1].status !== "completed");
  const [reduced, plain] = await bothWays(spaceOf(two), [lopsided()]);
  expect(reduced).toEqual(plain);
  const trusted = lopsided();
  symmetricPredicates.add(trusted.predicate);
  expect((await bothWays(spaceOf(two), [trusted]))[0]).not.toEqual(plain);
});

const three = agentModel({ policy: policies.fenced, provider: "local", calls: 3, parallel: 3 });

test("a predicate that reads only the ledger is proved on classes, and one that reads an actor on states", async () => {
  const ofLedger = await find(
    three,
    always("p", ({ ledger }) => ledger.calls[1].effects < 2),
  );
  const ofActor = await find(
    three,
    always("p", ({ actors }) => actors.agent.context.next < 4),
  );
  expect([ofLedger.verdict, ofActor.verdict]).toEqual(["holds", "holds"]);
  expect(ofLedger.states * 3).toBeLessThan(ofActor.states);
});

test.each([
  ["one call", 5, ({ calls }) => calls[2].status !== "completed"],
  ["a receipt", 5, ({ calls }) => calls.every(({ receipt }) => receipt !== "ticket-3")],
  ["the cancel's source", 1, ({ cancelSource }) => cancelSource !== "budget-exhausted"],
])("a claim about %s gets a shortest run that replays", async (_, length, claim) => {
  const property = always("p", ({ ledger }) => claim(ledger));
  const { path } = await find(three, property);
  expect(path.steps).toHaveLength(length);
  expect(await outcomeOf(three, property, path)).toBe("violates");
});

test("a predicate is not blamed for a ledger that no run reaches", async () => {
  const inOrder = always("in-order", ({ ledger: { calls } }) => {
    if (calls[1].status !== undefined && calls[0].status !== "completed") throw new Error("out of order");
    return true;
  });
  expect((await find(agentModel({ policy: policies.cooperative, calls: 3 }), inOrder)).verdict).toBe("holds");
});
