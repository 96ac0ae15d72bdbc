// `world.pause`, `world.io` and `world.idle`: a step that does nothing but let the program go on.
import { perform } from "../../sandbox/real-io.ts";
import { callable, checkOptions, never } from "../process/arguments.ts";
import type { Process } from "../process/process.ts";
import type { WaitOptions } from "../process/waits.ts";
import type { PauseOptions } from "../world-interface.ts";
import { Port, type Resource } from "./port.ts";

function pause<T>(port: Port, label: string, options: PauseOptions, wait: WaitOptions<T>): Promise<T> {
  const { signal, lane = "agent", text = `gets past "${label}"` } = options;
  const way = { step: { actor: lane, action: "resume", label }, fair: true, kind: `resume ${label}` };
  return port.wait<T>(
    { type: "offer", ways: [way], awaited: { kind: "pause", text: `the pause "${label}"` } },
    { signal, story: () => ({ texts: [text] }), prepare: wait.prepare, hear: wait.hear },
  );
}

/** A step in which stopcheck loads the module `name` for the program. `work` is real, and runs first; `then` is the program's code. */
export function afterRealWork<T>(
  process: Process,
  name: string,
  work: () => Promise<void>,
  then: () => T | PromiseLike<T>,
): Promise<T> {
  const wait: WaitOptions<T> = { prepare: work, hear: (_, { resolve }) => resolve(then() as T) };
  return pause(new Port(process), `import ${name}`, { text: `loads ${name}` }, wait);
}

function io<T>(port: Port, label: string, work: () => T | PromiseLike<T>): Promise<T> {
  callable("The second argument", work);
  let result: PromiseSettledResult<T>;
  const wait: WaitOptions<T> = {
    prepare: async () => {
      result = await perform(label, work);
    },
    hear: (_, { resolve, reject }) => (result.status === "fulfilled" ? resolve(result.value) : reject(result.reason)),
  };
  return pause(port, label, {}, wait);
}

function idle(port: Port): Promise<void> {
  const ways = [{ step: { actor: "agent", action: "idle" }, fair: true, turn: "last" } as const];
  return port.wait<void>(
    { type: "offer", ways },
    { story: () => ({ texts: ["finds nothing left to wait for"] }), hear: (_, { resolve }) => resolve() },
  );
}

export const pauses: Resource = {
  open: () => (port) => ({
    world: {
      pause: (label, options = {}) =>
        port.use("pause", label, () => {
          checkOptions(options, ["signal", "lane", "text"]);
          return pause<void>(port, label, options, { hear: (_, { resolve }) => resolve() });
        }) ?? never(),
      idle: () => port.use("idle", "idle", () => idle(port)) ?? never(),
      io: (label, work) => port.use("io", label, () => io(port, label, work)) ?? never(),
    },
  }),
};
