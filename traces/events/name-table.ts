import { InputError } from "../../checker/support/errors.ts";

const MAX_NAMES = 10_000_000;

/** FNV-1a, with its high bits folded into the low ones that pick a slot. */
function hashOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return hash ^ (hash >>> 15);
}

/**
 * Numbers names in the order of their first appearance. A `Map` with a million names reads each colliding name from
 * memory, which takes as long as parsing. This table stores each hash, and reads a name only if its hash matches.
 */
export class NameTable {
  readonly all: string[] = [];
  /** Each slot is a hash, then the name's number plus one, or 0 while the slot is free. At most half are taken. */
  private slots = new Int32Array(1024);

  numberOf(name: string): number {
    const { slots, all } = this;
    const hash = hashOf(name);
    const mask = slots.length - 2;
    let at = (hash << 1) & mask;
    for (let entry = slots[at + 1]; entry; entry = slots[at + 1]) {
      if (slots[at] === hash && all[entry - 1] === name) return entry - 1;
      at = (at + 2) & mask;
    }
    if (all.length === MAX_NAMES) throw new InputError(`too many runs or calls. The limit is ${MAX_NAMES} of each.`);
    slots[at] = hash;
    slots[at + 1] = all.push(name);
    if (all.length * 4 > slots.length) this.grow();
    return all.length - 1;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 2);
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      const hash = old[from] ?? 0;
      const entry = old[from + 1];
      if (!entry) continue;
      let at = (hash << 1) & mask;
      while (slots[at + 1]) at = (at + 2) & mask;
      slots[at] = hash;
      slots[at + 1] = entry;
    }
    this.slots = slots;
  }
}
