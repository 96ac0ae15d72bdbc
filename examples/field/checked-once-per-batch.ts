import { fieldCase } from "./field-case.ts";

const batch = ["write-file", "run-tests", "push-branch"];

/** The signal is checked before a batch of tool calls, and not before each call. */
export default fieldCase({
  name: "checked-once-per-batch",
  report: "earendil-works/pi#4276",
  property: "no-dispatch-after-cancel",
  options: { provider: "local" },
  async faulty(world) {
    world.signal.throwIfAborted();
    for (const tool of batch) await world.call(tool);
  },
  async repaired(world) {
    for (const tool of batch) {
      world.signal.throwIfAborted();
      await world.call(tool);
    }
  },
});
