import { program, properties, sometimes, suite, type World } from "stopcheck";
import { runTool } from "./tool-wrapper.ts";

const charge = (world: World): Promise<unknown> =>
  runTool(world, "charge-order-7", { signal: world.signal, report: world.report });

const checked = [
  properties["no-dispatch-after-cancel"],
  properties["no-duplicate-effects"],
  properties["honest-status"],
  properties["stable-status"],
  properties["read-only-reconciliation"],
  properties["no-orphans"],
  properties["known-outcome"],
  properties.settles,
  sometimes("reconciles", ({ ledger }) => ledger.calls[0]?.status === "reconciled-committed"),
];

export default [
  suite({
    name: "tool-wrapper-fencing",
    system: program({ provider: "fencing", drop: 1, timeouts: 1 }, charge),
    properties: checked,
  }),
  // With no fence, nothing can stop a request that is on its way. The wrapper stays honest about that.
  suite({
    name: "tool-wrapper-idempotent",
    system: program({ provider: "idempotent", timeouts: 1 }, charge),
    properties: checked,
    expect: { "no-orphans": "violated", "known-outcome": "violated" },
  }),
];
