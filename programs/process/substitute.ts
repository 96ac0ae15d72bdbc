import { currentOwner, type Owner } from "./owner.ts";

export type Restore = () => void;
/** What a program gets in place of a function. `real` makes the call as it was. */
export type Substitute = (owner: Owner, real: () => unknown, args: unknown[], self: unknown) => unknown;

export function replace(target: object, key: string, value: unknown): Restore {
  const before = Object.getOwnPropertyDescriptor(target, key);
  Object.defineProperty(target, key, { value, writable: true, configurable: true, enumerable: before?.enumerable });
  return () => {
    // A replacement that someone made on top of ours is theirs to undo.
    if (Reflect.get(target, key) !== value) return;
    if (before) Object.defineProperty(target, key, before);
    else Reflect.deleteProperty(target, key);
  };
}

/** Replaces a function for programs alone: any other caller, now or after the restore, reaches the original. */
export function substitute(target: object, key: string, instead: Substitute): Restore {
  const original: unknown = Reflect.get(target, key);
  if (typeof original !== "function") return () => {};
  const apply = (_: unknown, self: unknown, args: unknown[]): unknown => {
    const owner = currentOwner();
    const real = (): unknown => Reflect.apply(original, self, args);
    return owner ? instead(owner, real, args, self) : real();
  };
  return replace(target, key, new Proxy(original, { apply }));
}
