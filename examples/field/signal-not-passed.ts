import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

async function sendInvoice(world: World, signal?: AbortSignal): Promise<void> {
  await world.pause("render the invoice");
  await world.call("send-invoice", { signal });
}

/** The loop honours the signal, but the tool is never given it. */
export default fieldCase({
  name: "signal-not-passed",
  report: "mastra-ai/mastra#7137",
  property: "no-dispatch-after-cancel",
  options: {},
  async faulty(world) {
    await world.pause("model reply", { signal: world.signal });
    world.signal.throwIfAborted();
    await sendInvoice(world);
  },
  async repaired(world) {
    await world.pause("model reply", { signal: world.signal });
    world.signal.throwIfAborted();
    await sendInvoice(world, world.signal);
  },
});
