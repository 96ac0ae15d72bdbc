// A support agent on OpenAI's responses, with axios. Each refund gets the signal.
import axios from "axios";
import OpenAI from "openai";

const openai = new OpenAI({ maxRetries: 1 });
const shop = axios.create({ baseURL: process.env.SHOP_URL });
const parameters = { type: "object", properties: { order: { type: "integer" } }, required: ["order"] };
const tools: OpenAI.Responses.Tool[] = [{ type: "function", name: "refund", parameters, strict: false }];

export async function answer(question: string, signal: AbortSignal): Promise<string> {
  let reply = await openai.responses.create({ model: "gpt-5", tools, input: question }, { signal });
  for (;;) {
    const input: OpenAI.Responses.ResponseInput = [];
    for (const call of reply.output.filter((item) => item.type === "function_call")) {
      const { data } = await shop.post("/refunds", JSON.parse(call.arguments), { signal });
      input.push({ type: "function_call_output", call_id: call.call_id, output: JSON.stringify(data) });
    }
    if (input.length === 0) return reply.output_text;
    reply = await openai.responses.create({ model: "gpt-5", tools, input, previous_response_id: reply.id }, { signal });
  }
}
