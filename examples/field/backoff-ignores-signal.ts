import { setTimeout as sleep } from "node:timers/promises";
import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

async function withBackoff({ call, signal }: World, wait: (ms: number) => Promise<void>): Promise<string> {
  const attempt = (): Promise<string> => call("generate", { key: "turn-1", signal });
  return attempt().catch(async () => {
    signal.throwIfAborted();
    await wait(2000);
    return attempt();
  });
}

/** The sleep between two attempts does not listen to the signal. */
export default fieldCase({
  name: "backoff-ignores-signal",
  report: "vercel/ai#7656",
  property: "stops-promptly",
  options: {},
  faulty: (world) => withBackoff(world, (ms) => sleep(ms)),
  repaired: (world) => withBackoff(world, (ms) => sleep(ms, undefined, { signal: world.signal })),
});
