import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

async function runTool(
  world: World,
  onAbandon: "cancelled-before-commit" | "cancelled-outcome-unknown",
): Promise<void> {
  world.signal.throwIfAborted();
  const aborted = new Promise<void>((resolve) => world.signal.addEventListener("abort", () => resolve()));
  const receipt = await Promise.race([world.call("send-message"), aborted]);
  world.report("send-message", receipt ? "completed" : onAbandon);
}

/** A race with the signal stops the wait, not the tool. The repair says that the outcome is unknown. */
export default fieldCase({
  name: "abandoned-by-race",
  report: "vellum-ai/vellum-assistant#42190",
  property: "honest-status",
  options: {},
  faulty: (world) => runTool(world, "cancelled-before-commit"),
  repaired: (world) => runTool(world, "cancelled-outcome-unknown"),
});
