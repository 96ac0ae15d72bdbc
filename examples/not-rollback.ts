// Cancellation is not rollback: one call, with the cancel before the commit, just after it, and never.
// Run it with `npx jiti examples/not-rollback.ts`.
import { pathToFileURL } from "node:url";
import { agentModel, type Played, play, policies, type StepName } from "stopcheck";

const call = "demo-operation-1";
const system = agentModel({ policy: policies.reconciling, provider: "local", calls: [{ id: call }] });

const dispatch = { actor: "agent", action: "dispatch", call };
const cancel = { actor: "agent", action: "cancel" };
const commit = { actor: "provider", action: "commit", call, key: "key-1" };
const receive = (actor: string, message: string): StepName => ({ actor, action: "receive", call, message });

export const schedules = {
  "cancel before the commit": [dispatch, cancel],
  "cancel just after the commit": [dispatch, commit, cancel, receive("provider", "lookup"), receive("tool", "found")],
  "no cancel": [dispatch, commit, receive("tool", "receipt")],
};

export function run(name: keyof typeof schedules): Promise<Played[]> {
  return play(system, schedules[name]);
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) {
  for (const [name, steps] of Object.entries(schedules)) {
    console.log(`\n${name}`);
    for (const { lane, text, view } of await play(system, steps)) {
      const { effects, receipt = "none" } = view.ledger.calls[0] ?? {};
      console.log(`  ${lane} ${text}\n    effects: ${effects}, receipt: ${receipt}`);
    }
  }
}
