// When an asynchronous call on the disk takes place. In Node it does so on another thread, at some moment between the
// call and its callback, and other code runs both before and after that moment.
//
// - A call that changes the disk is two steps: the change, and then the callback.
// - A call that only reads is one step, since its moment matters only if the disk changes while it is under way. So
//   before each change, the search chooses which of those calls have already looked.

import { AsyncResource } from "node:async_hooks";
import { parse } from "node:path";
import { bound } from "../../checker/caveat.ts";
import { memo } from "../../checker/support/memo.ts";
import { withFrames } from "../call-sites.ts";
import type { Owner, Seal } from "../owner.ts";

export type Callback = (error: unknown, result?: unknown) => void;

export interface AsyncCall {
  readonly name: string;
  /** Undefined for a descriptor that was opened outside the run. */
  readonly path: string | undefined;
  /** `prepares`: it changes the disk, but its callback is not the program's. */
  readonly does: "reads" | "changes" | "prepares";
}

/** The label of the choice. It is part of a step's name. */
export const READ_OR_CHANGE = "a read under way";

/** Each function makes one call that has yet to look at the disk. */
const underWay = new WeakMap<Owner, Set<() => unknown>>();

function readsOf(owner: Owner): Set<() => unknown> {
  return memo(underWay, owner, () => {
    owner.onDeath(() => underWay.delete(owner));
    return new Set();
  });
}

export function beforeChange({ owner, loading }: Seal): void {
  const reads = loading || owner.closed ? undefined : underWay.get(owner);
  for (const read of reads ?? []) {
    owner.caveat(bound("torn-read", "a read of a file is never torn by a change"));
    if (owner.choose(READ_OR_CHANGE, ["comes after this change", "came before this change"]) === 0) continue;
    reads?.delete(read);
    read();
  }
}

/** A file's name for a report. A long one may hold a value, as that of a cached response holds its URL. */
export function fileName(path: string): string {
  const { name, ext } = parse(path);
  return name.length < 20 && ext.length < 8 ? name + ext : `…${ext.length < 8 ? ext : ""}`;
}

function outcomeOf(work: () => unknown): Parameters<Callback> {
  try {
    // The stack here is that of the search, and not of the call.
    const result = withFrames(0, work);
    return result === undefined ? [null] : [null, result];
  } catch (error) {
    return [error];
  }
}

/** Does the `work` of a call in its time, and hands on what came of it. */
export function settleLater(
  seal: Seal,
  { name, path, does }: AsyncCall,
  work: () => unknown,
  callback: Callback,
): void {
  const { owner, loading } = seal;
  let outcome: Parameters<Callback> | undefined;
  const perform = (): Parameters<Callback> => (outcome ??= outcomeOf(work));
  const finish = AsyncResource.bind(() => callback(...perform()));
  const what = `the ${name} of ${fileName(path ?? "")}`;
  if (loading) setImmediate(finish);
  // A stream that was opened outside the run outlives it, and would wait for ever for a step that is never taken.
  else if (path === undefined) process.nextTick(finish);
  else if (does === "changes") {
    owner.caveat(bound("disk-steps", "an asynchronous change to the disk comes in a later step than its call"));
    owner.intercepts.disk.later(name, path, `does ${what}`, () => {
      perform();
      owner.intercepts.disk.later(`${name} done`, path, `says that ${what} is done`, finish);
    });
  } else {
    const reads = does === "reads" ? readsOf(owner).add(perform) : undefined;
    owner.intercepts.disk.later(name, path, `finishes ${what}`, () => {
      reads?.delete(perform);
      finish();
    });
  }
}

export function promiseLater(seal: Seal, call: AsyncCall, work: () => unknown): Promise<unknown> {
  return new Promise((resolve, reject) =>
    settleLater(seal, call, work, (error, result) => (error ? reject(error) : resolve(result))),
  );
}
