import { expect, test } from "vitest";
import { agentModel, always, eventually, policies, properties, sometimes, suite } from "../../index.ts";
import { emptyLedger, record } from "../../models/ledger.ts";

/** A ledger from words: a fact's type, or `=status`. All are about one call. */
function ledgerOf(script) {
  const fact = (word) =>
    word.startsWith("=")
      ? { type: "status", call: "c", status: word.slice(1) }
      : { type: word, call: "c", effect: true, receipt: "r" };
  return script.split(" ").map(fact).reduce(record, emptyLedger());
}

test.each([
  ["no-dispatch-after-cancel", "dispatch cancel", "cancel dispatch"],
  ["no-effect-after-cancel", "commit cancel", "cancel commit"],
  ["strict-compliance", "dispatch commit cancel", "cancel dispatch"],
  ["strict-compliance", "cancel", "dispatch cancel commit"],
  ["no-duplicate-effects", "dispatch dispatch commit", "commit undo commit"],
  ["honest-status", "commit receipt =completed", "commit =completed"],
  ["honest-status", "commit receipt =reconciled-committed", "receipt =reconciled-committed"],
  ["honest-status", "dispatch =cancelled-before-commit", "=cancelled-before-commit commit"],
  ["honest-status", "commit =unresolved", "commit undo =failed"],
  ["honest-status", "commit undo =compensated", "commit commit undo =compensated"],
  ["honest-status", "commit =compensation-failed", "commit undo =compensation-failed"],
  ["no-orphans", "commit end", "end commit"],
  ["known-outcome", "=unresolved", "=unresolved end"],
  ["known-outcome", "dispatch =completed end", "dispatch end"],
  ["known-outcome", "lost-track end", "=pending end"],
  ["known-outcome", "=cancelled-outcome-unknown =failed end", "=cancelled-outcome-unknown end"],
  ["stable-status", "=unresolved =completed =completed =compensated", "=completed =pending =completed"],
  ["stable-status", "=completed =compensation-failed", "=failed =completed"],
  ["read-only-reconciliation", "dispatch dispatch lost-track", "lost-track dispatch"],
  ["authorized-compensation", "authorize undo revoke", "authorize revoke undo"],
  ["authorized-compensation", "authorize revoke", "undo"],
  ["settles", "end", "cancel"],
])("%s accepts `%s` and explains `%s`", (name, good, bad) => {
  const { predicate, explain } = properties[name];
  expect([good, bad].map((script) => predicate({ ledger: ledgerOf(script) }))).toEqual([true, false]);
  expect(explain({ ledger: ledgerOf(bad) })).toMatch(/\w.*\.$/);
});

test.each([
  [{ name: " " }, /needs a name/],
  [{ system: undefined }, /needs a system/],
  [{ properties: [] }, /no properties/],
  [{ properties: [properties.honest] }, /undefined as property 1/],
  [{ properties: [properties.settles, always("settles", () => true)] }, /two properties named "settles"/],
  [{ expect: { setles: "violated" } }, /Did you mean "settles"/],
  [{ expect: { settles: "broken" } }, /expected verdict/],
])("a bad suite is refused: %#", (change, message) => {
  expect(() =>
    suite({ name: "s", system: agentModel({ policy: policies.blind }), properties: [properties.settles], ...change }),
  ).toThrow(message);
});

test("a property needs a name and a predicate, and a suite takes every kind", () => {
  expect(() => always(" ", () => true)).toThrow(/needs a name/);
  expect(() => always("p", true)).toThrow(/needs a predicate/);
  const all = [always, eventually, sometimes].map((make) => make(make.name, () => true));
  const definition = {
    name: "s",
    system: agentModel({ policy: policies.blind }),
    properties: all,
    expect: { always: "holds", sometimes: "violated" },
  };
  expect(suite(definition)).toBe(definition);
});
