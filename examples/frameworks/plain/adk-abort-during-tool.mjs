// The stop comes during the first of two tools. The second starts all the same, and the session keeps neither result.
import assert from "node:assert/strict";
import { BaseLlm, FunctionTool, InMemoryRunner, LlmAgent } from "@google/adk";

const histories = [];
class Model extends BaseLlm {
  async *generateContentAsync({ contents }) {
    histories.push(contents.flatMap(({ parts }) => parts.flatMap(Object.keys)));
    const calls = ["charge", "email"].map((name) => ({ functionCall: { name, args: {} } }));
    yield { content: { role: "model", parts: histories.length === 1 ? calls : [{ text: "Done." }] } };
  }
}

const stop = new AbortController();
const started = [];
const tools = ["charge", "email"].map((name) => {
  async function execute(_, { abortSignal }) {
    started.push({ name, aborted: abortSignal.aborted });
    await new Promise(setImmediate);
    stop.abort();
    return "done";
  }
  return new FunctionTool({ name, description: name, execute });
});
const runner = new InMemoryRunner({
  agent: new LlmAgent({ name: "clerk", model: new Model({ model: "fake" }), tools }),
});
const { id } = await runner.sessionService.createSession({ appName: runner.appName, userId: "customer" });
async function ask(text, abortSignal) {
  const newMessage = { role: "user", parts: [{ text }] };
  for await (const _ of runner.runAsync({ userId: "customer", sessionId: id, newMessage, abortSignal }));
}

await ask("Charge, and tell me.", stop.signal);
assert.deepEqual(started, [
  { name: "charge", aborted: false },
  { name: "email", aborted: true },
]);
console.log("The second tool started after the abort.");

await ask("Go on.");
assert.deepEqual(histories[1], ["text", "functionCall", "functionCall", "text"]);
console.log("The next turn sent both calls with no result, though both tools had finished.");
