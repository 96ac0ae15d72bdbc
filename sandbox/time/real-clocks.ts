// Some times cannot be made virtual, since Node or the system has stamped them already. A program that reads one may
// compare it with the virtual clock, and then no lease would ever expire. So such a read makes the verdict a guess.

import { Stats } from "node:fs";
import { guess } from "../../checker/caveat.ts";
import { here, ownCaller } from "../call-sites.ts";
import { currentOwner } from "../owner.ts";
import { type Restore, replace } from "../substitute.ts";

function noteRead(what: string, how?: "through Node"): void {
  const owner = currentOwner();
  if (owner && ownCaller(how))
    owner.caveat(
      guess(
        "real-time",
        `The program read the real time from ${what}${here()}, so a deadline that rests on it may never come. Read the time with Date.now(), or pick the outcome with world.choose.`,
      ),
    );
}

/** Notes each read of a property, which the target may have from its prototype. */
function watch(target: object, key: string, what: string): Restore {
  const before = Object.getOwnPropertyDescriptor(target, key);
  const original = before ? Object.defineProperty({}, key, before) : Object.getPrototypeOf(target);
  const restore = replace(target, key, undefined);
  Object.defineProperty(target, key, {
    get(this: object): unknown {
      noteRead(what);
      return Reflect.get(original, key, this);
    },
    set(this: object, value: unknown): void {
      replace(this, key, value);
    },
  });
  return () => {
    replace(target, key, undefined);
    restore();
  };
}

const FILE_TIMES = ["atime", "mtime", "ctime", "birthtime"].flatMap((name) => [name, `${name}Ms`, `${name}Ns`]);

/** Node assigns each time as it makes a file's stats, so a setter on their prototype sees those of every call. */
function watchFileTime(key: string): Restore {
  const prototype = Object.getPrototypeOf(Stats.prototype);
  const set = function (this: object, value: unknown): void {
    const get = (): unknown => {
      // Node 20 reads some of them itself, to work out the dates. The date of birth is the last that it sets.
      if (Object.hasOwn(this, "birthtime") || Object.hasOwn(Stats.prototype, "birthtime"))
        noteRead(`a file's ${key}`, "through Node");
      return value;
    };
    const field = currentOwner() ? { get, set } : { value, writable: true };
    Object.defineProperty(this, key, { ...field, enumerable: true, configurable: true });
  };
  Object.defineProperty(prototype, key, { set, configurable: true });
  return () => void Reflect.deleteProperty(prototype, key);
}

export function watchRealClocks(): Restore[] {
  return [
    watch(Event.prototype, "timeStamp", "an event's timeStamp"),
    watch(performance, "nodeTiming", "performance.nodeTiming"),
    watch(globalThis, "PerformanceMark", "a new PerformanceMark"),
    ...FILE_TIMES.map(watchFileTime),
  ];
}
