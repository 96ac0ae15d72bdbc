// The open files of one execution.
import { closeSync, constants, openSync, readSync, realpathSync } from "node:fs";
import type { File, Link } from "@jsonjoy.com/fs-core";
import type { Change } from "../owner.ts";
import type { Disk } from "./disk.ts";
import { fail, Refusal } from "./errors.ts";
import { checkSize, memfs } from "./tree.ts";

const { O_APPEND, O_DSYNC, O_NONBLOCK, O_RDWR, O_WRONLY, S_IFCHR, S_IFREG } = constants;

/** No real descriptor has a number this high. */
const FIRST = 2 ** 30;
/** Numbers are not used again in a later execution, since a package may keep one. */
let opened = 0;

/** These are links into `/proc` that lead to no path. */
const STANDARD_STREAMS = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];
/** Reading any other device could take input that is meant for someone else, so those are empty. */
const ENDLESS_DEVICES = ["/dev/zero", "/dev/random", "/dev/urandom"];

export const isSimulated = (fd: number): boolean => fd >= FIRST;

/** What it is to write to a path that is opened with these flags. */
export function writeTo(path: string, flags: number | string): Change {
  const appends = typeof flags === "string" ? flags.includes("a") : flags & O_APPEND;
  return { verb: appends ? "append" : "write", paths: [path] };
}

/** A position of null or -1 is the file's own. */
export type Position = number | bigint | null | undefined;
const explicit = (position: Position): number | null => (Number(position ?? -1) < 0 ? null : Number(position));

export class Descriptors {
  readonly #disk: Disk;
  /** Null for one that has been closed. */
  readonly #files = new Map<number, File | null>();
  readonly #names = new Map<number, string>();
  /** The open files whose writes are the process's output. */
  readonly #outputs = new Map<Link, NodeJS.WriteStream | undefined>();

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  has(fd: number): boolean {
    return this.#files.has(fd);
  }

  /** The path that it was opened by. Undefined for one that was opened outside this execution. */
  nameOf(fd: number): string | undefined {
    return this.#names.get(fd);
  }

  /** What a write to it is. Undefined if it leads to no file. */
  changeOf(fd: number): Change | undefined {
    const file = this.#files.get(fd) === null || (isSimulated(fd) && !this.has(fd)) ? undefined : this.file(fd);
    if (!file?.node.isFile()) return undefined;
    return writeTo(this.nameOf(fd) ?? this.#disk.tree.pathOf(file.link), file.flags);
  }

  open(path: string, flags: number, mode?: number): number {
    const stream = STANDARD_STREAMS.indexOf(path);
    const link = stream < 0 ? this.#disk.open(path, flags, mode) : this.#standard(stream);
    const { node } = link;
    if (!node.isFile() && !node.isDirectory() && !node.isCharacterDevice())
      throw new Refusal("opened a named pipe, a socket or a disk", "Wrap that in world.io().");
    const fd = FIRST + (opened++ % FIRST);
    this.#files.set(fd, new (memfs().File)(link, node, flags, fd));
    this.#names.set(fd, path);
    return fd;
  }

  close(fd: number): void {
    this.file(fd);
    this.#files.set(fd, null);
  }

  /** A descriptor that was opened outside this execution is taken over, so that its writes stay here too. */
  file(fd: number): File {
    if (!this.#files.has(fd)) {
      const link = fd <= 2 ? this.#standard(fd) : this.#namedBy(fd);
      const file = new (memfs().File)(link, link.node, O_RDWR, fd);
      file.seekTo(this.#disk.tree.sizeOf(link.node));
      this.#files.set(fd, file);
    }
    return this.#files.get(fd) ?? fail("EBADF");
  }

  read(fd: number, into: Uint8Array, position?: Position): number {
    const file = this.#readable(fd);
    if (file.node.isFile()) return file.read(into, 0, into.length, explicit(position) ?? undefined);
    const path = this.#disk.tree.pathOf(file.link);
    if (!ENDLESS_DEVICES.includes(path)) return 0;
    const device = openSync(path, O_NONBLOCK);
    try {
      return readSync(device, into);
    } finally {
      closeSync(device);
    }
  }

  readRest(fd: number): Buffer {
    const file = this.#readable(fd);
    const rest = Buffer.alloc(Math.max(0, file.getSize() - file.position));
    file.read(rest);
    return rest;
  }

  /** A stream hands over its waiting chunks as the `pieces` of one write. */
  write(fd: number, bytes: Uint8Array, position?: Position, pieces = [bytes]): number {
    const file = this.file(fd);
    if (!(file.flags & (O_WRONLY | O_RDWR))) fail("EBADF", "write");
    if (!this.#disk.isRehearsing) this.#outputs.get(file.link)?.write(Buffer.from(bytes));
    if (!file.node.isFile() || bytes.length === 0) return bytes.length;
    const given = explicit(position);
    const start = file.flags & O_APPEND ? this.#disk.tree.sizeOf(file.node) : (given ?? file.position);
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const appended = file.flags & O_APPEND ? pieces : [];
    this.#change(file, start + bytes.length, () => this.#disk.contents.write(file.node, buffer, start, appended));
    if (file.flags & O_DSYNC) this.#disk.contents.sync();
    if (given === null) file.seekTo(start + bytes.length);
    return bytes.length;
  }

  truncate(fd: number, length: number): void {
    const file = this.file(fd);
    if (!(file.flags & (O_WRONLY | O_RDWR)) || !file.node.isFile()) fail("EINVAL");
    this.#change(file, length, () => file.truncate(length));
    this.#disk.contents.truncated(file.node);
  }

  #readable(fd: number): File {
    const file = this.file(fd);
    if (file.flags & O_WRONLY) fail("EBADF", "read");
    if (file.node.isDirectory()) fail("EISDIR", "read");
    this.#disk.tree.load(file.node);
    return file;
  }

  #change({ node, link }: File, size: number, change: () => void): void {
    checkSize(size);
    this.#disk.changing();
    if (size > 0) this.#disk.tree.load(node);
    this.#disk.tree.detach(node);
    change();
    this.#disk.changed(link);
  }

  #standard(fd: number): Link {
    const link = this.#unnamed(S_IFCHR);
    this.#outputs.set(link, [undefined, process.stdout, process.stderr][fd]);
    return link;
  }

  /** Only Linux says which file a descriptor is for. Elsewhere, the writes go to a file that has no name. */
  #namedBy(fd: number): Link {
    try {
      return this.#disk.tree.existing(realpathSync.native(`/proc/self/fd/${fd}`), true);
    } catch {
      return this.#unnamed(S_IFREG);
    }
  }

  #unnamed(type: number): Link {
    const { tree } = this.#disk;
    const link = new (memfs().Link)(tree.volume, undefined, "a file that was opened outside the run");
    link.setNode(tree.newNode(type | 0o666));
    return link;
  }
}
