// Stands in for a model's API in the scripts of this folder. It is a function, so nothing leaves the process.

const openAiCalls = (names) =>
  names.map((name, index) => ({ index, id: `call_${name}`, type: "function", function: { name, arguments: "{}" } }));

function openAi(names, { stream }) {
  const message = {
    role: "assistant",
    ...(names.length > 0 ? { tool_calls: openAiCalls(names) } : { content: "Done." }),
  };
  const choice = { index: 0, finish_reason: names.length > 0 ? "tool_calls" : "stop" };
  if (!stream) return Response.json({ choices: [{ ...choice, message }] });
  return new Response(`data: ${JSON.stringify({ choices: [{ ...choice, delta: message }] })}\n\ndata: [DONE]\n\n`);
}

function anthropic(names) {
  const content = names.map((name) => ({ type: "tool_use", id: `call_${name}`, name, input: {} }));
  return Response.json({
    role: "assistant",
    content,
    usage: {},
    stop_reason: names.length > 0 ? "tool_use" : "end_turn",
  });
}

function gemini(names) {
  const parts = names.length > 0 ? names.map((name) => ({ functionCall: { name, args: {} } })) : [{ text: "Done." }];
  return Response.json({ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] });
}

/** A `fetch` whose first reply asks for the named tools, and whose later ones do not. `requests` has their bodies. */
export function asksFor(...names) {
  const requests = [];
  async function fetch(url, { body, signal }) {
    signal?.throwIfAborted();
    const request = JSON.parse(body);
    requests.push(request);
    const format = request.contents ? gemini : String(url).includes("/messages") ? anthropic : openAi;
    return format(requests.length === 1 ? names : [], request);
  }
  return { fetch, requests };
}
