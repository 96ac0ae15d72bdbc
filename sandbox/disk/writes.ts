// Tells the world of a program's writes, appends, renames and removals: of each call as it is made, and of each change as
// it reaches the disk. A call that is made within another, as `rm` makes many, is a part of that one.
import type { Link } from "@jsonjoy.com/fs-core";
import { memo } from "../../checker/support/memo.ts";
import { ownCaller } from "../call-sites.ts";
import type { Change, RunFiles, Seal, Write } from "../owner.ts";
import { onDisk, watching } from "./access.ts";
import type { Files } from "./calls.ts";
import type { LastWrite } from "./contents.ts";
import type { Disk } from "./disk.ts";

/** Does a part of a call's work, and commits what that changes. */
export type Doing = <T>(work: () => T) => T;

const plainly: Doing = (work) => work();

/** The call whose own code is running. */
let enclosing: Doing | undefined;

const filesOf = (seal: Seal): Files => onDisk(seal, { syscall: "open" }, (files) => files);
const cuts = new WeakMap<LastWrite, (share: number) => void>();

function runFiles(seal: Seal, { contents }: Disk): RunFiles {
  const sealed = <T>(action: () => T): T => onDisk(seal, { syscall: "read" }, action);
  return {
    list: () => sealed(() => contents.list()),
    get cutLastWrite() {
      const last = contents.lastWrite;
      return last?.node.nlink ? memo(cuts, last, () => (share) => sealed(() => last.cut(share))) : undefined;
    },
  };
}

/** The calls that `work` makes are parts of one that is already under way. */
export function asPartOf<T>(doing: Doing, work: () => T): T {
  const outer = enclosing;
  enclosing = doing;
  try {
    return work();
  } finally {
    enclosing = outer;
  }
}

/** Whether `work` would change something as the disk is now. It is stopped before it does. */
export const wouldChange = (seal: Seal, work: () => unknown): boolean =>
  asPartOf(plainly, () => filesOf(seal).disk.rehearse(work));

/** One change, which may take several calls. */
export class Writing {
  static readonly #ofDescriptor = new WeakMap<Files, Map<number, Writing | undefined>>();
  readonly #seal: Seal;
  readonly #change: Change;
  #begun: { readonly write: Write | undefined; readonly byPackage: boolean } | undefined;

  constructor(seal: Seal, change: Change) {
    this.#seal = seal;
    this.#change = change;
  }

  /** The one that all the writes to a descriptor belong to. Undefined if it leads to no file. */
  static of(seal: Seal, fd: number): Writing | undefined {
    const change = (): Change | undefined =>
      onDisk(seal, { syscall: "write" }, ({ descriptors }) => descriptors.changeOf(fd));
    return memo(Writing.#descriptors(seal), fd, () => {
      const found = change();
      return found && new Writing(seal, found);
    });
  }

  static #descriptors(seal: Seal): Map<number, Writing | undefined> {
    return memo(Writing.#ofDescriptor, filesOf(seal), () => new Map());
  }

  /** Later writes to this descriptor continue it. */
  opened(fd: number): void {
    if (this.#begun) Writing.#descriptors(this.#seal).set(fd, this);
  }

  /** For a synchronous call. It is a dispatch only if it changes something. */
  now(): Doing {
    return this.#isRecorded() ? (work) => this.#perform(work, true) : (enclosing ?? plainly);
  }

  /** For an asynchronous call. It is a dispatch at once if `rehearsal` would change something as the disk is now. */
  later(rehearsal: () => unknown): Doing {
    if (!this.#isRecorded()) return enclosing ?? plainly;
    const { write } = this.#begin();
    if (write && wouldChange(this.#seal, rehearsal)) write.dispatch();
    else write?.defer();
    return this.rest();
  }

  /** For work whose calls have been dispatched already. */
  rest(): Doing {
    return this.#seal.loading ? plainly : (work) => this.#perform(work, false);
  }

  #isRecorded(): boolean {
    return enclosing === undefined && !this.#seal.loading;
  }

  #begin(): { readonly write: Write | undefined; readonly byPackage: boolean } {
    const { disk } = this.#seal.owner.intercepts;
    this.#begun ??= { write: disk.begin(this.#change), byPackage: ownCaller("through Node") === undefined };
    return this.#begun;
  }

  #perform<T>(work: () => T, dispatches: boolean): T {
    const changed = new Set<Link | undefined>();
    try {
      return watching(
        (link) => link?.node.isDirectory() || changed.add(link),
        () => asPartOf(plainly, work),
      );
    } finally {
      if (changed.size > 0) this.#commit(changed, dispatches);
    }
  }

  #commit(changed: Iterable<Link | undefined>, dispatches: boolean): void {
    const [{ disk }, { write, byPackage }] = [filesOf(this.#seal), this.#begin()];
    const times = disk.contents.takeTimes();
    for (const link of changed) if (link?.node.isFile()) disk.contents.note(link, byPackage);
    if (dispatches) write?.dispatch();
    write?.commit(times);
    this.#seal.owner.intercepts.disk.changed(runFiles(this.#seal, disk));
  }
}
