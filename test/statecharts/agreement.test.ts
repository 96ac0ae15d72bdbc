import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { agentWiring } from "../../models/agent/agent-model.ts";
import { resolveOptions } from "../../models/agent/options.ts";
import { providerNames } from "../../models/provider/providers.ts";
import { namedPolicies } from "../../policies/all.ts";
import { compose } from "../../statecharts/compose/session.ts";
import { chartWiring } from "../../statecharts/options.ts";
import { caseCount } from "../cases.ts";
import { pairs } from "../checker/generated.ts";
import { RealActors, summary } from "./real-actors.ts";

const choices = fc.noShrink(fc.array(fc.nat(), { minLength: 30, maxLength: 30 }));
const isOwn = ({ name }) => ["timer", "emit", "complete", "fail"].includes(name.action) || name.promise !== undefined;

/** Walks the engine, then takes the same steps on real actors. Gives the actions that the walk took. */
async function compare(wiring, picks) {
  const points = [];
  compose(wiring)
    .open()
    .run((point) => {
      const view = point.view();
      const step = point.steps[picks[points.length] % point.steps.length];
      const actors = Object.fromEntries(Object.keys(wiring.actors).map((name) => [name, summary(view.actors[name])]));
      points.push({ actors, ledger: wiring.observer && view.ledger, steps: point.steps, step });
      return step;
    });
  const real = new RealActors(wiring);
  for (const { actors, ledger, steps, step } of points) {
    expect(actors).toEqual(
      Object.fromEntries(Object.entries(real.actors).map(([name, actor]) => [name, summary(actor.getSnapshot())])),
    );
    expect(ledger).toEqual(real.observed);
    const plainSteps = steps.filter((other) => !isOwn(other) && !other.name.number);
    expect(plainSteps.map(({ id }) => id).sort()).toEqual([...real.enabled().keys()].sort());
    expect(steps.filter(({ name }) => name.action === "reject")).toHaveLength(real.pending().length);
    expect(steps.some(({ name }) => name.action === "timer")).toBe(real.timers.length > 0);
    const senders = steps.flatMap(({ name }) => (name.action === "emit" ? `${name.actor} ${name.from}` : []));
    expect(new Set(senders)).toEqual(new Set(real.emitters.keys()));
    const { number, ...name } = step?.name ?? {};
    if (step) await real.take(name);
  }
  return points.flatMap(({ step }) => step?.name.action ?? []);
}

test("generated machines do in the engine what they do under createActor", async () => {
  vi.spyOn(console, "warn").mockImplementation(() => {});
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(pairs({ timers: true, children: true }), choices, async (options, picks) => {
      for (const action of await compare(chartWiring(options), picks)) seen.add(action);
    }),
    { seed: 7, numRuns: caseCount(25) },
  );
  expect([...seen].sort()).toEqual(["drop", "input", "receive", "receive-copy", "reject", "resolve", "timer"]);
});

test("so do those with callback, observable and transition actors", async () => {
  vi.spyOn(console, "warn").mockImplementation(() => {});
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(pairs({ timers: true, emitters: true }), choices, async (options, picks) => {
      for (const action of await compare(chartWiring(options), picks)) seen.add(action);
    }),
    { seed: 7, numRuns: caseCount(12) },
  );
  expect([...seen]).toEqual(expect.arrayContaining(["emit", "complete", "fail"]));
});

test("walks of the agent model agree with real actors, step by step", async () => {
  const budget = fc.integer({ min: 0, max: 1 });
  const models = fc.record({
    policy: fc.constantFrom(...namedPolicies.values()),
    provider: fc.constantFrom(...providerNames),
    parallel: fc.integer({ min: 1, max: 2 }),
    remote: fc.record({
      retry: fc.constantFrom("none", "same-key", "fresh-key"),
      journal: fc.constantFrom("none", "write-ahead"),
      ...Object.fromEntries(["drop", "duplicate", "error", "decline", "crash"].map((fault) => [fault, budget])),
    }),
  });
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(fc.noBias(models), choices, async ({ remote, ...options }, picks) => {
      const settings = resolveOptions({
        ...options,
        ...(options.provider !== "local" && remote),
        cancel: "user-cancel",
      });
      // With the purity checks on and no message discarded, which also shows that the models may skip those checks.
      for (const action of await compare({ ...agentWiring(settings), ignores: undefined, trusted: false }, picks))
        seen.add(action);
    }),
    { seed: 7, numRuns: caseCount(35) },
  );
  expect([...seen]).toEqual(
    expect.arrayContaining([
      "cancel",
      "commit",
      "crash",
      "decline",
      "drop",
      "forget",
      "poll",
      "timeout",
      "error-after-commit",
    ]),
  );
});
