import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** A client that gives each request a controller of its own, and forwards the caller's signal to it. */
async function request({ call, signal }: World, cleanUp: boolean): Promise<string> {
  const controller = new AbortController();
  const forward = (): void => controller.abort(signal.reason);
  signal.throwIfAborted();
  signal.addEventListener("abort", forward);
  try {
    return await call("completion", { signal: controller.signal });
  } finally {
    if (cleanUp) signal.removeEventListener("abort", forward);
  }
}

/** Each request adds a listener to the caller's signal and leaves it there. */
export default fieldCase({
  name: "listener-left",
  report: "openai/openai-node#1811",
  property: "no-leaks",
  options: {},
  faulty: (world) => request(world, false),
  repaired: (world) => request(world, true),
});
