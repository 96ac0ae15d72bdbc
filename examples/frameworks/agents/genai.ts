import { type CallableTool, GoogleGenAI } from "genai-3";
import { type Agent, toolNames, work } from "./agent.ts";

/** Automatic function calling. The client gives a tool no signal, so each takes the turn's own. */
export const generateContent: Agent = (world, task) => {
  // The client retries only if it is told to.
  const { models } = new GoogleGenAI({ httpOptions: { retryOptions: { attempts: 2 } } });
  return ({ text, signal }) => {
    const tools = toolNames.map(
      (name): CallableTool => ({
        tool: async () => ({ functionDeclarations: [{ name }] }),
        async callTool(calls) {
          const call = calls.find((each) => each.name === name);
          if (call === undefined) return [];
          return [
            { functionResponse: { id: call.id, name, response: { receipt: await work(world, task, name, signal) } } },
          ];
        },
      }),
    );
    return models.generateContent({ model: "gemini-3-flash", contents: text, config: { tools, abortSignal: signal } });
  };
};
