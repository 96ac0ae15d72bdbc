import { describe, expect, test } from "vitest";
import { verify } from "../../checker/verify.ts";
import { agentModel, policies, properties } from "../../index.ts";
import { agentWiring } from "../../models/agent/agent-model.ts";
import { resolveOptions } from "../../models/agent/options.ts";
import { providerNames } from "../../models/provider/providers.ts";
import { namedPolicies } from "../../policies/all.ts";
import { compose } from "../../statecharts/compose/session.ts";
import { caseCount } from "../cases.ts";

const letters = {
  "no-dispatch-after-cancel": "D",
  "no-effect-after-cancel": "E",
  "strict-compliance": "S",
  "no-duplicate-effects": "2",
  "honest-status": "H",
  "no-orphans": "O",
  "known-outcome": "K",
};

async function violated(system, search) {
  const findings = await verify(system.open(), Object.values(properties), {
    search,
    seed: "test",
    suite: "test",
    runs: 200,
  });
  const kept = findings.filter(({ verdict }) => verdict !== "violated");
  expect(kept.map(({ verdict }) => verdict)).toEqual(kept.map(() => (search === "random" ? "passed" : "holds")));
  return findings
    .flatMap(({ property, verdict }) => (verdict === "violated" ? (letters[property] ?? property) : []))
    .join("");
}

describe.each(["exhaustive", "random"])("%s search", (search) => {
  test.each([
    ["cooperative", "local", "none", 0, 0, "K"],
    ["polling", "local", "none", 0, 0, "DESK"],
    ["blind", "local", "none", 0, 0, "DES"],
    ["shielded", "local", "none", 0, 0, "ESK"],
    ["reconciling", "local", "none", 0, 0, ""],
    ["optimistic", "local", "none", 0, 0, "H"],
    ["trusting", "local", "none", 0, 0, ""],
    ["cooperative", "plain", "none", 0, 0, "ESOK"],
    ["cooperative", "plain", "none", 0, 1, "ES2OK"],
    ["cooperative", "plain", "same-key", 0, 0, "ES2OK"],
    ["cooperative", "idempotent", "same-key", 1, 1, "ESOK"],
    ["cooperative", "idempotent", "fresh-key", 0, 0, "ES2OK"],
    ["cooperative", "expiring", "same-key", 0, 0, "ES2OK"],
    ["shielded", "idempotent", "none", 0, 0, "ESOK"],
    ["shielded", "idempotent", "same-key", 0, 0, "DESOK"],
    ["polling", "webhook", "same-key", 0, 0, "DESOK"],
    ["reconciling", "stale", "same-key", 1, 0, "ESOK"],
    ["trusting", "idempotent", "none", 0, 0, "ESHOK"],
    ["optimistic", "webhook", "none", 0, 0, "ESHO"],
    ["fenced", "idempotent", "none", 0, 0, "ESOK"],
    ["fenced", "best-effort", "same-key", 0, 0, "ESOK"],
    ["fenced", "fencing", "same-key", 1, 1, "ES"],
    ["fenced", "fencing", "fresh-key", 0, 0, "ES2O"],
  ])(
    "%s, %s, retry %s, drop %i, duplicate %i violates %j",
    async (policy, provider, retry, drop, duplicate, expected) => {
      expect(await violated(agentModel({ policy: policies[policy], provider, retry, drop, duplicate }), search)).toBe(
        expected,
      );
    },
  );
});

test("discarding the messages that a tool will never read changes no verdict", async () => {
  const faults = [
    { retry: "same-key", duplicate: 1 },
    { crash: 1, journal: "write-ahead" },
    { crash: 1 },
    { retry: "fresh-key", decline: 1 },
  ];
  const remote = providerNames.filter((provider) => provider !== "local");
  for (const [row, policy] of [...namedPolicies.values()].entries()) {
    // A long run gives each policy every fault.
    for (let turn = 0; turn < Math.min(caseCount(2), faults.length); turn++) {
      const column = (row + turn) % faults.length;
      const wiring = agentWiring(
        resolveOptions({
          policy,
          provider: remote[(row + 2 * column) % remote.length],
          calls: 1,
          cancel: "user-cancel",
          ...faults[column],
        }),
      );
      expect(await violated(compose(wiring), "exhaustive")).toBe(
        await violated(compose({ ...wiring, ignores: undefined }), "exhaustive"),
      );
    }
  }
});

test("settles is violated when a message can be lost and nothing times out", async () => {
  expect(await violated(agentModel({ policy: policies.blind, drop: 1, timeouts: false }), "exhaustive")).toBe(
    "DESsettles",
  );
});
