// Small projects for `init`, all around one agent loop, and the calls that try them.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { stopcheck } from "../cli/run.ts";
import { folder, root } from "./support.ts";

/** Its tool ignores the signal and may refund twice, and a stop leaves the tool call with no result. */
export const loop = `
const tools = [{ type: "function", function: { name: "refund", parameters: { type: "object" } } }];
export async function loop(messages, signal, headers = {}) {
  for (;;) {
    const body = JSON.stringify({ model: "gpt-5", messages, tools });
    const response = await fetch("https://api.openai.com/v1/chat/completions", { method: "POST", body, signal });
    if (!response.ok) throw new Error(await response.text());
    const { message } = (await response.json()).choices[0];
    messages.push(message);
    if (!message.tool_calls) return message.content;
    for (const { id } of message.tool_calls) {
      const post = () => fetch("https://shop.example/refunds", { method: "POST", headers });
      const content = await (await post().catch(post)).text();
      await (await fetch("https://shop.example/mail", { method: "POST" })).text();
      signal?.throwIfAborted();
      messages.push({ role: "tool", tool_call_id: id, content });
    }
  }
}
export const ask = (content, signal) => loop([{ role: "user", content }], signal);
`;

/** A project of ES modules that has the loop, and the packages of the tests. */
export function project(files) {
  const base = folder({ "package.json": '{ "type": "module" }', "lib/loop.js": loop, ...files });
  symlinkSync(join(root, "node_modules"), join(base, "node_modules"));
  return base;
}

/** Runs `init`, which must succeed. */
export async function init(base, ...args) {
  const { code, stdout, stderr } = await stopcheck(base, ["init", ...args]);
  expect(code, stderr).toBe(0);
  const file = /Wrote (.*)\. Check/.exec(stdout)[1];
  return { stdout, stderr, file, suite: readFileSync(join(base, file), "utf8") };
}

/** The verdicts of one property, in the suites as `init` wrote them. */
export async function verdictsIn(base, property = "no-dispatch-after-cancel") {
  const flags = [
    `--property=${property}`,
    "--search=random",
    "--runs=50",

    "--seed=a",
    "--workers=1",
    "--json",
  ];
  const { stdout, stderr } = await stopcheck(base, ["check", ...flags]);
  const report = JSON.parse(stdout || JSON.stringify({ errors: [stderr] }));
  expect(report.errors ?? []).toEqual([]);
  return report.results.map(({ verdict }) => verdict);
}
