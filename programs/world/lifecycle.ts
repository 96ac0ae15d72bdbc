// `world.setup` and `world.stopWith`.
import { callable, never } from "../process/arguments.ts";
import type { Process } from "../process/process.ts";
import type { Port } from "../resources/port.ts";
import type { World } from "../world-interface.ts";

const DONE = { step: { actor: "agent", action: "set-up" }, fair: true, turn: "first" } as const;

async function setUp<T>(process: Process, port: Port, end: () => void, work: () => T | PromiseLike<T>): Promise<T> {
  try {
    return await work();
  } finally {
    end();
    // The cancel can come before this step, as it can before the start of a program that has no set-up.
    if (!process.setUp.isFixed)
      await port.wait<void>(
        { type: "offer", ways: [DONE], brief: true },
        { story: () => ({ texts: ["has done its set-up"] }), hear: (_, { resolve }) => resolve() },
      );
  }
}

function stopWith(process: Process, stop: () => unknown): void {
  const failed = (error: unknown): void => {
    if (!process.closed && !process.isNormalEnd(error)) process.escaped("threw", error);
  };
  process.setUp.allowStop();
  process.cancel.stop = () => void new Promise((resolve) => resolve(stop())).catch(failed);
}

export function lifecycle(process: Process, port: Port): Pick<World, "setup" | "stopWith"> {
  return {
    setup: (work) =>
      port.use("setup", "work", () => {
        callable("The argument", work);
        return setUp(process, port, process.setUp.begin(), work);
      }) ?? never(),
    stopWith: (stop) => port.use("stopWith", "stop", () => stopWith(process, callable("The argument", stop))),
  };
}
