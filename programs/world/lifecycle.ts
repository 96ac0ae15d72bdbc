// `world.setup` and `world.stopWith`.
import { callable, never } from "../process/arguments.ts";
import type { Process } from "../process/process.ts";
import type { Attachment, Port } from "../resources/port.ts";

const DONE = { step: { actor: "agent", action: "set-up" }, fair: true, turn: "first" } as const;

async function setUp<T>(port: Port, end: () => void, work: () => T | PromiseLike<T>): Promise<T> {
  try {
    return await work();
  } finally {
    end();
    // The cancel can come before this step, as it can before the start of a program that has no set-up.
    if (!port.process.setUp.isFixed)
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

export const lifecycle = (port: Port): Attachment => ({
  world: {
    setup: (work) =>
      port.use("setup", "work", () => {
        callable("The argument", work);
        return setUp(port, port.process.setUp.begin(), work);
      }) ?? never(),
    stopWith: (stop) => port.use("stopWith", "stop", () => stopWith(port.process, callable("The argument", stop))),
  },
});
