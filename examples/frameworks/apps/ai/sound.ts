// A shopping agent on the AI SDK, with fetch. Its key comes from the order, so it lasts through a retry of the whole task.
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool } from "ai-7";
import { z } from "zod";

const model = openai("gpt-5");

const pay = tool({
  inputSchema: z.object({ order: z.number() }),
  execute: async ({ order }, { abortSignal }) => {
    const headers = { "Idempotency-Key": `pay-${order}` };
    const url = `${process.env.SHOP_URL}/orders/${order}/payments`;
    return (await fetch(url, { method: "POST", headers, signal: abortSignal })).ok;
  },
});

export async function answer(prompt: string, abortSignal: AbortSignal): Promise<string> {
  const attempt = async (): Promise<string> =>
    (await generateText({ model, tools: { pay }, prompt, abortSignal, stopWhen: stepCountIs(5), maxRetries: 0 })).text;
  return attempt().catch(attempt);
}
