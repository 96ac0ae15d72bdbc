// The files that one execution sees: those of memfs, into which each real entry is copied when it is first looked for.
//
// Invariants:
// - It only ever reads the real disk, and only the host may call it.
// - A folder keeps its real source when it is renamed, so moving or opening a large tree copies nothing.
// - Links are followed here, name by name, and never by the real system. So none leads past a change or a hidden file.
import { constants, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute, resolve, sep } from "node:path";
import type { Link, Node, Superblock } from "@jsonjoy.com/fs-core";
import { lazily } from "../../checker/support/lazy.ts";
import { whileLoading } from "../modules/loading.ts";
import { fail, Refusal } from "./errors.ts";

export const memfs = lazily((): typeof import("@jsonjoy.com/fs-core") =>
  whileLoading(() => createRequire(import.meta.url)("@jsonjoy.com/fs-core")),
);

const { S_IFDIR, X_OK } = constants;
export const MAX_MEGABYTES = 256;
/** As on Linux. */
const MAX_LINKS_FOLLOWED = 40;
const MAX_NAME_BYTES = 255;
const SEPARATOR = sep === "/" ? "/" : /[\\/]/;

/** Files of variables would bring real secrets into a run. Their templates are ordinary files. */
export const VARIABLE_FILE = /^(?!(.*\.)?(example|sample|template)(\.env)?$)(\.env\..+|.*\.env)$/;
const PROCESS_VARIABLES = /^\/proc\/.*\/environ$/;

const unlisted = new Set<string>();

/** Leaves a real folder out of runs' listings. A check saves counterexamples while it runs, which must not change a run. */
export function unlist(folder: string): void {
  unlisted.add(resolve(folder));
}

/** Where a path leads. */
export interface Entry {
  readonly folder: Link;
  readonly name: string;
  /** Undefined if the folder has nothing of that name. */
  readonly link: Link | undefined;
  /** Whether the path ends in a slash, and so must name a folder. */
  readonly slash: boolean;
}

/** The real file or folder whose content a node has yet to copy. */
interface Source {
  readonly path: string;
  /** Of a folder: the names that have been copied, and perhaps removed since. */
  readonly copied: Set<string>;
  /** Of a file that something else is writing, so that it is read afresh each time. */
  readonly live?: boolean;
}

export interface TreeContext {
  /** A time of a real file, on the run's clock. */
  dateOf(real: Date): Date;
  /** Something has been found by its name, or listed. */
  found(node: Node): void;
  /** A real file was looked for that a run does not get. */
  hid(path: string): void;
}

export function checkSize(bytes: number): void {
  if (bytes <= MAX_MEGABYTES * 2 ** 20) return;
  throw new Refusal(
    `used a file of over ${MAX_MEGABYTES} MB, which is the most that a run holds`,
    "Put a smaller one in its place with the files option, or have the program write less.",
  );
}

/** Whether this user has the rights in `mode`, which is a sum of `R_OK`, `W_OK` and `X_OK`. */
export function may(node: Node, mode: number): boolean {
  const user = process.geteuid?.() ?? 0;
  if (user === 0) return !(mode & X_OK) || node.isDirectory() || sep !== "/" || (node.mode & 0o111) !== 0;
  const shift = user === node.uid ? 6 : process.getgroups?.().includes(node.gid) ? 3 : 0;
  return ((node.mode >> shift) & mode) === mode;
}

export class Tree {
  readonly volume: Superblock = new (memfs().Superblock)();
  readonly #sources = new Map<Node, Source>();
  /** By device and inode, so that the hard links of a real file stay one file. */
  readonly #realFiles = new Map<string, Node>();
  readonly #context: TreeContext;

  constructor(context: TreeContext) {
    this.#context = context;
    this.volume.root.node.perm = 0o755;
    this.volume.root.parent = undefined;
    // On Windows, the root's children are the drives.
    this.#sources.set(this.volume.root.node, { path: sep === "/" ? sep : "", copied: new Set() });
  }

  /** With `follow`, a link at the path's end is followed too. Fails if the way to its last name is not there. */
  find(path: string, follow: boolean): Entry {
    let followed = 0;
    const walk = (from: Link, text: string, followLast: boolean): Entry => {
      const start = isAbsolute(text) ? this.volume.root : from;
      const parts = text.replace(/^\\\\\?\\/, "").split(SEPARATOR);
      const [names, slash] = [parts.filter(Boolean), parts.at(-1) === ""];
      let entry: Entry = { folder: start, name: ".", link: start, slash };
      for (const [index, name] of names.entries()) {
        const folder = entry.link ?? fail("ENOENT");
        if (!folder.node.isDirectory()) fail("ENOTDIR");
        if (!may(folder.node, X_OK)) fail("EACCES");
        entry = { folder, name, link: this.#child(folder, name), slash };
        if (entry.link) this.#context.found(entry.link.node);
        if (!entry.link?.node.isSymlink() || (!followLast && index === names.length - 1)) continue;
        if (++followed > MAX_LINKS_FOLLOWED) fail("ELOOP");
        const target = walk(folder, entry.link.node.symlink, true);
        entry = { ...target, slash: slash || target.slash };
      }
      return entry;
    };
    if (path === "") fail("ENOENT");
    return walk(this.volume.root, isAbsolute(path) ? path : process.cwd() + sep + path, follow);
  }

  /** What a path names. Fails if there is nothing. */
  existing(path: string, follow: boolean): Link {
    const { link = fail("ENOENT"), slash } = this.find(path, follow || path.endsWith(sep));
    return slash && !link.node.isDirectory() ? fail("ENOTDIR") : link;
  }

  /** The entries of a folder, in the order of their names' bytes, as libuv lists them. */
  children(folder: Link): Link[] {
    const source = this.#sources.get(folder.node);
    for (const name of source ? readdirSync(source.path) : []) this.#child(folder, name, true);
    this.#sources.delete(folder.node);
    const links = [...folder.children]
      .flatMap(([name, link]) => (link && name !== "." && name !== ".." ? link : []))
      .sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
    for (const { node } of links) this.#context.found(node);
    return links;
  }

  pathOf(link: Link): string {
    return sep === "/" ? link.getPath() || sep : link.steps.slice(1).join(sep);
  }

  /** A file, folder or link that has no name yet. */
  newNode(mode: number): Node {
    return this.volume.createNode(mode);
  }

  add({ folder, name }: Pick<Entry, "folder" | "name">, node: Node): Link {
    this.#sources.get(folder.node)?.copied.add(name);
    return folder.createChild(name, node);
  }

  remove(link: Link): void {
    link.parent?.deleteChild(link);
    link.node.nlink = link.node.isDirectory() ? 0 : link.node.nlink - 1;
  }

  move(link: Link, { folder, name }: Entry): void {
    this.#sources.get(folder.node)?.copied.add(name);
    link.parent?.deleteChild(link);
    link.name = name;
    folder.setChild(name, link).syncSteps();
  }

  sizeOf(node: Node): number {
    if (node.isSymlink()) return Buffer.byteLength(node.symlink);
    if (node.isDirectory()) return 4096;
    const source = this.#sources.get(node);
    return source ? (statSync(source.path, { throwIfNoEntry: false })?.size ?? 0) : node.getSize();
  }

  /** Gives a file its content. Call it before that is read or changed. */
  load(node: Node): void {
    const source = this.#sources.get(node);
    if (source === undefined || !node.isFile()) return;
    checkSize(this.sizeOf(node));
    keepingTimes(node, () => node.setBuffer(readFileSync(source.path)));
    if (!source.live) this.#sources.delete(node);
  }

  /** From now on, the node's content is only what memfs holds. */
  detach(node: Node): void {
    this.#sources.delete(node);
  }

  /** From now on, the file's content is whatever this real file holds. */
  attach(node: Node, path: string): void {
    this.#sources.set(node, { path, copied: new Set(), live: true });
  }

  attachedTo(node: Node): string | undefined {
    const source = this.#sources.get(node);
    return source?.live ? source.path : undefined;
  }

  /** Makes a folder and those above it, whatever their rights, in place of any file that is in the way. */
  forceFolder(path: string): Link {
    let folder = this.volume.root;
    for (const name of path.split(SEPARATOR).filter(Boolean)) {
      let link = this.#child(folder, name);
      const target = link?.node.isSymlink() ? this.find(this.pathOf(link), true).link : link;
      if (link && !target?.node.isDirectory()) this.remove(link);
      link = target?.node.isDirectory() ? target : undefined;
      folder = link ?? this.add({ folder, name }, this.newNode(S_IFDIR | 0o755));
    }
    return folder;
  }

  #child(folder: Link, name: string, listing = false): Link | undefined {
    if (name === "." || name === "..") return name === "." ? folder : (folder.parent ?? folder);
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) fail("ENAMETOOLONG");
    const source = this.#sources.get(folder.node);
    if (source === undefined || source.copied.has(name)) return folder.children.get(name);
    const path = source.path + name;
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats === undefined || (listing && unlisted.has(path))) return undefined;
    if (!stats.isDirectory() && (VARIABLE_FILE.test(name) || PROCESS_VARIABLES.test(path))) {
      if (!listing) this.#context.hid(path);
      return undefined;
    }
    const node = this.#realFiles.get(`${stats.dev} ${stats.ino}`) ?? this.#copy(path, stats);
    return keepingTimes(folder.node, () => keepingTimes(node, () => this.add({ folder, name }, node)));
  }

  #copy(path: string, stats: Stats): Node {
    const node = this.volume.createNode(stats.mode);
    const { ino, uid, gid, rdev, nlink } = stats;
    const [atime, mtime, ctime, btime] = [stats.atime, stats.mtime, stats.ctime, stats.birthtime].map(
      this.#context.dateOf,
    );
    if (stats.isSymbolicLink()) node.symlink = readlinkSync(path);
    else this.#sources.set(node, { path: stats.isDirectory() ? path + sep : path, copied: new Set() });
    if (!stats.isDirectory()) {
      node.nlink = nlink;
      if (nlink > 1) this.#realFiles.set(`${stats.dev} ${ino}`, node);
    }
    return Object.assign(node, { uid, gid, rdev, atime, mtime, ctime, btime });
  }
}

/** Copying something in is no change to it. */
export function keepingTimes<T>(node: Node, action: () => T): T {
  const { atime, mtime, ctime } = node;
  const result = action();
  Object.assign(node, { atime, mtime, ctime });
  return result;
}
