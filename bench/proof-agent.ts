import { createOpenAI } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, type ToolSet } from "ai-7";

export async function answer(names: readonly string[], reads: boolean, signal: AbortSignal): Promise<void> {
  const tools: ToolSet = {};
  for (const name of names) {
    const execute = async (): Promise<unknown> => {
      const response = await fetch(`https://shop.example/${name}`, { method: "POST", signal });
      return reads ? response.json() : response.status;
    };
    tools[name] = { inputSchema: jsonSchema({ type: "object" }), execute };
  }
  const model = createOpenAI().chat("gpt-5");
  await generateText({ model, prompt: "Go.", tools, abortSignal: signal, stopWhen: stepCountIs(3) });
}
