// Real API clients with their own retries. `npm run setup` installs them.
import ky from "ky";
import OpenAI from "openai";
import { program, properties, type Suite, suite, type World } from "stopcheck";
import Stripe from "stripe";

function atMostOnce(name: string, verdict: "holds" | "violated", body: (world: World) => Promise<unknown>): Suite {
  return suite({
    name,
    // Two faults are enough to fail a request and its retry. With no bound, the proofs take minutes.
    system: program({ cancel: false, provider: "idempotent", faults: 2 }, body),
    properties: [properties["no-duplicate-effects"]],
    expect: { "no-duplicate-effects": verdict },
  });
}

function charger(world: World, maxNetworkRetries: number): (idempotencyKey?: string) => Promise<unknown> {
  const stripe = new Stripe("sk_test_unused", {
    httpClient: Stripe.createFetchHttpClient(world.fetch),
    maxNetworkRetries,
  });
  return (idempotencyKey) =>
    stripe.charges.create({ amount: 500, currency: "eur" }, idempotencyKey ? { idempotencyKey } : undefined);
}

function postOrder(world: World, headers: Record<string, string>): Promise<unknown> {
  return ky.post("https://shop.example/orders", {
    fetch: world.fetch,
    json: { item: "lamp" },
    headers,
    retry: { limit: 1, methods: ["post"] },
  });
}

export default [
  atMostOnce("stripe-own-retries", "holds", (world) => charger(world, 1)()),
  // Stripe's automatic key is new for each call.
  atMostOnce("stripe-application-retry", "violated", (world) => {
    const charge = charger(world, 1);
    return charge().catch(() => charge());
  }),
  atMostOnce("stripe-application-retry-with-key", "holds", (world) => {
    const charge = charger(world, 0);
    return charge("order-7").catch(() => charge("order-7"));
  }),
  atMostOnce("ky-retry", "violated", (world) => postOrder(world, {})),
  atMostOnce("ky-retry-with-key", "holds", (world) => postOrder(world, { "Idempotency-Key": "order-7" })),
  // The openai client retries a POST with no key, so the batch can be created twice.
  atMostOnce("openai-own-retries", "violated", (world) =>
    new OpenAI({ apiKey: "unused", fetch: world.fetch }).batches.create({
      input_file_id: "file-1",
      endpoint: "/v1/responses",
      completion_window: "24h",
    }),
  ),
  suite({
    name: "openai-cancelled",
    system: program(
      {
        timeouts: 1,
        faults: 1,
        route: () => ({ call: "completion", effect: false, body: { choices: [{ message: { content: "Hello" } }] } }),
      },
      async (world) => {
        const openai = new OpenAI({ apiKey: "unused", fetch: world.fetch, maxRetries: 1 });
        await openai.chat.completions.create({ model: "any", messages: [] }, { signal: world.signal });
      },
    ),
    properties: [properties["no-dispatch-after-cancel"], properties.settles],
  }),
];
