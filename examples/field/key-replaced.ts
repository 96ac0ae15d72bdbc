import type { World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

type KeyRule = (callersKey: string | undefined) => string;

/** A client's retry layer. Its own two attempts share one key. */
function charge(world: World, keyFor: KeyRule, callersKey: string): Promise<string> {
  const key = keyFor(callersKey);
  return world.call("charge", { key }).catch(() => world.call("charge", { key }));
}

function checkout(world: World, keyFor: KeyRule): Promise<string> {
  return charge(world, keyFor, "order-7").catch(() => charge(world, keyFor, "order-7"));
}

/** The retry layer puts a key of its own in place of the caller's, so the caller's retry is a new charge. */
export default fieldCase({
  name: "key-replaced",
  report: "stripe/stripe-php#637",
  property: "no-duplicate-effects",
  options: { cancel: false, timeouts: 2 },
  faulty: (world) => checkout(world, () => crypto.randomUUID()),
  repaired: (world) => checkout(world, (callersKey) => callersKey ?? crypto.randomUUID()),
});
