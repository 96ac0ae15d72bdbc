// What a run writes to `process.env`, and the user's code to `globalThis`. A new process would begin without it, so it is
// undone. A package's globals stay, since a package is loaded only once.

const undoers: (() => void)[] = [];

/** Call it before the property is changed. */
export function noteWrite(target: object, key: PropertyKey): void {
  const before = Object.getOwnPropertyDescriptor(target, key);
  // A setter keeps its value elsewhere.
  const value = before?.set && Reflect.get(target, key);
  undoers.push(() => {
    if (before === undefined) Reflect.deleteProperty(target, key);
    else if (Reflect.defineProperty(target, key, before)) before.set?.call(target, value);
  });
}

/** For a new process, which also gets `process.env` back if the one before has replaced it whole. */
export function beginWrites(): void {
  undoWrites();
  noteWrite(process, "env");
  noteWrite(process, "exitCode");
}

export function undoWrites(): void {
  while (undoers.length > 0) undoers.pop()?.();
}

/** A view of `target` that calls `beforeWrite` ahead of each change. Node's getters and setters accept only the real object. */
function watched<T extends object>(target: T, beforeWrite: (target: T, key: PropertyKey) => void): T {
  const view = new Proxy(target, {
    get(_, key): unknown {
      const value = Reflect.get(target, key);
      return value === target ? view : value;
    },
    set(_, key, value, receiver): boolean {
      // An object that only inherits from the view gets a property of its own.
      if (receiver !== view) return Reflect.set({}, key, value, receiver);
      beforeWrite(target, key);
      return Reflect.set(target, key, value);
    },
    deleteProperty(_, key): boolean {
      beforeWrite(target, key);
      return Reflect.deleteProperty(target, key);
    },
    defineProperty(_, key, descriptor): boolean {
      beforeWrite(target, key);
      // Otherwise a new property would be there for good.
      const removable = Object.hasOwn(target, key) ? descriptor : { configurable: true, ...descriptor };
      return Reflect.defineProperty(target, key, removable);
    },
  });
  return view;
}

/** What `globalThis` and `global` are in a module that `world.import` loads. */
export const ownGlobal = watched(globalThis, noteWrite);
