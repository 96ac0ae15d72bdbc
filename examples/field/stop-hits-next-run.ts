import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** A thread has one run at a time. The client's stop is a message to the server, and so can be late. */
async function twoRuns(world: World, stopNamesRun: boolean): Promise<void> {
  let active: { readonly id: string; readonly controller: AbortController } | undefined;
  const start = (id: string): Promise<string> => {
    active = { id, controller: new AbortController() };
    return world.call(id, { signal: active.controller.signal });
  };
  const stop = (): void => {
    if (!stopNamesRun || active?.id === "first") active?.controller.abort(world.signal.reason);
  };
  const sendStop = (): void => world.send("stop", stop);
  world.signal.addEventListener("abort", sendStop);
  await start("first").catch(() => {});
  world.signal.removeEventListener("abort", sendStop);
  world.otherRun("the next run", () => start("second")).catch(() => {});
}

/** A stop that was meant for one run arrives late, and ends the next. */
export default fieldCase({
  name: "stop-hits-next-run",
  report: "CopilotKit/CopilotKit#7149",
  property: "spares-other-runs",
  options: { timeouts: false },
  faulty: (world) => twoRuns(world, false),
  repaired: (world) => twoRuns(world, true),
});
