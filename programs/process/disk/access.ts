// Gives the running code its execution's disk, which is made when it is first needed.
import { AsyncResource } from "node:async_hooks";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { calledByLoader } from "../call-sites.ts";
import { withStoppedClock } from "../clocks.ts";
import { asHost, currentSeal, type Owner, type Seal } from "../owner.ts";
import { RUN_HOME } from "../variables.ts";
import type { Files } from "./calls.ts";
import { Descriptors } from "./descriptors.ts";
import { Disk } from "./disk.ts";
import { Failure, Refusal, systemError } from "./errors.ts";

const filesOf = new WeakMap<Owner, Files>();
/** A package loads only once in a thread, so every later run begins with what it wrote then. */
const leftByPackages = new Map<string, Uint8Array | null>();
let isPackageLoading = false;

function openFiles(owner: Owner): Files {
  const disk = new Disk({
    changed(path, link) {
      if (!isPackageLoading) return link?.node.isDirectory() ? undefined : owner.wrote(path);
      if (owner.closed) return;
      if (link?.node.isFile() || link?.node.isDirectory())
        leftByPackages.set(path, link.node.isFile() ? link.node.getBuffer() : null);
      else leftByPackages.delete(path);
    },
    hid: (path) => owner.withheld.file(path),
  });
  disk.tree.detach(disk.tree.forceFolder(RUN_HOME).node);
  disk.lay(leftByPackages);
  const home = owner.settings.env.HOME ?? RUN_HOME;
  for (const [path, content] of Object.entries(owner.settings.files))
    disk.lay(new Map([[resolve(path.replace(/^~(?=\/)/, () => home)), content]]));
  return { disk, descriptors: new Descriptors(disk) };
}

/** Undefined if the caller gets the real disk. Node's loader does, since it keeps each module for later runs. */
export function sealOfCaller(): Seal | undefined {
  const seal = currentSeal();
  return seal && !calledByLoader() ? seal : undefined;
}

/** What an error of a call says of it. */
export interface CallName {
  readonly syscall: string;
  readonly paths?: readonly string[];
}

/** Does something on the seal's disk. It throws what Node would. */
export function onDisk<T>({ owner, loading }: Seal, { syscall, paths = [] }: CallName, action: (files: Files) => T): T {
  const act = (): T => {
    const files = filesOf.get(owner) ?? openFiles(owner);
    filesOf.set(owner, files);
    return action(files);
  };
  isPackageLoading = loading;
  try {
    return withStoppedClock(owner.fileTime(), () => asHost(act));
  } catch (error) {
    if (error instanceof Refusal) owner.refuse(error.message, error.advice);
    if (error instanceof Failure)
      throw error.syscall ? systemError(error.code, error.syscall) : systemError(error.code, syscall, ...paths);
    // The real disk would not let something be copied in.
    const { code, errno }: NodeJS.ErrnoException = Object(error);
    throw code && errno ? systemError(code, syscall, ...paths) : error;
  }
}

export const descriptorsOf = ({ owner }: Seal): Descriptors | undefined => filesOf.get(owner)?.descriptors;

export function pathText(path: string | Uint8Array | URL): string {
  return path instanceof URL ? fileURLToPath(path) : Buffer.from(path).toString();
}

/** Calls `then` when an asynchronous call takes place: in a step of its own, unless a package is loading. */
export function later({ owner, loading }: Seal, call: string, path: string, then: () => void): void {
  if (loading) setImmediate(then);
  else owner.awaitDisk(call, path, then);
}

export type Callback = (error: unknown, result?: unknown) => void;

/** Calls `work` at the given time, and hands on what comes of it. */
export function settleAt(when: (then: () => void) => void, work: () => unknown, callback: Callback): void {
  when(
    AsyncResource.bind(() => {
      let outcome: Parameters<Callback>;
      try {
        const result = work();
        outcome = result === undefined ? [null] : [null, result];
      } catch (error) {
        outcome = [error];
      }
      callback(...outcome);
    }),
  );
}

export function promiseAt(when: (then: () => void) => void, work: () => unknown): Promise<unknown> {
  return new Promise((resolve, reject) =>
    settleAt(when, work, (error, result) => (error ? reject(error) : resolve(result))),
  );
}
