import { currentOwner, currentSeal, type Owner, type Seal } from "./owner.ts";

export type Restore = () => void;
/** What a program gets in place of a function. `real` makes the call as it was, or with other arguments. */
export type Substitute<Who = Owner> = (
  who: Who,
  real: (args?: unknown[]) => unknown,
  args: unknown[],
  self: unknown,
) => unknown;

export function replace(target: object, key: PropertyKey, value: unknown): Restore {
  const before = Object.getOwnPropertyDescriptor(target, key);
  Object.defineProperty(target, key, { value, writable: true, configurable: true, enumerable: before?.enumerable });
  return () => {
    // A replacement that someone made on top of ours is theirs to undo.
    if (Reflect.get(target, key) !== value) return;
    if (before) Object.defineProperty(target, key, before);
    else Reflect.deleteProperty(target, key);
  };
}

/** Is shown what a call gave to any other code. */
type Outside = (value: unknown) => unknown;

/** A function that does `instead` for the code that `whose` gives a value for, and is the original for all other code. */
export function patched<Who>(
  whose: () => Who | undefined,
  original: () => unknown,
  instead: Substitute<Who>,
  outside?: Outside,
): () => unknown {
  const apply = (_: unknown, self: unknown, args: unknown[]): unknown => {
    const who = whose();
    const real = (given = args): unknown => Reflect.apply(original, self, given);
    return who ? instead(who, real, args, self) : outside ? outside(real()) : real();
  };
  return new Proxy<() => unknown>(original, { apply });
}

/** It does nothing if this version of Node lacks the function. */
type Replacer<Who> = (target: object, key: PropertyKey, instead: Substitute<Who>, outside?: Outside) => Restore;

export function substituteFor<Who>(whose: () => Who | undefined): Replacer<Who> {
  return (target, key, instead, outside) => {
    const original = Reflect.get(target, key);
    return typeof original === "function" ? replace(target, key, patched(whose, original, instead, outside)) : () => {};
  };
}

/** Replaces a function for programs alone: any other caller, now or after the restore, reaches the original. */
export const substitute = substituteFor(currentOwner);

/** The same for all sealed code, which includes a package that a program is loading. */
export const substituteSealed = substituteFor(currentSeal);

/** A function or class that calls `check` first, whenever sealed code calls or constructs it. */
export function guarded<T extends object>(original: T, check: (seal: Seal) => void): T {
  const before = (): void => {
    const seal = currentSeal();
    if (seal) check(seal);
  };
  const proxy: T = new Proxy(original, {
    apply(_, self, args): unknown {
      before();
      return Reflect.apply(original as () => unknown, self, args);
    },
    construct(_, args, subclass): object {
      before();
      return Reflect.construct(
        original as () => unknown,
        args,
        subclass === proxy ? (original as () => unknown) : subclass,
      );
    },
  });
  return proxy;
}

/** One of Node's native modules. Its JavaScript looks each function up there on every call. */
export function nativeModule(name: "fs" | "spawn_sync" | "stream_wrap"): Record<string, unknown> {
  return Reflect.get(process, "binding")(name);
}

/** One of Node's modules, if this version has it. Those who never use it must not be warned that it is experimental. */
export function quietBuiltin(name: string): object | undefined {
  const restore = replace(process, "emitWarning", () => {});
  try {
    return process.getBuiltinModule(name);
  } finally {
    restore();
  }
}
