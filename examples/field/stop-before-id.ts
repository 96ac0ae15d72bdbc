import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

const RUNS = "https://agents.example/runs";

/** The service gives a remote run's ID in its answer, unless the client has chosen one. */
async function runRemotely({ signal }: World, chosenId?: string): Promise<void> {
  let id = chosenId;
  try {
    const response = await fetch(RUNS, { method: "POST", body: JSON.stringify({ id }), signal });
    id = ((await response.json()) as { id: string }).id;
  } catch {
    if (id !== undefined) await fetch(`${RUNS}/${id}/cancel`, { method: "POST" });
  }
}

/** The stop comes before the remote run's ID is known, so that run is never cancelled. */
export default fieldCase({
  name: "stop-before-id",
  report: "ag-ui-protocol/ag-ui#2759",
  property: "no-orphans",
  options: {
    provider: "fencing",
    timeouts: false,
    error: 0,
    decline: 0,
    route: ({ url }) => ({
      call: "remote run",
      kind: url.pathname.endsWith("/cancel") ? "fence" : "dispatch",
      body: { id: "run-1" },
    }),
  },
  faulty: (world) => runRemotely(world),
  repaired: (world) => runRemotely(world, "run-1"),
});
