// What a user's code calls. Each function checks its arguments, turns them into a request, and turns the answer into
// a value or an error. Nothing here sees the environment.
import { callingFile } from "../../sandbox/call-sites.ts";
import { never } from "../process/arguments.ts";
import type { Process } from "../process/process.ts";
import type { Port } from "../resources/port.ts";
import type { World } from "../world-interface.ts";
import { type Life, Modules } from "./modules.ts";

const PROCESS = Symbol("process");

/** Shared by all worlds: a getter of its own would give each a hidden class of its own, which is slow. */
const lazySignal: PropertyDescriptor = {
  enumerable: true,
  get(this: { readonly [PROCESS]: Process }): AbortSignal {
    return this[PROCESS].cancel.signal();
  },
};

/** The world of one life of the program. Its other `members` outlive a crash. */
export function createWorld(port: Port, life: Life, members: readonly (Partial<World> | undefined)[]): World {
  let modules: Modules | undefined;
  const importModule = (path: string | URL): Promise<unknown> => {
    const name = path instanceof URL ? path.href : path;
    modules ??= new Modules(life);
    return port.use("import", name, () => modules?.import(name, callingFile(importModule))) ?? never();
  };
  const world: World = Object.assign({ [PROCESS]: port.process, import: importModule }, ...members);
  return Object.defineProperty(world, "signal", lazySignal);
}
