// The system calls of one execution that name a path, with the rules and the error codes of Linux. memfs holds the
// files. Its own calls are not used, since they differ from Linux on links, on renames and on what root may do.
import { constants } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { Link, Node } from "@jsonjoy.com/fs-core";
import { Contents } from "./contents.ts";
import { Failure, fail } from "./errors.ts";
import { type Entry, may, Tree, type TreeContext } from "./tree.ts";

const { R_OK, W_OK, X_OK, S_IFDIR, S_IFLNK, S_IFREG, COPYFILE_EXCL } = constants;
const { O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDWR, O_TRUNC, O_WRONLY } = constants;

export interface DiskContext extends TreeContext {
  /** Something has been made, changed or removed. `link` is undefined if it is gone, or has no name. */
  changed(path: string, link: Link | undefined): void;
}

const isDots = ({ name }: Entry): boolean => name === "." || name === "..";
const isWithin = (link: Link | undefined, folder: Link): boolean =>
  link !== undefined && (link === folder || isWithin(link.parent, folder));

export class Disk {
  readonly tree: Tree;
  readonly contents: Contents;
  readonly #context: DiskContext;
  readonly #umask = process.umask();
  isRehearsing = false;
  #wouldChange = false;
  #temporaryFolders = 0;

  constructor(context: DiskContext) {
    this.#context = context;
    this.tree = new Tree(context);
    this.contents = new Contents(this.tree);
  }

  /** Puts a file or, for null, a folder in place of whatever is there. It is no change by the run. */
  lay(path: string, content: string | Uint8Array | null): Link {
    const { tree } = this;
    const folder = tree.forceFolder(content === null ? path : dirname(path));
    if (content === null) return folder;
    const entry = tree.find(resolve(tree.pathOf(folder), basename(path)), false);
    if (entry.link) tree.remove(entry.link);
    const link = tree.add(entry, tree.newNode(S_IFREG | 0o644));
    link.node.setBuffer(Buffer.from(content));
    return link;
  }

  /** Call it before anything is made, changed or removed. */
  changing(): void {
    if (!this.isRehearsing) return;
    this.#wouldChange = true;
    throw new Error("A rehearsal ends at its first change.");
  }

  /** Whether `work` would change anything. It is stopped before it does. */
  rehearse(work: () => unknown): boolean {
    [this.isRehearsing, this.#wouldChange] = [true, false];
    try {
      work();
    } catch {
      // The call itself will have this error, if the disk is then as it is now.
    }
    this.isRehearsing = false;
    return this.#wouldChange;
  }

  changed(link: Link): void {
    this.#context.changed(this.tree.pathOf(link), link.parent?.children.get(link.name) === link ? link : undefined);
  }

  /** What a path names, or undefined if there is nothing. */
  lookUp(path: string, follow: boolean): Link | undefined {
    try {
      return this.tree.existing(path, follow);
    } catch (error) {
      if (error instanceof Failure) return undefined;
      throw error;
    }
  }

  access(path: string, mode: number): void {
    if (!may(this.tree.existing(path, true).node, mode)) fail("EACCES");
  }

  /** Finds or makes the file that `open` would, and empties it if the flags say so. */
  open(path: string, flags: number, mode = 0o666): Link {
    const exclusive = flags & O_CREAT && flags & O_EXCL;
    const entry = this.tree.find(path, !exclusive && !(flags & O_NOFOLLOW) && !(flags & O_CREAT && path.endsWith("/")));
    if (flags & O_CREAT && entry.slash && !isDots(entry)) fail("EISDIR");
    if (entry.link === undefined) return flags & O_CREAT ? this.#create(entry, S_IFREG, mode) : fail("ENOENT");
    const { node } = entry.link;
    if (exclusive) fail("EEXIST");
    if (!node.isDirectory() && (entry.slash || flags & O_DIRECTORY)) fail("ENOTDIR");
    if (node.isSymlink()) fail("ELOOP");
    const writes = flags & (O_WRONLY | O_RDWR | O_TRUNC);
    if (node.isDirectory() && (writes || flags & O_CREAT)) fail("EISDIR");
    if (!may(node, (writes ? W_OK : 0) | (flags & O_WRONLY ? 0 : R_OK))) fail("EACCES");
    if (flags & O_TRUNC && node.isFile()) this.#fill(entry.link, Buffer.alloc(0));
    return entry.link;
  }

  list(path: string): Link[] {
    const folder = this.tree.existing(path, true);
    if (!folder.node.isDirectory()) fail("ENOTDIR");
    return may(folder.node, R_OK) ? this.tree.children(folder) : fail("EACCES");
  }

  readlink(path: string): string {
    const { node } = this.tree.existing(path, false);
    return node.isSymlink() ? node.symlink : fail("EINVAL");
  }

  mkdir(path: string, mode: number): void {
    this.#create(this.#vacant(path), S_IFDIR, mode);
  }

  /** Makes the folders above it too. Returns the first that it made. */
  mkdirAll(path: string, mode: number): string | undefined {
    try {
      this.mkdir(path, mode);
      return path;
    } catch (error) {
      if (!(error instanceof Failure) || path === "") throw error;
      if (error.code === "EEXIST")
        return this.tree.existing(path, true).node.isDirectory() ? undefined : fail("EEXIST");
      if (error.code !== "ENOENT") throw error;
      const first = this.mkdirAll(dirname(path), mode);
      const last = this.mkdirAll(path, mode);
      return first ?? last;
    }
  }

  /** The names are the same in every execution. */
  mkdtemp(prefix: string): string {
    for (;;) {
      const path = prefix + String(++this.#temporaryFolders).padStart(6, "0");
      if (this.lookUp(path, false)) continue;
      this.mkdir(path, 0o700);
      return path;
    }
  }

  symlink(target: string, path: string): void {
    if (target === "") fail("ENOENT");
    const entry = this.#vacant(path);
    if (entry.slash) fail("ENOENT");
    const node = Object.assign(this.tree.newNode(S_IFLNK | 0o777), { symlink: target });
    this.#add(entry, node);
  }

  link(existing: string, path: string): void {
    const { node } = this.tree.existing(existing, false);
    const entry = this.#vacant(path);
    if (entry.slash) fail("ENOENT");
    if (node.isDirectory()) fail("EPERM");
    this.#add(entry, node);
    node.nlink += 1;
  }

  unlink(path: string): void {
    const { link = fail("ENOENT"), slash } = this.tree.find(path, false);
    if (link.node.isDirectory()) fail("EISDIR");
    if (slash) fail("ENOTDIR");
    this.#remove(link);
  }

  rmdir(path: string): void {
    const entry = this.tree.find(path, false);
    if (isDots(entry)) fail(entry.name === "." ? "EINVAL" : "ENOTEMPTY");
    const { link = fail("ENOENT") } = entry;
    if (!link.node.isDirectory()) fail("ENOTDIR");
    if (this.tree.children(link).length > 0) fail("ENOTEMPTY");
    this.#remove(link);
  }

  /** Removes a file, or a folder with all that is in it, which is not copied in for that. */
  removeAll(path: string): void {
    const link = this.lookUp(path, false);
    if (link) this.#remove(link);
  }

  rename(oldPath: string, newPath: string): void {
    const [from, to] = [this.tree.find(oldPath, false), this.tree.find(newPath, false)];
    if (isDots(from) || isDots(to)) fail("EBUSY");
    const { link = fail("ENOENT") } = from;
    const isFolder = link.node.isDirectory();
    if (isWithin(to.folder, link)) fail("EINVAL");
    if (to.link && isWithin(from.folder, to.link)) fail("ENOTEMPTY");
    if (!isFolder && (from.slash || to.slash)) fail("ENOTDIR");
    if (to.link?.node === link.node) return;
    for (const { folder } of [from, to]) if (!may(folder.node, W_OK | X_OK)) fail("EACCES");
    if (to.link) {
      if (isFolder !== to.link.node.isDirectory()) fail(isFolder ? "ENOTDIR" : "EISDIR");
      if (isFolder && this.tree.children(to.link).length > 0) fail("ENOTEMPTY");
    }
    this.changing();
    if (to.link) this.tree.remove(to.link);
    this.contents.sync();
    this.#context.changed(this.tree.pathOf(link), undefined);
    this.tree.move(link, to);
    this.changed(link);
  }

  copyFile(from: string, to: string, mode: number): void {
    const { node } = this.open(from, 0);
    const copy = this.open(to, O_WRONLY | O_CREAT | (mode & COPYFILE_EXCL ? O_EXCL : 0));
    if (copy.node === node) return;
    if (!copy.node.isFile()) return;
    this.tree.load(node);
    this.#fill(copy, node.getBuffer());
    copy.node.perm = node.perm;
    if (!node.isDirectory()) return;
    // libuv has emptied the copy by the time that it finds this out, and removes it.
    this.unlink(to);
    fail("EISDIR");
  }

  /** Changes the rights, the owner or the times, which only the owner may do. */
  set(link: Link, fields: Partial<Pick<Node, "perm" | "uid" | "gid" | "atime" | "mtime">>): void {
    const user = process.geteuid?.() ?? 0;
    if (user !== 0 && (user !== link.node.uid || (fields.uid ?? user) !== user)) fail("EPERM");
    this.changing();
    Object.assign(link.node, fields);
  }

  #vacant(path: string): Entry {
    const entry = this.tree.find(path, false);
    return entry.link ? fail("EEXIST") : entry;
  }

  #create(entry: Entry, type: number, mode: number): Link {
    return this.#add(entry, this.tree.newNode(type | (mode & 0o7777 & ~this.#umask)));
  }

  #add(entry: Entry, node: Node): Link {
    if (!may(entry.folder.node, W_OK | X_OK)) fail("EACCES");
    this.changing();
    const link = this.tree.add(entry, node);
    this.changed(link);
    return link;
  }

  #remove(link: Link): void {
    if (!may(link.parent?.node ?? fail("EBUSY"), W_OK | X_OK)) fail("EACCES");
    this.changing();
    this.tree.remove(link);
    this.changed(link);
  }

  #fill(link: Link, content: Buffer): void {
    this.changing();
    this.tree.detach(link.node);
    link.node.setBuffer(Buffer.alloc(0));
    this.contents.truncated(link.node);
    if (content.length > 0) this.contents.write(link.node, content, 0);
    this.changed(link);
  }
}
