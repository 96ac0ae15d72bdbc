// Some times cannot be made virtual, since Node or the system has stamped them already. A program that reads one may
// compare it with the virtual clock, and then no lease would ever expire. So such a read makes the verdict a guess.
import fs from "node:fs";
import { here, ownCaller } from "./call-sites.ts";
import { currentOwner } from "./owner.ts";
import { type Restore, replace, substitute } from "./substitute.ts";

function noteRead(what: string): void {
  const owner = currentOwner();
  if (owner && ownCaller())
    owner.guess(
      `The program read the real time from ${what}${here()}, so a deadline that rests on it may never come. Read the time with Date.now(), or pick the outcome with world.choose.`,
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

function watchTimes(stats: unknown): unknown {
  const get = (target: object, key: string): unknown => {
    if (FILE_TIMES.includes(key)) noteRead(`a file's ${key}`);
    return Reflect.get(target, key);
  };
  return stats && new Proxy(stats, { get });
}

export function watchRealClocks(): Restore[] {
  return [
    watch(Event.prototype, "timeStamp", "an event's timeStamp"),
    watch(performance, "nodeTiming", "performance.nodeTiming"),
    watch(globalThis, "PerformanceMark", "a new PerformanceMark"),
    ...["statSync", "lstatSync", "fstatSync"].map((name) => substitute(fs, name, (_, real) => watchTimes(real()))),
  ];
}
