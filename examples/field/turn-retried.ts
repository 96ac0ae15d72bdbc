import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

async function askModel(world: World): Promise<void> {
  await world.pause("model reply");
  if (world.choose("model", ["ready", "overloaded"]) !== "ready") throw new Error("The model is overloaded.");
}

/** The model gives each tool call a new ID, and that ID is the idempotency key. */
async function runTool(world: World): Promise<void> {
  await world.call("create-ticket", { key: `call_${crypto.randomUUID()}` });
}

async function tryTwice(work: () => Promise<void>): Promise<void> {
  await work()
    .catch(work)
    .catch(() => {});
}

/** When the model fails after the tool has run, the whole turn is run again. The repair retries the model alone. */
export default fieldCase({
  name: "turn-retried",
  report: "agno-agi/agno#10366",
  property: "no-duplicate-effects",
  options: { cancel: false, timeouts: false },
  faulty: (world) =>
    tryTwice(async () => {
      await runTool(world);
      await askModel(world);
    }),
  async repaired(world) {
    await runTool(world);
    await tryTwice(() => askModel(world));
  },
});
