import { expect, test } from "vitest";
import { run } from "../../examples/not-rollback.ts";
import { agentModel, play, policies } from "../../index.ts";

test.each([
  ["cancel before the commit", "cancelled-before-commit", "cancelled-before-commit", 0, undefined],
  ["cancel just after the commit", "cancelled-outcome-unknown", "reconciled-committed", 1, "ticket-1"],
  ["no cancel", "completed", "completed", 1, "ticket-1"],
])("%s", async (name, first, final, effects, receipt) => {
  const ledgers = (await run(name)).map(({ view }) => view.ledger);
  const id = "demo-operation-1";
  expect(ledgers.map(({ calls }) => calls[0]).find(({ status }) => status !== "pending")).toMatchObject({
    status: first,
    effects,
  });
  expect(ledgers.at(-1)).toMatchObject({
    ended: true,
    calls: [{ id, status: final, effects, receipt, dispatches: 1 }],
  });
});

test("a step that is not possible names those that are", async () => {
  await expect(play(agentModel({ policy: policies.blind }), [{ actor: "provider", action: "commit" }])).rejects.toThrow(
    /Step 1.*Possible: agent dispatch/,
  );
});
