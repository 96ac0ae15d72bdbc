// The listeners that a run adds to `process`. The host calls them, as when it exits, and one may clean up a folder.
import { guess } from "../checker/caveat.ts";
import { callingFile, here } from "./call-sites.ts";
import { asLoaderFor, currentSeal, type Seal } from "./owner.ts";
import { replace } from "./substitute.ts";

type Listener = (...args: unknown[]) => unknown;

const ENDINGS = /^(exit|beforeExit|SIG[A-Z\d]+)$/;

const emitter: NodeJS.EventEmitter = process;

/** Whoever calls it, the listener stays under the seal. Node finds it again by its `listener` field. */
function sealed({ owner }: Seal, event: string | symbol, listener: Listener): Listener {
  const wrapper = function (this: unknown, ...args: unknown[]): unknown {
    // The listener of `once` removes itself by a name that this wrapper hides.
    if ("listener" in listener) emitter.removeListener(event, wrapper);
    return currentSeal() ? listener.apply(this, args) : asLoaderFor(owner, () => listener.apply(this, args));
  };
  return Object.assign(wrapper, { listener: Object(listener).listener ?? listener });
}

/** Call it once. */
export function sealListeners(): void {
  for (const name of ["on", "addListener", "prependListener"] as const) {
    const real = emitter[name];
    replace(
      emitter,
      name,
      function add(this: NodeJS.EventEmitter, event: string | symbol, listener: Listener): unknown {
        const seal = typeof listener === "function" ? currentSeal() : undefined;
        if (seal === undefined || (!seal.loading && seal.owner.main)) return real.call(this, event, listener);
        const wrapper = sealed(seal, event, listener);
        const isUsers = !seal.loading && !callingFile(add).includes("node_modules");
        // The user's module adds its listener in each process, and would keep them all in memory. A package adds its own
        // once, but the end of the checker's process is not the end of the program's.
        if (isUsers || ENDINGS.test(String(event))) seal.owner.onDeath(() => emitter.removeListener(event, wrapper));
        if (isUsers && event === "beforeExit")
          seal.owner.caveat(
            guess(
              "before-exit",
              `The program listens for "beforeExit"${here()}, which has no effect here. Call the listener at the end of the program's function.`,
            ),
          );
        return real.call(this, event, wrapper);
      },
    );
  }
}
