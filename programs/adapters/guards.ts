import { InputError } from "../../checker/errors.ts";
import { brief } from "../../checker/validate.ts";
import type { World } from "../world.ts";

export function requireWorld(caller: string, world: World): void {
  if (typeof world?.pause === "function" && typeof world.call === "function") return;
  throw new InputError(`${caller}() takes the world of program() as its first argument, not ${brief(world)}.`);
}

/**
 * Fails the check from inside a framework. A thrown error would be caught there and the run would go on with nothing
 * happening, which passes every invariant. An unhandled rejection reaches the harness whatever the framework does.
 */
export function failCheck(error: unknown): Promise<never> {
  void Promise.reject(error);
  return new Promise(() => {});
}
