import type { Status, World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** A workflow whose one step only computes. Its status row is written by the cancel and by the step's completion. */
async function workflow(world: World, mayUpdate: (current: Status) => boolean): Promise<void> {
  let row: Status = "pending";
  const update = (status: Status): void => {
    if (!mayUpdate(row)) return;
    row = status;
    world.report("summarise", status);
  };
  world.signal.throwIfAborted();
  world.signal.addEventListener("abort", () => row === "pending" && update("cancelled-before-commit"));
  await world.call("summarise", { effect: false });
  update("completed");
}

/** The completion overwrites "cancelled". The repair updates the row only while it is pending. */
export default fieldCase({
  name: "late-completion",
  report: "dbos-inc/dbos-transact-ts#1264",
  property: "stable-status",
  options: {},
  faulty: (world) => workflow(world, () => true),
  repaired: (world) => workflow(world, (current) => current === "pending"),
});
