// A main program that a run has started has a `process` of its own. Packages are shared, and so is the real `process`
// object. So each member that differs asks whose code is reading it.
import { currentOwner } from "./owner.ts";
import type { Restore } from "./substitute.ts";

/** Node's emitters keep their listeners in the first two, so with them every method of `process` finds the right ones. */
const MEMBERS = [
  "_events",
  "_eventsCount",
  "argv",
  "execArgv",
  "ppid",
  "stdin",
  "stdout",
  "stderr",
  "send",
  "connected",
  "channel",
  "disconnect",
];

/**
 * Makes a member of `process` a main program's own, starting with `shared` if the program has no value for it. Returns a
 * function that undoes this. With `isFixed`, a run's code outside any main program cannot replace it.
 */
export function makeOwn(key: string, shared: PropertyDescriptor = { value: undefined }, isFixed = false): Restore {
  const before = Object.getOwnPropertyDescriptor(process, key);
  let { value } = shared;
  const get = (): unknown => {
    const members = currentOwner()?.main?.members;
    if (members && key in members) return members[key];
    return shared.get ? shared.get.call(process) : value;
  };
  const set = (next: unknown): void => {
    const owner = currentOwner();
    if (owner?.main) owner.main.members[key] = next;
    else if (shared.set) shared.set.call(process, next);
    else if (!(owner && isFixed)) value = next;
  };
  Object.defineProperty(process, key, { get, set, configurable: true, enumerable: before?.enumerable });
  return () => {
    // A replacement that the host made on top of ours is theirs to undo.
    if (value !== shared.value) Object.defineProperty(process, key, { value, writable: true, configurable: true });
    else if (before) Object.defineProperty(process, key, before);
    else Reflect.deleteProperty(process, key);
  };
}

let isDone = false;

/** It lasts for good, and is left until a main program starts, so that no other program pays for it. */
export function separateProcesses(): void {
  if (!isDone) for (const key of MEMBERS) makeOwn(key, Object.getOwnPropertyDescriptor(process, key));
  isDone = true;
}
