// A billing agent on Anthropic's tool runner, with Stripe. The retry has the same key as the first attempt.
import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import Stripe from "stripe";
import { z } from "zod";

const anthropic = new Anthropic({ maxRetries: 1 });
const stripe = new Stripe(process.env.STRIPE_KEY ?? "", { maxNetworkRetries: 0 });

const refund = betaZodTool({
  name: "refund",
  description: "Refunds a charge.",
  inputSchema: z.object({ charge: z.string() }),
  run: async ({ charge }) => {
    const send = (): Promise<Stripe.Refund> =>
      stripe.refunds.create({ charge }, { idempotencyKey: `refund-${charge}` });
    return (await send().catch(send)).id;
  },
});

export async function answer(question: string, signal: AbortSignal): Promise<string> {
  const { content } = await anthropic.beta.messages.toolRunner(
    { model: "claude-opus-5", max_tokens: 1024, tools: [refund], messages: [{ role: "user", content: question }] },
    { signal },
  );
  return content.map((block) => (block.type === "text" ? block.text : "")).join("");
}
