import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

async function loop(world: World, isFatal: (error: unknown) => boolean): Promise<void> {
  const results: string[] = [];
  world.signal.throwIfAborted();
  for (const step of ["model-turn-1", "model-turn-2"]) {
    await world.call(step, { effect: false });
    try {
      results.push(await world.call(`tool-of-${step}`, { signal: world.signal }));
    } catch (error) {
      if (isFatal(error)) throw error;
      results.push(`The tool failed: ${error}`);
      continue;
    }
    world.signal.throwIfAborted();
  }
}

/** A tool's abort error is handed to the model like any tool error, so the loop asks for the next step. */
export default fieldCase({
  name: "abort-taken-for-error",
  report: "deepnote/deepnote#445",
  property: "no-dispatch-after-cancel",
  options: { provider: "local" },
  faulty: (world) => loop(world, () => false),
  repaired: (world) => loop(world, () => world.signal.aborted),
});
