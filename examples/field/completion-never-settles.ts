import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** Resolves to whether the stream was read to its end. */
async function stream(world: World): Promise<boolean> {
  for (const chunk of ["first chunk", "last chunk"]) {
    await world.pause(chunk);
    if (world.signal.aborted) return false;
  }
  world.effect("save-answer");
  return true;
}

/** The promise for the run's completion is resolved at the end of the stream, which a cancelled run never reaches. */
export default fieldCase({
  name: "completion-never-settles",
  report: "openai/openai-agents-js#818",
  property: "settles",
  options: {},
  faulty: (world) =>
    new Promise<void>((complete, fail) => {
      stream(world).then((whole) => whole && complete(), fail);
    }),
  repaired: (world) =>
    new Promise<void>((complete, fail) => {
      stream(world).then(() => complete(), fail);
    }),
});
