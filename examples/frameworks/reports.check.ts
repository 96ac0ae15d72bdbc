// The public bug reports of examples/field/ that name versions, on the real packages: the release with the fault, and
// the one that repaired it.
import * as aiFaulty from "ai-5.0.0-beta.33";
import * as aiRepaired from "ai-5.0.0-beta.34";
import axios from "axios";
import retryFaulty from "axios-retry-4.3.0";
import retryRepaired from "axios-retry-4.5.0";
import OpenAIFaulty from "openai-5.11.0";
import OpenAIRepaired from "openai-7.79.0";
import {
  type ProgramOptions,
  type Property,
  program,
  programProperties,
  properties,
  type Suite,
  suite,
  type World,
} from "stopcheck";
import { scriptedModel } from "stopcheck/ai";
import StripeFaulty from "stripe-22.5.0";
import StripeRepaired from "stripe-22.6.0";

interface Report<Package> {
  readonly property: Property;
  readonly options: ProgramOptions;
  /** By suite name: the faulty release, and then the repaired one. */
  readonly releases: Readonly<Record<string, Package>>;
  use(release: Package, world: World): Promise<unknown>;
}

function pair<Package>({ property, options, releases, use }: Report<Package>): Suite[] {
  return Object.entries(releases).map(([name, release], index) =>
    suite({
      name,
      system: program(options, (world) => use(release, world)),
      properties: [property],
      expect: index === 0 ? { [property.name]: "violated" } : {},
    }),
  );
}

const promptly = programProperties["stops-promptly"];

export default [
  ...pair({
    property: promptly,
    options: {},
    releases: { "ai-5-beta-33-backoff": aiFaulty, "ai-5-beta-34-backoff": aiRepaired as unknown as typeof aiFaulty },
    use({ generateText, APICallError }, world) {
      const model = scriptedModel(world, ["Hello."], { specification: "v2", onAbort: "honour" });
      const overloaded = new APICallError({ message: "Overloaded", url: "", requestBodyValues: {}, isRetryable: true });
      let attempts = 0;
      const doGenerate: typeof model.doGenerate = (request) =>
        ++attempts === 1 ? Promise.reject(overloaded) : model.doGenerate(request);
      return generateText({ model: { ...model, doGenerate } as never, prompt: "Hello.", abortSignal: world.signal });
    },
  }),
  ...pair({
    property: promptly,
    options: { error: 1, timeouts: 0 },
    releases: { "axios-retry-4-3-delay": retryFaulty, "axios-retry-4-5-delay": retryRepaired as typeof retryFaulty },
    use(addRetries, { signal }) {
      const client = axios.create({ proxy: false });
      addRetries(client, { retries: 1, retryDelay: () => 1000 });
      return client.put("https://shop.example/orders/7", {}, { signal });
    },
  }),
  ...pair({
    property: programProperties["no-leaks"],
    options: { model: ["Hello."], timeouts: 0, faults: 1 },
    releases: {
      "openai-5-11-listener": OpenAIFaulty,
      "openai-7-79-listener": OpenAIRepaired as unknown as typeof OpenAIFaulty,
    },
    use: (OpenAI, { signal }) =>
      new OpenAI().chat.completions.create(
        { model: "gpt-5", messages: [{ role: "user", content: "Hello." }] },
        { signal },
      ),
  }),
  ...pair({
    property: properties["no-duplicate-effects"],
    options: { cancel: false, provider: "idempotent" },
    releases: {
      "stripe-22-5-reset": StripeFaulty,
      "stripe-22-6-reset": StripeRepaired as unknown as typeof StripeFaulty,
    },
    use: (Stripe) =>
      new Stripe("sk_test_unused", { maxNetworkRetries: 0 }).charges.create({ amount: 500, currency: "eur" }),
  }),
];
