import { expect, test } from "vitest";
import { verify } from "../../checker/verify.ts";
import { agentModel, policies, properties } from "../../index.ts";
import { variants } from "../../policies/variants.ts";
import { follower } from "./follower.ts";

async function verdicts(system) {
  const findings = await verify(system.open(), Object.values(properties), {
    search: "exhaustive",
    seed: "",
    suite: "",
  });
  return Object.fromEntries(findings.map(({ property, verdict }) => [property, verdict]));
}

async function compare(options) {
  expect(await verdicts(follower(options))).toEqual(await verdicts(agentModel({ ...options, cancel: "user-cancel" })));
}

/** With no retry or copy, the other providers act as `idempotent` does towards this policy. */
const providersFor = ({ lookup, fence }) => [
  ...["local", "idempotent", "webhook"],
  ...(lookup ? ["stale"] : []),
  ...(fence ? ["best-effort", "fencing"] : []),
];

test.each(Object.values(policies).flatMap((policy) => providersFor(policy).map((provider) => [policy.name, provider])))(
  "a machine that follows %s gets its verdicts with %s",
  (policy, provider) => compare({ policy: policies[policy], provider, calls: 1 }),
);

test.each([
  { policy: policies.fenced, provider: "fencing", retry: "same-key", drop: 1, duplicate: 1 },
  { policy: policies.fenced, provider: "fencing", retry: "fresh-key" },
  { policy: policies.cooperative, provider: "expiring", retry: "same-key" },
  { policy: policies.shielded, provider: "webhook", retry: "same-key" },
  { policy: policies.fenced, provider: "fencing", retry: "same-key", error: 1 },
  { policy: policies.cooperative, provider: "plain", duplicate: 1 },
  { policy: policies.blind, provider: "idempotent", drop: 1, timeouts: false },
  { policy: policies.compensating, provider: "fencing", calls: 2 },
  { policy: variants["unchecked-undo"], provider: "local" },
])("and with $policy.name, $provider and more (%#)", (options) => compare({ calls: 1, ...options }));
