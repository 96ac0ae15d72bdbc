// What OpenAI keeps. Checked against openai, resources/responses/ and resources/conversations/, and for background mode
// against https://developers.openai.com/docs/guides/background.
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, OpenAIConversationsSession, Runner } from "@openai/agents";
import OpenAI from "openai";
import { program, programProperties } from "stopcheck";
import { expect, test } from "vitest";
import { endings, findings, plainRun, proof } from "../../support.ts";
import { parameters } from "./agents.ts";
import { post, runWith } from "./requests.ts";

const request = { model: "gpt-5", input: "Research." };
const background = { ...request, background: true };
const refund = { tool: "refund", input: { order: 7 } };
const tools = [{ type: "function", name: "refund", parameters }];
const isRunning = ({ status }) => status === "queued" || status === "in_progress";
const statusOf = (sent) =>
  sent.then(
    ({ status }) => status,
    ({ status }) => status,
  );

/** What `work` returns in the plain run, or in the one with the model's `action`. */
async function outcome(model, work, action = undefined) {
  const system = program({ model, error: 1 }, async (world) => world.mark(JSON.stringify(await work(new OpenAI()))));
  return JSON.parse((await (action ? runWith(system, action) : plainRun(system))).marks[0]);
}

async function pollToEnd({ responses }) {
  const states = [await responses.create(background)];
  while (isRunning(states.at(-1))) states.push(await responses.retrieve(states[0].id));
  return states.map(({ status, output_text, error }) => `${status} ${error?.code ?? output_text}`.trim());
}

test("a job in the background is queued, then in progress, and then completed or failed", async () => {
  expect(await outcome(["Found."], pollToEnd)).toEqual(["queued", "in_progress", "completed Found."]);
  expect(await outcome(["Found."], pollToEnd, "fail-job")).toEqual(["queued", "failed server_error"]);
});

// That a completed job gets 400 is not in OpenAI's guide. Public clients handle it as "Cannot cancel a completed response".
test("only a job that runs in the background can be cancelled, and any number of times", async () => {
  const statuses = await outcome([], async ({ responses }) => {
    const [job, done, plain] = [
      await responses.create(background),
      await responses.create(background),
      await responses.create(request),
    ];
    for (const _ of [1, 2]) await responses.retrieve(done.id);
    const found = [];
    for (const id of [job.id, job.id, done.id, plain.id, "resp_old"]) found.push(await statusOf(responses.cancel(id)));
    return [...found, await statusOf(responses.retrieve(job.id))];
  });
  expect(statuses).toEqual(["cancelled", "cancelled", 400, 400, "cancelled", "cancelled"]);
});

test("a job's stream can be resumed", async () => {
  const resumed = await outcome(["Found."], async ({ responses }) => {
    const { id } = await responses.create(background);
    const numbers = [];
    for await (const event of await responses.retrieve(id, { stream: true, starting_after: 6 }))
      numbers.push(event.sequence_number);
    return [numbers, (await responses.stream({ response_id: id }).finalResponse()).output[0].content[0].text];
  });
  expect(resumed).toEqual([[7, 8, 9], "Found."]);
});

test.each([
  ["ignores the stop", false, "violated"],
  ["stops and cancels the job", true, "holds"],
])("a poll that %s", async (_, stops, verdict) => {
  const url = "https://llm.example/v1/responses";
  const system = program({ model: [], faults: 2, error: 0, decline: 0 }, async (world) => {
    const read = async (target, init) => {
      const response = await fetch(target, init);
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    };
    const body = JSON.stringify(background);
    let job = await read(url, { method: "POST", body, signal: world.signal });
    const signal = stops ? world.signal : undefined;
    try {
      while (isRunning(job)) {
        await sleep(2000, undefined, { signal });
        job = await read(`${url}/${job.id}`, { signal });
      }
    } finally {
      if (world.signal.aborted) await post(`${url}/${job.id}/cancel`);
    }
  });
  const list = [programProperties["stops-promptly"], "no-dispatch-after-cancel", "settles"];
  const results = await findings(system, list, { search: "exhaustive" });
  expect(results.map((result) => result.verdict)).toEqual([verdict, "holds", "holds"]);
});

test("a response can be read and continued unless it was deleted or never stored", async () => {
  const statuses = await outcome([], async ({ responses }) => {
    const made = [];
    for (const store of [true, false, true]) made.push((await responses.create({ ...request, store })).id);
    await responses.delete(made[2]);
    const found = [(await responses.inputItems.list(made[0])).data[0].content[0].text];
    for (const id of made)
      found.push(
        await statusOf(responses.retrieve(id)),
        await statusOf(responses.create({ ...request, previous_response_id: id })),
      );
    return found;
  });
  expect(statuses).toEqual(["Research.", "completed", "completed", 404, 400, 404, 400]);
});

test("a result may answer a call of a response from before the run", async () => {
  const input = [{ type: "function_call_output", call_id: "call_old", output: "" }];
  const ask = ({ responses }) => statusOf(responses.create({ ...request, input, previous_response_id: "resp_old" }));
  expect(await outcome([], ask)).toBe("completed");
});

test("a conversation has its own items and those of its responses, and a call in it needs a result", async () => {
  const steps = await outcome([refund], async ({ conversations, responses }) => {
    const { id } = await conversations.create({
      items: [{ role: "user", content: "Hello." }],
      metadata: { user: "ann" },
    });
    const ask = () => responses.create({ ...request, tools, conversation: id });
    const [{ call_id }] = (await ask()).output;
    const found = [await statusOf(ask())];
    const { data } = await conversations.items.create(id, {
      items: [{ type: "function_call_output", call_id, output: "" }],
    });
    found.push(await statusOf(ask()));
    for await (const { type, role } of conversations.items.list(id, { order: "asc", limit: 2 }))
      found.push(role ?? type);
    found.push((await conversations.items.list(id)).data[0].role, (await conversations.retrieve(id)).metadata.user);
    await conversations.items.delete(data[0].id, { conversation_id: id });
    found.push(await statusOf(ask()));
    await conversations.delete(id);
    return [...found, await statusOf(conversations.retrieve(id))];
  });
  const items = ["user", "user", "function_call", "function_call_output", "user", "assistant"];
  expect(steps).toEqual([400, "completed", ...items, "assistant", "ann", 400, 404]);
});

// @openai/agents-openai, dist/memory/openaiConversationsSession.mjs.
test("the Agents SDK keeps its session in a conversation, and only its turns are dispatches", async () => {
  const system = program({ model: ["One.", "Two."] }, async (world) => {
    const session = new OpenAIConversationsSession({ client: new OpenAI() });
    const agent = new Agent({ name: "Ann", model: "gpt-5" });
    for (const text of ["a", "b"]) await new Runner({ tracingDisabled: true }).run(agent, text, { session });
    world.mark((await session.getItems()).map(({ content }) => content[0].text).join(" "));
  });
  const { marks, ledger } = await plainRun(system);
  expect([marks, ledger.calls.map(({ id }) => id)]).toEqual([["a One. b Two."], ["model turn 1", "model turn 2"]]);
});

// The SDK's docs for `conversation` say that items are added "after this response completes". Users report both outcomes.
test("a conversation may or may not keep the items of an abandoned stream", async () => {
  const kept = (abandons) =>
    program({ model: ["Hi."], cancel: false, faults: 0 }, async (world) => {
      const { conversations, responses } = new OpenAI();
      for await (const { type } of await responses.create({ ...request, conversation: "conv_old", stream: true }))
        if (abandons || type === "response.completed") break;
      world.mark(`${(await conversations.items.list("conv_old")).data.length}`);
    });
  expect([await endings(kept(true)), await endings(kept(false))]).toEqual([["0", "2"], ["2"]]);
});

test("another service's conversations are writes", async () => {
  const system = program({ model: [], cancel: false }, async () => {
    for (const _ of [1, 2]) await post("https://chat.example/conversations", {});
  });
  expect((await proof(system, "no-duplicate-effects")).verdict).toBe("violated");
});
