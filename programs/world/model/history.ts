// The rule that every vendor has for a conversation: one result for each tool call, and none for any other.
import type { HistoryFault } from "../../../models/program-facts.ts";
import type { Process } from "../../process/process.ts";

type ToolCall = { readonly type: "call"; readonly id: string; readonly tool: string };

/** A result has the `id` of the call that it answers. */
export type ToolEntry = ToolCall | { readonly type: "result"; readonly id: string };

/** With `byName`, a result may name its call's tool in place of the call's ID. */
function faultsOf(history: readonly ToolEntry[], byName: boolean): HistoryFault[] {
  const faults: HistoryFault[] = [];
  const open: ToolCall[] = [];
  const answered = new Set<string>();
  for (const entry of history) {
    const { id } = entry;
    if (entry.type === "call") {
      open.push(entry);
      continue;
    }
    const index = open.findIndex((call) => call.id === id || (byName && call.tool === id));
    if (index >= 0) open.splice(index, 1);
    else if (answered.has(id)) faults.push({ id, text: `a second result for the tool call ${id}` });
    else faults.push({ id, text: `a result for ${id}, with no such tool call before it` });
    answered.add(id);
  }
  return [...open.map(({ id, tool }) => ({ id, text: `no result for the tool call ${id} to ${tool}` })), ...faults];
}

/** Tells the environment of one request to the model, and returns what is wrong with its history. */
export function checkHistory(process: Process, history: readonly ToolEntry[], byName = false): HistoryFault[] {
  const faults = faultsOf(history, byName);
  process.submit({ type: "history", faults });
  return faults;
}

/** The 400 for such a request. Its body has the fields that any of the vendors' SDKs read. */
export function refuseHistory(faults: readonly HistoryFault[]): Response {
  const message = `The request's history has ${faults.map(({ text }) => text).join(" and ")}.`;
  const error = { type: "invalid_request_error", status: "INVALID_ARGUMENT", code: 400, message };
  return Response.json({ type: "error", error }, { status: 400 });
}
