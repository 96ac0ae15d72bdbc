import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** `follow` says whether the request still follows the run's signal once its headers have come. */
async function readReply({ signal }: World, follow: boolean): Promise<void> {
  const connecting = new AbortController();
  const abort = (): void => connecting.abort(signal.reason);
  signal.throwIfAborted();
  signal.addEventListener("abort", abort);
  const { body } = await fetch("https://model.example/stream", { method: "POST", signal: connecting.signal });
  if (!follow) signal.removeEventListener("abort", abort);
  const reader = body?.getReader();
  while (reader && !signal.aborted && !(await reader.read()).done);
}

/** The loop looks at the signal between two chunks, so it has no way out while the stream is silent. */
export default fieldCase({
  name: "stream-goes-silent",
  report: "earendil-works/pi#8331",
  property: "stops-promptly",
  options: { timeouts: false },
  faulty: (world) => readReply(world, false),
  repaired: (world) => readReply(world, true),
});
