// Gives the running code its execution's disk, which is made when it is first needed.
import { fileURLToPath } from "node:url";
import type { Link, Node } from "@jsonjoy.com/fs-core";
import { memo } from "../../checker/support/memo.ts";
import { calledByLoader } from "../call-sites.ts";
import { noteLoadedFor, sealAtExit } from "../exit.ts";
import { asHost, currentSeal, type Given, type Owner, type Seal } from "../owner.ts";
import { EPOCH, withStoppedClock } from "../time/clocks.ts";
import { RUN_HOME } from "../variables.ts";
import type { Files } from "./calls.ts";
import { Descriptors } from "./descriptors.ts";
import { Disk } from "./disk.ts";
import { Failure, Refusal, systemError } from "./errors.ts";
import { givenFiles, noteLook } from "./given.ts";
import { beforeChange } from "./timing.ts";

const filesOf = new WeakMap<Owner, Files>();
/** A package loads only once in a thread, so every later run begins with what it wrote then. */
const leftByPackages = new Map<string, Uint8Array | null>();
/** By program: the real time at which its runs first used the disk. It stands for the start of each. */
const realStarts = new WeakMap<Given, number>();
let isPackageLoading = false;
let isWithinDisk = false;
let onChange: ((link: Link | undefined) => void) | undefined;

/** Tells `listener` of each change that `work` makes. The link is undefined if it is gone, or has no name. */
export function watching<T>(listener: typeof onChange, work: () => T): T {
  const outer = onChange;
  onChange = listener;
  try {
    return work();
  } finally {
    onChange = outer;
  }
}

function openFiles(owner: Owner, realStart: number): Files {
  const given = new Map<Node, () => void>();
  const disk = new Disk({
    // A real file keeps its age, and is older than whatever the run writes.
    dateOf: (real) => new Date(EPOCH - 2 - Math.max(0, realStart - real.getTime())),
    found: (node) => given.get(node)?.(),
    changed(path, link) {
      if (!isPackageLoading) return onChange?.(link);
      if (owner.closed) return;
      if (link?.node.isFile() || link?.node.isDirectory())
        leftByPackages.set(path, link.node.isFile() ? link.node.getBuffer() : null);
      else leftByPackages.delete(path);
    },
    hid: (path) => owner.withheld.file(path, isPackageLoading),
  });
  disk.tree.detach(disk.tree.forceFolder(RUN_HOME).node);
  for (const [path, content] of leftByPackages) disk.lay(path, content);
  for (const { name, path, content } of givenFiles(owner.settings)) {
    const link = disk.lay(path, content);
    given.set(link.node, () => noteLook(path, content));
    disk.contents.give(link, name, content);
  }
  return { disk, descriptors: new Descriptors(disk) };
}

/** Undefined if the caller gets the real disk. Node's loader does, since it keeps each module for later runs. */
export function sealOfCaller(path?: unknown): Seal | undefined {
  const seal = currentSeal();
  if (seal === undefined) return isWithinDisk ? undefined : sealAtExit();
  if (!calledByLoader()) return seal;
  if (typeof path === "string" || path instanceof URL) noteLoadedFor(seal.owner, pathText(path));
  return undefined;
}

export interface CallName {
  readonly syscall: string;
  readonly paths?: readonly string[];
  /** Set if it may change the disk. */
  readonly changes?: boolean;
}

/** Does something on the seal's disk. It throws what Node would. */
export function onDisk<T>(seal: Seal, { syscall, paths = [], changes }: CallName, action: (files: Files) => T): T {
  const { owner, loading } = seal;
  if (changes && !loading && owner.main?.alive === false) throw systemError("EIO", syscall, ...paths);
  if (changes && !filesOf.get(owner)?.disk.isRehearsing) beforeChange(seal);
  const realStart = memo(realStarts, owner.settings, () => asHost(Date.now));
  const act = (): T => {
    const files = memo(filesOf, owner, () => openFiles(owner, realStart));
    return loading ? files.disk.contents.unnoted(() => action(files)) : action(files);
  };
  isPackageLoading = loading;
  isWithinDisk = true;
  try {
    return withStoppedClock(owner.fileTime(), () => asHost(act));
  } catch (error) {
    if (error instanceof Refusal) owner.refuse(error.message, error.advice);
    if (error instanceof Failure)
      throw error.syscall ? systemError(error.code, error.syscall) : systemError(error.code, syscall, ...paths);
    // The real disk would not let something be copied in.
    const { code, errno }: NodeJS.ErrnoException = Object(error);
    throw code && errno ? systemError(code, syscall, ...paths) : error;
  } finally {
    isWithinDisk = false;
  }
}

export const descriptorsOf = ({ owner }: Seal): Descriptors | undefined => filesOf.get(owner)?.descriptors;

export function pathText(path: string | Uint8Array | URL): string {
  return path instanceof URL ? fileURLToPath(path) : Buffer.from(path).toString();
}
