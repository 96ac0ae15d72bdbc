import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

type Lock = (work: () => Promise<void>) => Promise<void>;

async function takePayment(world: World, lock: Lock): Promise<void> {
  let settled = false;
  world.onCallback(() =>
    lock(async () => {
      await world.pause("read the order");
      if (settled) return;
      await world.pause("write the order");
      settled = true;
      world.effect("settle-order");
    }),
  );
  await world.call("payment", { key: "order-7" });
}

function rowLock(): Lock {
  let last = Promise.resolve();
  return (work) => {
    last = last.then(work);
    return last;
  };
}

/** Two deliveries of one callback both read "not settled". The repair locks the order's row. */
export default fieldCase({
  name: "concurrent-callbacks",
  report: "Pinelab-studio/pinelab-vendure-plugins#620",
  property: "no-duplicate-effects",
  options: { provider: "webhook", cancel: false },
  faulty: (world) => takePayment(world, (work) => work()),
  repaired: (world) => takePayment(world, rowLock()),
});
