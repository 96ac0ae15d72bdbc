import { check } from "stopcheck";
import { expect, test } from "vitest";
import { fieldCases } from "../../examples/field/cases.ts";
import suites from "../../examples/field/field.check.ts";
import reports from "../../examples/frameworks/reports.check.ts";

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
  "backoff-ignores-signal": { action: "timeout" },
  "retry-layer-sleeps": { actor: "tool" },
  "stream-goes-silent": { body: "late" },
  "listener-left": { action: "start" },
  "call-without-result": { action: "cancel" },
  "stop-hits-next-run": { action: "receive", message: "stop" },
  "reset-resent": { action: "disconnect" },
  "renames-go-on": { action: "resume", label: "the model replies" },
  "flag-left-set": { action: "cancel" },
  "stop-before-id": { action: "cancel" },
  "sigterm-and-done": { actor: "command", action: "commit" },
  "launcher-killed": { actor: "command", action: "report-exit" },
  "disconnect-unheard": { actor: "server", action: "receive" },
  "step-left-running": { action: "cancel" },
  "ack-lost": { actor: "client", action: "lose" },
};

test("the suite file has every case with its twin", () => {
  expect(fieldCases.map(({ name }) => name)).toEqual(Object.keys(telltales));
  expect(suites).toHaveLength(2 * fieldCases.length);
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

test.each(reports)("the real package of $name has the fault, or is proved free of it", async (suite) => {
  const expected = suite.expect[suite.properties[0].name] ?? "holds";
  const { results } = await check(suite, { seed: "field", search: expected === "holds" ? "exhaustive" : "random" });
  expect(results.map(({ verdict }) => verdict)).toEqual([expected]);
});
