// What a run has put in its files: their bytes for the view, what has been appended, and what a crash could cut short.
import { createHash } from "node:crypto";
import type { Link, Node } from "@jsonjoy.com/fs-core";
import { memo } from "../../checker/support/memo.ts";
import type { KnownFile } from "../owner.ts";
import { keepingTimes, type Tree } from "./tree.ts";

/** A line break that is appended by itself only parts two records. */
const isLineBreak = (bytes: Uint8Array): boolean =>
  bytes.length <= 2 && bytes.every((byte) => byte === 10 || byte === 13);

const isAttached = (link: Link, root: Link): boolean =>
  link === root || (link.parent?.children.get(link.name) === link && isAttached(link.parent, root));

export interface LastWrite {
  readonly node: Node;
  /** Keeps only this share of its bytes. */
  cut(share: number): void;
}

export class Contents {
  /** Undefined once it is safe. */
  lastWrite: LastWrite | undefined;
  readonly #tree: Tree;
  /** The files that were given or written. */
  readonly #known = new Map<Link, { readonly byPackage: boolean; file?: KnownFile | undefined }>();
  /** For each file, by a hash: how often those bytes have been appended since it was last emptied. */
  readonly #appended = new Map<Node, Map<string, number>>();
  #times = 1;

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  give(link: Link, given: string, content: KnownFile["content"]): void {
    const file = { path: this.#tree.pathOf(link), byPackage: false, given, content };
    this.#known.set(link, { byPackage: false, file });
  }

  /** A file has been made, changed or moved. */
  note(link: Link, byPackage: boolean): void {
    memo(this.#known, link, () => ({ byPackage }));
    this.#forget(link.node);
  }

  list(): KnownFile[] {
    return [...this.#known].flatMap(([link, known]) => {
      if (!isAttached(link, this.#tree.volume.root)) return [];
      const path = this.#tree.pathOf(link);
      if (known.file?.path === path) return known.file;
      this.#tree.load(link.node);
      const content = keepingTimes(link.node, () => link.node.getBuffer());
      known.file = { path, byPackage: known.byPackage, given: undefined, content };
      return known.file;
    });
  }

  /** `appended` are the pieces of `bytes`, if the file is open for appending. */
  write(node: Node, bytes: Buffer, start: number, appended: readonly Uint8Array[] = []): void {
    const size = node.getSize();
    const overwritten = Buffer.alloc(Math.max(0, Math.min(bytes.length, size - start)));
    if (overwritten.length > 0) node.read(overwritten, 0, overwritten.length, start);
    node.write(bytes, 0, bytes.length, start);
    const counts = memo(this.#appended, node, () => new Map<string, number>());
    const count = (hash: string, more: number): number =>
      counts.set(hash, (counts.get(hash) ?? 0) + more).get(hash) ?? 0;
    const hashes = appended.flatMap((piece) =>
      piece.length === 0 || isLineBreak(piece) ? [] : createHash("sha1").update(piece).digest("base64"),
    );
    for (const hash of hashes) this.#times = Math.max(this.#times, count(hash, 1));
    const { length } = bytes;
    const cut = (share: number): void => {
      const kept = Math.floor(length * share);
      node.truncate(Math.max(size, kept > 0 ? start + kept : 0));
      if (kept < overwritten.length) node.write(overwritten, kept, overwritten.length - kept, start + kept);
      // To append it again is now a repair, and no duplicate.
      for (const hash of hashes) count(hash, -1);
      this.#forget(node);
    };
    this.lastWrite = { node, cut };
  }

  /** What `work` writes is no duplicate, and is never cut short. */
  unnoted<T>(work: () => T): T {
    const [lastWrite, times] = [this.lastWrite, this.#times];
    try {
      return work();
    } finally {
      [this.lastWrite, this.#times] = [lastWrite, times];
    }
  }

  truncated(node: Node): void {
    this.#appended.delete(node);
    this.sync();
  }

  sync(): void {
    this.lastWrite = undefined;
  }

  /** The most often that any bytes have been appended, among those that were appended since the last call. At least 1. */
  takeTimes(): number {
    const times = this.#times;
    this.#times = 1;
    return times;
  }

  #forget(node: Node): void {
    for (const [link, known] of this.#known) if (link.node === node) known.file = undefined;
  }
}
