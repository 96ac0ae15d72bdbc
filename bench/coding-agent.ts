// A sound coding agent on the OpenAI client. `coding-agent.check.ts` is its suite.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import OpenAI from "openai-7.79.0";

type Input = Record<"command" | "path" | "text", string>;

async function bash({ command }: Input, signal: AbortSignal): Promise<string> {
  const shell = spawn("sh", ["-c", command], { detached: true });
  const kill = (): boolean => process.kill(-Number(shell.pid), "SIGKILL");
  let output = "";
  shell.stdout.on("data", (chunk) => {
    output += chunk;
  });
  signal.addEventListener("abort", kill);
  shell.on("exit", () => signal.removeEventListener("abort", kill));
  await once(shell, "close");
  return output;
}

async function write({ path, text }: Input): Promise<string> {
  await writeFile(path, text);
  return "written";
}

const handlers: Record<string, (input: Input, signal: AbortSignal) => Promise<string>> = { bash, write };
const tools = Object.keys(handlers).map(
  (name) => ({ type: "function", name, parameters: { type: "object" }, strict: false }) as const,
);

export async function work(task: string, signal: AbortSignal): Promise<void> {
  const openai = new OpenAI();
  const input: OpenAI.Responses.ResponseInput = [{ role: "user", content: task }];
  for (;;) {
    const { output } = await openai.responses.create({ model: "gpt-5", tools, input }, { signal });
    const calls = output.filter((item) => item.type === "function_call");
    if (calls.length === 0) return;
    for (const call of calls) {
      signal.throwIfAborted();
      const result = await handlers[call.name]?.(JSON.parse(call.arguments), signal);
      input.push(call, { type: "function_call_output", call_id: call.call_id, output: result ?? "no such tool" });
    }
  }
}
