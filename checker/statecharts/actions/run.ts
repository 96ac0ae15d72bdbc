import { createHook } from "node:async_hooks";

const silent = new Proxy(console, { get: () => () => {} });

/**
 * Calls an action that the user asked to have run. Returns whether it left work for later, such as a timer or a promise.
 * A search may run it thousands of times, so what it logs is dropped.
 */
export function runAction(action: () => unknown): boolean {
  const original = console;
  let later = false;
  const hook = createHook({
    init: () => {
      later = true;
    },
  }).enable();
  globalThis.console = silent;
  try {
    return action() instanceof Promise || later;
  } finally {
    globalThis.console = original;
    hook.disable();
  }
}
