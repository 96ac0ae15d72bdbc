// The rule that every vendor has for a conversation: one result for each tool call, and none for any other.
import type { Process } from "../process/process.ts";

/** The tool calls and results in one request to the model, in order. */
export interface ToolHistory {
  readonly calls: readonly { readonly id: string; readonly tool?: string | undefined }[];
  /** The ID of the call that each result answers. */
  readonly results: readonly string[];
}

/** Tells the environment of a request's history. Returns what is wrong with it, as noun phrases. */
export function checkHistory(process: Process, { calls, results }: ToolHistory): string[] {
  const faults = [...new Set([...calls.map(({ id }) => id), ...results])].flatMap((id) => {
    const asked = calls.filter((call) => call.id === id);
    const answers = results.filter((other) => other === id).length;
    if (answers === asked.length) return [];
    const [first] = asked;
    if (first === undefined) return { id, text: `a result for the tool call ${id}, which is not in that history` };
    const count = answers === 0 ? "no result" : `${answers} result${answers > 1 ? "s" : ""}`;
    const times = asked.length > 1 ? `, which it has ${asked.length} times` : "";
    return { id, text: `${count} for the tool call ${id}${first.tool ? ` to ${first.tool}` : ""}${times}` };
  });
  process.submit({ type: "history", faults });
  return faults.map(({ text }) => text);
}
