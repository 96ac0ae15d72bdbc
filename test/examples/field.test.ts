import { check } from "stopcheck";
import { expect, test } from "vitest";
import { fieldCases } from "../../examples/field/cases.ts";
import suites from "../../examples/field/field.check.ts";

/** A step without which the counterexample would not show the reported mechanism. */
const telltales = {
  "signal-not-passed": { action: "resume", label: "render the invoice" },
  "checked-once-per-batch": { action: "receive", call: "write-file" },
  "abort-taken-for-error": { action: "cancel" },
  "abandoned-by-race": { action: "cancel" },
  "completion-never-settles": { action: "cancel" },
  "post-retried": { action: "timer" },
  "turn-retried": { action: "choose", value: "overloaded" },
  "key-replaced": { action: "commit", key: "key-2" },
  "late-completion": { action: "receive", message: "receipt" },
  "cancel-notice-lost": { action: "drop", message: "cancel notice" },
  "expired-after-paid": { action: "receive", message: "failure-callback" },
  "concurrent-callbacks": { action: "receive-copy", message: "callback" },
};

test("the suite file has all twelve with their twins", () => {
  expect(fieldCases.map(({ name }) => name)).toEqual(Object.keys(telltales));
  expect(suites).toHaveLength(24);
});

test.each(fieldCases)(
  "$name is caught by $property, and its twin is proved",
  async ({ name, property, faulty, repaired }) => {
    const [caught] = (await check(faulty, { seed: "field", search: "random" })).results;
    expect(caught).toMatchObject({ property, verdict: "violated" });
    expect(caught.counterexample.steps).toContainEqual(expect.objectContaining(telltales[name]));
    const { results } = await check(repaired, { search: "exhaustive" });
    expect(results.map(({ verdict }) => verdict)).toEqual(repaired.properties.map(() => "holds"));
  },
);
