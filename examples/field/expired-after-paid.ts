import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

interface Order {
  checkingOut: boolean;
  /** The keys of its payments that have not expired. */
  readonly payments: Set<string | undefined>;
}

/** A customer who gives up on one payment starts another for the same order. */
async function checkout(world: World, mayCancel: (order: Order) => boolean): Promise<void> {
  const order: Order = { checkingOut: true, payments: new Set() };
  world.onCallback(({ outcome, key }) => {
    if (outcome === "committed") return world.report("order", "completed");
    order.payments.delete(key);
    if (mayCancel(order)) world.report("order", "failed");
  });
  const pay = (key: string): Promise<string> => {
    order.payments.add(key);
    return world.call("order", { key });
  };
  await pay("payment-1").catch(() => pay("payment-2"));
  order.checkingOut = false;
}

/** The first payment's "expired" comes after the second's "paid". The repair cancels only if no payment is left. */
export default fieldCase({
  name: "expired-after-paid",
  report: "mollie/WooCommerce#1182",
  property: "honest-status",
  options: { provider: "webhook", decline: 1, cancel: false, timeouts: false },
  faulty: (world) => checkout(world, (order) => !order.checkingOut),
  repaired: (world) => checkout(world, (order) => !order.checkingOut && order.payments.size === 0),
});
