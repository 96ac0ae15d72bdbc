import { createHook } from "node:async_hooks";

const silent = new Proxy(console, { get: () => () => {} });

/** Calls `work`, and returns whether it has started a timer, a promise or any other asynchronous work. */
export function leavesWork(work: () => unknown): boolean {
  let later = false;
  const hook = createHook({
    init: () => {
      later = true;
    },
  }).enable();
  try {
    return work() instanceof Promise || later;
  } finally {
    hook.disable();
  }
}

/**
 * Calls an action that the user asked to have run. Returns whether it left work for later, such as a timer or a promise.
 * A search may run it thousands of times, so what it logs is dropped.
 */
export function runAction(action: () => unknown): boolean {
  const original = console;
  globalThis.console = silent;
  try {
    return leavesWork(action);
  } finally {
    globalThis.console = original;
  }
}
