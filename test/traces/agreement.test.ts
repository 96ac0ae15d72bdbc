import fc from "fast-check";
import { expect, test } from "vitest";
import { agentModel } from "../../models/agent/agent-model.ts";
import { emptyLedger, record } from "../../models/ledger.ts";
import { providerNames } from "../../models/provider/providers.ts";
import { statuses } from "../../models/status.ts";
import { namedPolicies } from "../../policies/all.ts";
import { caseCount } from "../cases.ts";
import { builtins, check } from "./helpers.ts";

const invariants = builtins.filter(({ kind }) => kind === "always");
const violatedIn = (ledgers) =>
  invariants.filter(({ predicate }) => ledgers.some((ledger) => !predicate({ ledger }))).map(({ name }) => name);

const dispatches = (events) => events.some(({ type }) => type === "dispatch");

/** What a logger would write for one step of the model. */
function eventsBetween(before, after) {
  const perCall = after.calls.flatMap((now, index) => {
    const was = before.calls[index];
    const { id: call, status, lostTrack } = now;
    const receipt = now.receipt ?? false;
    const lostFirst = now.dispatchesAfterLostTrack > was.dispatchesAfterLostTrack;
    return [
      lostFirst && { type: "status", call, status: was.status, lostTrack, receipt },
      now.dispatches > was.dispatches && { type: "dispatch", call, retry: was.dispatches > 0 },
      now.effects > was.effects && { type: "commit", call },
      now.undos > was.undos && { type: "undo", call, authorized: now.unauthorizedUndos === was.unauthorizedUndos },
      (status !== was.status || lostTrack !== was.lostTrack) && { type: "status", call, status, lostTrack, receipt },
    ];
  });
  const cancel = after.cancelled && !before.cancelled && { type: "cancel" };
  return [cancel, ...perCall, after.ended && !before.ended && { type: "end" }].filter(Boolean);
}

function walk(session, choices) {
  const ledgers = [];
  session.run((point) => {
    const choice = choices[ledgers.push(point.view().ledger) - 1];
    return choice === undefined ? undefined : point.steps[choice % point.steps.length];
  });
  return ledgers;
}

test("a walk of the model, written as a trace, has the same violations", async () => {
  const models = fc.record({
    policy: fc.constantFrom(...namedPolicies.values()),
    provider: fc.constantFrom(...providerNames),
    retry: fc.constantFrom("none", "same-key", "fresh-key"),
    parallel: fc.constantFrom(1, 2),
    drop: fc.nat(1),
    duplicate: fc.nat(1),
  });
  const seen = new Set();
  for (const [seed, options] of fc.sample(fc.noBias(models), { seed: 6, numRuns: caseCount(12) }).entries()) {
    const { policy, provider } = options;
    const session = agentModel(provider === "local" ? { policy, provider } : options).open();
    const walks = fc.noBias(fc.array(fc.nat(59), { maxLength: 40, size: "max" }));
    for (const choices of fc.sample(walks, { seed, numRuns: 12 })) {
      const ledgers = walk(session, choices);
      const written = ledgers.slice(1).flatMap((ledger, index) => eventsBetween(ledgers[index], ledger));
      const trace = [...written, { type: "complete" }].map((event, time) => ({ run: "w", time, ...event }));
      const isProviders = ({ type }) => ["commit", "undo", "complete"].includes(type);
      const split = [trace.filter(isProviders).reverse(), trace.filter((event) => !isProviders(event))];
      const { not } = await check(choices.length % 2 ? split : [trace.map(({ time, ...event }) => event)]);
      const expected = violatedIn(ledgers);
      expect(Object.keys(not).filter((name) => not[name] === "violated")).toEqual(expected);
      if (ledgers.at(-1).ended && dispatches(written)) expect(Object.keys(not)).toEqual(expected);
      for (const name of expected) seen.add(name);
    }
  }
  expect([...seen]).toEqual(expect.arrayContaining(invariants.slice(0, 7).map(({ name }) => name)));
});

const call = fc.constantFrom("a", "b");
const fact = fc.oneof(
  fc.record({ type: fc.constant("dispatch"), call }),
  fc.record({ type: fc.constant("commit"), call, effect: fc.constant(true) }),
  fc.record({ type: fc.constant("status"), call, status: fc.constantFrom(...statuses) }),
  fc.constantFrom({ type: "cancel" }, { type: "undo", call: "a", authorized: true }),
);

/** The ledgers of what truly happened, by the documented meaning of each event. */
function truthOf(history) {
  const ledgers = [emptyLedger()];
  for (const event of history) {
    const { type, call, status } = event;
    const facts = [
      type === "undo" && { type: "authorize", call },
      event,
      ["completed", "reconciled-committed"].includes(status) && { type: "receipt", call, receipt: "t" },
      ["cancelled-outcome-unknown", "unresolved", "reconciled-committed"].includes(status) && {
        type: "lost-track",
        call,
      },
    ];
    ledgers.push(facts.filter(Boolean).reduce(record, ledgers.at(-1)));
  }
  return ledgers;
}

/** A true history, and the logs that a wrong clock, lost lines and repeated lines leave of it. */
const recordings = fc
  .record({
    facts: fc.array(fc.tuple(fact, fc.nat(3), fc.nat(9)), { maxLength: 8 }),
    endAt: fc.nat(8),
    skew: fc.constantFrom(0, 2),
    drift: fc.constantFrom(-1, 0, 1),
    lossy: fc.boolean(),
  })
  .map(({ facts, endAt, skew, drift, lossy }) => {
    const sent = new Set();
    let time = 10;
    const history = facts.toSpliced(endAt, 0, [{ type: "end" }, 1, 9]).flatMap(([event, wait, fate]) => {
      time += wait;
      const first = event.call && !sent.has(event.call);
      sent.add(event.call);
      return { ...(first ? { type: "dispatch", call: event.call } : event), run: "r", time, fate };
    });
    const log = (provider) =>
      history
        .filter(({ type }) => ["commit", "undo"].includes(type) === provider)
        .flatMap(({ fate, ...event }) => {
          const line = { ...event, time: event.time + (provider ? drift * skew : 0) };
          if (fate === 0) return [{ ...line, time: undefined }];
          return fate === 1 ? [line, line] : fate < 5 && provider && lossy ? [] : [line];
        });
    return { history, skew, files: [log(false), [...log(true), ...(lossy ? [] : [{ run: "r", type: "complete" }])]] };
  });

test("no verdict contradicts what truly happened, and the shortcut for built-in properties changes none", async () => {
  // Copies are not known to be built in, so they are evaluated on whole runs, as a user's property is.
  const copies = invariants.map((property) => ({ ...property, name: `own ${property.name}` }));
  const counts = { passed: 0, violated: 0, inconclusive: 0 };
  const property = fc.asyncProperty(recordings, async ({ history, skew, files }) => {
    const receipts = files.map((file) =>
      file.map((event) => (/^(completed|reconciled)/.test(event.status) ? { ...event, receipt: "t" } : event)),
    );
    const { of } = await check(receipts, { skew, list: [...invariants, ...copies] });
    const violated = violatedIn(truthOf(history));
    for (const { name } of invariants) {
      const { verdict } = of[name];
      counts[verdict]++;
      expect(verdict, name).not.toBe(violated.includes(name) ? "passed" : "violated");
      expect(of[`own ${name}`].verdict, name).not.toBe(violated.includes(name) ? "passed" : "violated");
      if (files[1].at(-1)?.type === "complete" && dispatches(history))
        expect(of[`own ${name}`].verdict, name).toBe(verdict);
    }
  });
  await fc.assert(property, { seed: 6, numRuns: caseCount(100) });
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(50);
});

test("runs checked together get the verdicts that they get alone", async () => {
  const samples = fc
    .sample(recordings, { seed: 3, numRuns: caseCount(75) })
    .filter(({ history }) => dispatches(history));
  const renamed = samples.map(({ files }, run) => files.map((file) => file.map((event) => ({ ...event, run }))));
  const together = await check(
    [0, 1].map((file) => renamed.flatMap((files) => files[file])),
    { skew: 2 },
  );
  const alone = await Promise.all(renamed.map((files) => check(files, { skew: 2 })));
  for (const { name } of builtins) {
    const count = (verdict) => alone.filter(({ of }) => of[name].verdict === verdict).length;
    expect(together.of[name], name).toMatchObject({
      violatedRuns: count("violated"),
      inconclusiveRuns: count("inconclusive"),
    });
  }
});
