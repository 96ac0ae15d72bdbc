// The stop comes as the model's reply is announced. Version 6 starts the tool. So does 7, if the tool has no `parse`.
import assert from "node:assert/strict";
import OpenAI6 from "openai";
import OpenAI7 from "openai-7.79.0";
import { asksFor } from "./fake-model.mjs";

async function startsAfterAbort(OpenAI, parse) {
  const stop = new AbortController();
  let late = false;
  const charge = () => {
    late = stop.signal.aborted;
  };
  const tools = [{ type: "function", function: { function: charge, parameters: {}, parse } }];
  const runner = new OpenAI({ apiKey: "unused", fetch: asksFor("charge").fetch }).chat.completions.runTools(
    { model: "gpt-5", tools, messages: [{ role: "user", content: "Charge." }] },
    { signal: stop.signal },
  );
  await assert.rejects(runner.on("chatCompletion", () => stop.abort()).done(), OpenAI.APIUserAbortError);
  return late;
}

assert.equal(await startsAfterAbort(OpenAI6, JSON.parse), true);
assert.equal(await startsAfterAbort(OpenAI7, undefined), true);
assert.equal(await startsAfterAbort(OpenAI7, JSON.parse), false);
console.log("openai 6 started a tool after the abort, and so did 7 for a tool with no parse.");
