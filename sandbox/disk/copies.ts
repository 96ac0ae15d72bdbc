// SQLite reads and writes its files in C, past the run's disk. So it is given a real copy of each, in a private
// temporary folder. The run's file is whatever that copy holds, until the process crashes or the execution is over.
import { constants, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Link } from "@jsonjoy.com/fs-core";
import { memo } from "../../checker/support/memo.ts";
import type { Seal } from "../owner.ts";
import { onDisk } from "./access.ts";
import type { Disk } from "./disk.ts";
import { Failure } from "./errors.ts";

/** SQLite keeps what it has yet to finish beside the database, under these endings. */
const JOURNALS = ["-wal", "-journal"];

/** The copies and the connections of one life of a program. */
export class Copies {
  static readonly #open = new WeakMap<object, Copies>();
  /** The functions that close its connections. */
  readonly closers: (() => void)[] = [];
  /** By the path of a copy: the name that the program gave. */
  readonly names = new Map<string, string>();
  readonly #seal: Seal;
  readonly #lent: { link: Link; copy: string; content: Buffer }[] = [];
  #folder: string | undefined;

  static of(seal: Seal): Copies {
    return memo(Copies.#open, seal.owner, () => new Copies(seal));
  }

  private constructor(seal: Seal) {
    this.#seal = seal;
    seal.owner.onDeath(() => {
      Copies.#open.delete(seal.owner);
      this.#takeBack();
    });
  }

  /** What SQLite is to open for a name, which may be a `file:` URI. With `create`, a missing file is made. */
  nameFor(name: string, create: boolean): string {
    const [, path = name, query = ""] = /^file:(?:\/\/[^/]*)?([^?#]*)(\?[^#]*)?/.exec(name) ?? [];
    const mode = new URLSearchParams(query).get("mode");
    if (path === "" || path === ":memory:" || mode === "memory") return path === name ? name : ":memory:";
    const file = path === name ? name : decodeURIComponent(path);
    const creates = create && mode !== "ro" && mode !== "rw";
    const copy = onDisk(this.#seal, { syscall: "open", paths: [file] }, ({ disk }) => this.#lend(disk, file, creates));
    return query === "" ? copy : pathToFileURL(copy).href + query;
  }

  #lend(disk: Disk, path: string, create: boolean): string {
    this.#folder ??= realpathSync(mkdtempSync(join(tmpdir(), "stopcheck-sqlite-")));
    let link: Link;
    try {
      link = disk.open(path, create ? constants.O_CREAT : 0);
    } catch (error) {
      // SQLite then fails to open it, in its own words.
      if (error instanceof Failure) return join(this.#folder, "missing", "file");
      throw error;
    }
    const { tree } = disk;
    if (!link.node.isFile()) return this.#folder;
    const known = tree.attachedTo(link.node);
    if (known) return known;
    const copy = join(this.#folder, `${this.#lent.length + 1}.db`);
    const write = ({ node }: Link, to: string): Buffer => {
      tree.load(node);
      writeFileSync(to, node.getBuffer());
      return node.getBuffer();
    };
    this.#lent.push({ link, copy, content: write(link, copy) });
    for (const ending of JOURNALS) {
      const journal = disk.lookUp(tree.pathOf(link) + ending, false);
      if (!journal?.node.isFile()) continue;
      write(journal, copy + ending);
      tree.remove(journal);
    }
    tree.attach(link.node, copy);
    this.names.set(copy, tree.pathOf(link));
    return copy;
  }

  /** Closing a connection rolls back its open transaction, as the death of its process would. */
  #takeBack(): void {
    for (const close of this.closers) close();
    if (this.#folder === undefined) return;
    onDisk(this.#seal, { syscall: "close" }, ({ disk }) => {
      for (const { link, copy, content } of this.#lent) {
        if (this.#seal.loading && !readFileSync(copy).equals(content)) disk.changed(link);
        disk.tree.load(link.node);
        disk.tree.detach(link.node);
      }
    });
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
