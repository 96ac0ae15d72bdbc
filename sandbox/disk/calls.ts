// The functions of Node's native `fs` module, done on a run's disk. They take and return what the native ones do.
import { constants, statfsSync } from "node:fs";
import { join } from "node:path";
import type { Link, Node } from "@jsonjoy.com/fs-core";
import type { Change } from "../owner.ts";
import { checkCopy, copyFolder, copyOver } from "./copy.ts";
import { type Descriptors, type Position, writeTo } from "./descriptors.ts";
import type { Disk } from "./disk.ts";
import { Failure } from "./errors.ts";

export interface Files {
  readonly disk: Disk;
  readonly descriptors: Descriptors;
}

export interface NativeCall {
  /** The name in its errors and steps. */
  readonly syscall: string;
  /** How many of its first arguments are paths. With none, the first is a descriptor. */
  readonly paths: number;
  /** Set if it can be left to the real system for a real descriptor, since it changes no file. */
  readonly harmless?: boolean;
  /** Whether it may change the disk, given its arguments. */
  changes(args: readonly unknown[]): boolean;
  /** Set if it is a dispatch. Returns what it is meant to do, or the descriptor that it writes to. */
  change?(...args: never[]): Change | number | undefined;
  run(files: Files, ...args: never[]): unknown;
}

type Run = NativeCall["run"];
type Encoding = BufferEncoding | "buffer" | null | undefined;

const onPath = (syscall: string, run: Run, paths = 1): NativeCall => ({ syscall, paths, run, changes: () => true });
const onFile = (syscall: string, run: Run): NativeCall => onPath(syscall, run, 0);
const reading = (syscall: string, run: Run): NativeCall => ({ syscall, paths: 1, run, changes: () => false });
const writing = (syscall: string, run: Run): NativeCall => ({ ...onFile(syscall, run), change: (fd: number) => fd });
/** For a call that makes or replaces what its second path names. */
const making = (syscall: string, run: Run): NativeCall => ({
  ...onPath(syscall, run, 2),
  change: (_: string, to: string) => writeTo(to, 0),
});
const removing = (syscall: string, run: Run): NativeCall => ({
  ...onPath(syscall, run),
  change: (path: string) => ({ verb: "remove", paths: [path] }),
});
const harmless = (call: NativeCall): NativeCall => ({ ...call, harmless: true, changes: () => false });

export const bytesOf = (view: ArrayBufferView, offset = 0, length = view.byteLength - offset): Uint8Array =>
  new Uint8Array(view.buffer, view.byteOffset + offset, length);

function encoded(text: string, encoding: Encoding): string | Buffer {
  return encoding === "buffer" ? Buffer.from(text) : Buffer.from(text).toString(encoding ?? "utf8");
}

function numbers(values: readonly number[], bigint: boolean): Float64Array | BigInt64Array {
  return bigint ? BigInt64Array.from(values, (value) => BigInt(value)) : Float64Array.from(values);
}

/** In the order of libuv's fields. */
function statsOf({ disk }: Files, node: Node, bigint: boolean): Float64Array | BigInt64Array {
  const size = disk.tree.sizeOf(node);
  const times = [node.atime, node.mtime, node.ctime, node.btime].flatMap((date) => {
    const seconds = Math.floor(date.getTime() / 1000);
    return [seconds, (date.getTime() - seconds * 1000) * 1e6];
  });
  const { mode, nlink, uid, gid, rdev, ino } = node;
  return numbers([1, mode, nlink, uid, gid, rdev, 4096, ino, size, 8 * Math.ceil(size / 4096), ...times], bigint);
}

function stat(syscall: string, follow: boolean): NativeCall {
  return reading(syscall, (files, path: string, bigint: boolean, _: unknown, throwIfNoEntry = true) => {
    try {
      return statsOf(files, files.disk.tree.existing(path, follow).node, bigint);
    } catch (error) {
      if (throwIfNoEntry || !(error instanceof Failure) || !["ENOENT", "ENOTDIR"].includes(error.code)) throw error;
      return undefined;
    }
  });
}

const ENTRY_TYPES: Readonly<Record<number, string>> = {
  [constants.S_IFREG]: "FILE",
  [constants.S_IFDIR]: "DIR",
  [constants.S_IFLNK]: "LINK",
  [constants.S_IFIFO]: "FIFO",
  [constants.S_IFSOCK]: "SOCKET",
  [constants.S_IFCHR]: "CHAR",
  [constants.S_IFBLK]: "BLOCK",
};
const typeOf = ({ node }: Link): number =>
  Reflect.get(constants, `UV_DIRENT_${ENTRY_TYPES[node.mode & constants.S_IFMT]}`);

function listAll({ disk }: Files, path: string, encoding: Encoding, withTypes: boolean): unknown {
  const folders = [""];
  const entries: { link: Link; folder: number }[] = [];
  for (const [folder, relative] of folders.entries()) {
    for (const link of disk.list(relative ? `${path}/${relative}` : path)) {
      entries.push({ link, folder });
      const inner = join(relative, link.name);
      if (disk.lookUp(`${path}/${inner}`, true)?.node.isDirectory()) folders.push(inner);
    }
  }
  if (!withTypes) return entries.map(({ link, folder }) => encoded(join(folders[folder] ?? "", link.name), encoding));
  const counts = folders.map((_, index) => entries.filter(({ folder }) => folder === index).length);
  const names = entries.map(({ link }) => encoded(link.name, encoding));
  return [names, entries.map(({ link }) => typeOf(link)), counts, folders.map((each) => encoded(each, encoding))];
}

/** Runs `work` on a descriptor, or on a path that is opened for it. */
export function withOpen<T>(
  { descriptors }: Files,
  file: string | number,
  [flags, mode]: readonly [number, number?],
  work: (fd: number) => T,
): T {
  if (typeof file === "number") return work(file);
  const fd = descriptors.open(file, flags, mode);
  try {
    return work(fd);
  } finally {
    descriptors.close(fd);
  }
}

type Fields = Parameters<Disk["set"]>[1];

/** A call that sets fields, in its forms for a path, a descriptor and a link itself. */
function setters(name: string, syscall: string, fields: (...args: number[]) => Fields): Record<string, NativeCall> {
  const byPath =
    (follow: boolean): Run =>
    ({ disk }, path: string, ...args: number[]) =>
      disk.set(disk.tree.existing(path, follow), fields(...args));
  return {
    [name]: onPath(syscall, byPath(true)),
    [`l${name}`]: onPath(`l${syscall}`, byPath(false)),
    [`f${name}`]: onFile(`f${syscall}`, ({ disk, descriptors }, fd: number, ...args: number[]) =>
      disk.set(descriptors.file(fd).link, fields(...args)),
    ),
  };
}

const isGiven = (id = -1): boolean => id >= 0 && id < 2 ** 32 - 1;

const mayChange = (flags: unknown): boolean => (Number(flags) & (constants.O_CREAT | constants.O_TRUNC)) !== 0;
const open: NativeCall = {
  ...onPath("open", ({ descriptors }, path: string, flags: number, mode: number) =>
    descriptors.open(path, flags, mode),
  ),
  changes: ([, flags]) => mayChange(flags),
  change: (path: string, flags: number) => (mayChange(flags) ? writeTo(path, flags) : undefined),
};
const sync: Run = ({ disk, descriptors }, fd: number) => {
  descriptors.file(fd);
  if (!disk.isRehearsing) disk.contents.sync();
};

export const nativeCalls: Readonly<Record<string, NativeCall>> = {
  access: reading("access", ({ disk }, path: string, mode?: number) => disk.access(path, mode ?? 0)),
  existsSync: reading("access", ({ disk }, path: string) => disk.lookUp(path, true) !== undefined),
  internalModuleStat: reading("stat", ({ disk }, path: string) => {
    const link = disk.lookUp(path, true);
    return link ? Number(link.node.isDirectory()) : -2;
  }),
  stat: stat("stat", true),
  lstat: stat("lstat", false),
  fstat: harmless(
    onFile("fstat", (files, fd: number, bigint: boolean) => statsOf(files, files.descriptors.file(fd).node, bigint)),
  ),
  statfs: reading("statfs", ({ disk }, path: string, bigint: boolean) => {
    disk.tree.existing(path, true);
    return numbers(Object.values(statfsSync(".")), bigint);
  }),
  readdir: reading("scandir", ({ disk }, path: string, encoding: Encoding, withTypes: boolean) => {
    const links = disk.list(path);
    const names = links.map(({ name }) => encoded(name, encoding));
    return withTypes ? [names, links.map(typeOf)] : names;
  }),
  readdirRecursive: reading("scandir", listAll),
  readlink: reading("readlink", ({ disk }, path: string, encoding: Encoding) => encoded(disk.readlink(path), encoding)),
  realpath: reading("realpath", ({ disk: { tree } }, path: string, encoding: Encoding) =>
    encoded(tree.pathOf(tree.existing(path, true)), encoding),
  ),

  open,
  openFileHandle: open,
  close: harmless(onFile("close", ({ descriptors }, fd: number) => descriptors.close(fd))),
  fsync: harmless(onFile("fsync", sync)),
  fdatasync: harmless(onFile("fdatasync", sync)),
  read: harmless(
    onFile("read", ({ descriptors }, fd: number, into: ArrayBufferView, from: number, length: number, at: Position) =>
      descriptors.read(fd, bytesOf(into, from, length), at),
    ),
  ),
  readBuffers: harmless(
    onFile("read", ({ descriptors }, fd: number, views: ArrayBufferView[], at: Position) =>
      views.reduce(
        (sum, view) => sum + descriptors.read(fd, bytesOf(view), Number(at ?? -1) < 0 ? null : Number(at) + sum),
        0,
      ),
    ),
  ),
  readFileUtf8: harmless(
    onPath("open", (files, file: string | number, flags: number) =>
      withOpen(files, file, [flags], (fd) => files.descriptors.readRest(fd).toString()),
    ),
  ),
  writeBuffer: writing(
    "write",
    ({ descriptors }, fd: number, view: ArrayBufferView, from: number | null, length: number | null, at: Position) =>
      descriptors.write(fd, bytesOf(view, from ?? undefined, length ?? undefined), at),
  ),
  writeBuffers: writing("write", ({ descriptors }, fd: number, views: ArrayBufferView[], at: Position) => {
    const pieces = views.map((view) => bytesOf(view));
    return descriptors.write(fd, Buffer.concat(pieces), at, pieces);
  }),
  writeString: writing("write", ({ descriptors }, fd: number, text: string, at: Position, encoding: BufferEncoding) =>
    descriptors.write(fd, Buffer.from(text, Buffer.isEncoding(encoding) ? encoding : "utf8"), at),
  ),
  writeFileUtf8: {
    ...onPath("open", (files, file: string | number, text: string, flags: number, mode: number) =>
      withOpen(files, file, [flags, mode], (fd) => void files.descriptors.write(fd, Buffer.from(text))),
    ),
    change: (file: string | number, _: string, flags: number) =>
      typeof file === "number" ? file : writeTo(file, flags),
  },
  ftruncate: writing("ftruncate", ({ descriptors }, fd: number, length: number) => descriptors.truncate(fd, length)),

  mkdir: onPath("mkdir", ({ disk }, path: string, mode: number, recursive: boolean) =>
    recursive ? disk.mkdirAll(path, mode) : disk.mkdir(path, mode),
  ),
  mkdtemp: onPath("mkdtemp", ({ disk }, prefix: string, encoding: Encoding) => encoded(disk.mkdtemp(prefix), encoding)),
  rmdir: removing("rmdir", ({ disk }, path: string) => disk.rmdir(path)),
  unlink: removing("unlink", ({ disk }, path: string) => disk.unlink(path)),
  rmSync: removing("rm", ({ disk }, path: string) => disk.removeAll(path)),
  rename: {
    ...onPath("rename", ({ disk }, from: string, to: string) => disk.rename(from, to), 2),
    change: (from: string, to: string) => ({ verb: "rename", paths: [from, to] }),
  },
  link: making("link", ({ disk }, from: string, to: string) => disk.link(from, to)),
  symlink: making("symlink", ({ disk }, target: string, path: string) => disk.symlink(target, path)),
  copyFile: making("copyfile", ({ disk }, from: string, to: string, mode = 0) => disk.copyFile(from, to, mode)),
  ...setters("chmod", "chmod", (mode = 0) => ({ perm: mode & 0o7777 })),
  ...setters("chown", "chown", (uid, gid) => ({ ...(isGiven(uid) && { uid }), ...(isGiven(gid) && { gid }) })),
  ...setters("utimes", "utime", (atime = 0, mtime = 0) => ({
    atime: new Date(Math.round(atime * 1000)),
    mtime: new Date(Math.round(mtime * 1000)),
  })),

  cpSyncCheckPaths: onPath(
    "lstat",
    ({ disk }, from: string, to: string | Buffer, follow: boolean, recursive: boolean) =>
      checkCopy(disk, from, String(to), follow, recursive),
  ),
  cpSyncOverrideFile: making("cp", ({ disk }, from: string, to: string, _: number, keepTimes: boolean) =>
    copyOver(disk, from, to, keepTimes),
  ),
  cpSyncCopyDir: making(
    "cp",
    ({ disk }, from: string, to: string, ...flags: [boolean, boolean, boolean, boolean, boolean]) => {
      const [force, dereference, errorOnExist, verbatimSymlinks, preserveTimestamps] = flags;
      copyFolder(disk, from, to, { force, dereference, errorOnExist, verbatimSymlinks, preserveTimestamps });
    },
  ),
};
