import { FunctionTool, InMemoryRunner, LlmAgent, setLogger } from "@google/adk";
import { type Agent, toolNames, work } from "./agent.ts";

// By default the kit prints a line for each request.
setLogger(null);

export const runAsync: Agent = (world, task) => {
  const tools = toolNames.map(
    (name) =>
      new FunctionTool({
        name,
        description: name,
        execute: (_input, context) => work(world, task, name, context?.abortSignal),
      }),
  );
  const runner = new InMemoryRunner({ agent: new LlmAgent({ name: "clerk", model: "gemini-3-flash", tools }) });
  return async ({ thread, text, signal }) => {
    const session = { appName: runner.appName, userId: "customer", sessionId: thread };
    await runner.sessionService.getOrCreateSession(session);
    const newMessage = { role: "user", parts: [{ text }] };
    for await (const _ of runner.runAsync({ ...session, newMessage, abortSignal: signal }));
  };
};
