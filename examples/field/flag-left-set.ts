import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** One agent serves a chat's messages in turn. A stop sets a flag, which the next round of the agent's loop takes down. */
async function twoMessages(world: World, clearsAtEnd: boolean): Promise<void> {
  let interrupted = false;
  const interrupt = (): void => {
    interrupted = true;
  };
  const answer = async (message: string): Promise<void> => {
    if (interrupted) {
      interrupted = false;
      throw world.signal.reason;
    }
    await world.call(`answer to ${message}`);
  };
  world.signal.addEventListener("abort", interrupt);
  await answer("the first").catch(() => {});
  world.signal.removeEventListener("abort", interrupt);
  if (clearsAtEnd) interrupted = false;
  world.otherRun("the next message", () => answer("the second")).catch(() => {});
}

/** A stop comes in the last round of a turn. Its flag stays set, and swallows the next message. */
export default fieldCase({
  name: "flag-left-set",
  report: "NousResearch/hermes-agent#44222",
  property: "spares-other-runs",
  options: { timeouts: false },
  faulty: (world) => twoMessages(world, false),
  repaired: (world) => twoMessages(world, true),
});
