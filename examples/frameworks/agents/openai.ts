import OpenAI6 from "openai";
import OpenAI7 from "openai-7.79.0";
import { type Agent, toolNames, work } from "./agent.ts";

function runToolsOf(Client: typeof OpenAI7, parse?: typeof JSON.parse): Agent {
  return (world, task) => {
    const { completions } = new Client().chat;
    const tools = toolNames.map((name) => ({
      type: "function" as const,
      function: {
        name,
        description: name,
        parameters: { type: "object", properties: {} },
        parse: parse as typeof JSON.parse,
        function: (_input: object, runner: { controller: AbortController }) =>
          work(world, task, name, runner.controller.signal),
      },
    }));
    let history: OpenAI7.ChatCompletionMessageParam[] = [];
    return async ({ text, signal }) => {
      const messages = [...history, { role: "user" as const, content: text }];
      const runner = completions.runTools({ model: "gpt-5", messages, tools }, { signal });
      try {
        await runner.done();
      } finally {
        if (task.remembers) history = runner.messages;
      }
    };
  };
}

export const runTools7 = runToolsOf(OpenAI7, JSON.parse);
export const runTools6 = runToolsOf(OpenAI6 as unknown as typeof OpenAI7, JSON.parse);

/** The same with tools that take their arguments as text. */
export const runToolsUnparsed7 = runToolsOf(OpenAI7);

/** One request, with no runner between the signal and the client. */
export const create6: Agent =
  () =>
  ({ text, signal }) =>
    new OpenAI6().chat.completions.create({ model: "gpt-5", messages: [{ role: "user", content: text }] }, { signal });
