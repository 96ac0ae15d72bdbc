import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { type Agent, noInput, toolNames, work } from "./agent.ts";

export const toolRunner: Agent = (world, task) => {
  const client = new Anthropic();
  const tools = toolNames.map((name) =>
    betaZodTool({
      name,
      description: name,
      inputSchema: noInput,
      run: (_input, context) => work(world, task, name, context?.signal),
    }),
  );
  let history: readonly Anthropic.Beta.BetaMessageParam[] = [];
  return async ({ text, signal }) => {
    const messages = [...history, { role: "user" as const, content: text }];
    const params = { model: "claude-opus-5", max_tokens: 1024, tools, messages };
    const runner = client.beta.messages.toolRunner(params, { signal });
    try {
      await runner.runUntilDone();
    } finally {
      if (task.remembers) history = runner.params.messages;
    }
  };
};
