// The rule that every vendor has for a conversation: one result for each tool call, and none for any other.
// Most also want the results straight after their calls. A vendor's other rules are in its format.

import { guess, seen } from "../../../checker/caveat.ts";
import type { HistoryFault } from "../../../models/program-facts.ts";
import type { Port } from "../port.ts";
import { type Entry, type Format, isOwnId, shownId } from "./formats/format.ts";

type Call = Extract<Entry, { type: "call" }>;
type Rules = Pick<Format, "resultsByName" | "resultsNext">;

const AFTER_CANCEL = "model request after the cancel";
const NO_NEXT_TURN = guess(
  "no-next-turn",
  "No run asks the model after the cancel, so the history that a cancel leaves was never checked. Have the program catch the abort and send the user's next message.",
  { about: "model request", given: ["cancel"], unless: [AFTER_CANCEL] },
);

function faultsOf(history: readonly Entry[], { resultsByName, resultsNext }: Rules): HistoryFault[] {
  const faults: HistoryFault[] = [];
  const open: Call[] = [];
  const answered = new Set<string>();
  /** The open calls that other content has followed, so that their results can only come too late. */
  const overdue = new Set<Call>();
  let replying = false;
  let hasUnseenCalls = false;
  for (const entry of history) {
    const isReply = entry.type === "call" || entry.type === "assistant";
    const isOtherContent = "text" in entry && !entry.besideTools;
    const interrupts = isOtherContent || (isReply && !replying);
    replying = isReply;
    if (resultsNext && interrupts) for (const call of open) overdue.add(call);
    hasUnseenCalls ||= "text" in entry && entry.unseen === true;
    if (!("id" in entry)) continue;
    const { id } = entry;
    if (entry.type === "call") {
      open.push(entry);
      continue;
    }
    const index = open.findIndex((call) => call.id === id || (resultsByName && call.tool === id));
    if (index >= 0) {
      if (open.splice(index, 1).some((call) => overdue.has(call)))
        faults.push({ id, text: `other content between the tool call ${shownId(id)} and its result` });
    } else if (answered.has(id)) faults.push({ id, text: `a second result for the tool call ${shownId(id)}` });
    else if (!hasUnseenCalls || isOwnId(id))
      faults.push({ id, text: `a result for ${shownId(id)}, with no such tool call before it` });
    answered.add(id);
  }
  return [
    ...open.map(({ id, tool }) => ({ id, text: `no result for the tool call ${shownId(id)} to ${tool}` })),
    ...faults,
  ];
}

/** Tells the environment of one request to the model, and returns what is wrong with its history, `ofVendor` included. */
export function checkHistory(
  port: Port,
  history: readonly Entry[],
  rules: Rules = {},
  ofVendor: readonly HistoryFault[] = [],
): HistoryFault[] {
  const faults = [...faultsOf(history, rules), ...ofVendor];
  port.caveat(seen("model request"));
  port.caveat(port.stopped ? seen(AFTER_CANCEL) : NO_NEXT_TURN);
  for (const fault of faults) port.append("historyFaults", fault, { ...fault, ...port.place });
  return faults;
}

/** The 400 for a request with these faults. Its body has the fields that any of the vendors' SDKs read. */
export function refuseHistory(faults: readonly HistoryFault[]): Response {
  const message = `The request's history has ${faults.map(({ text }) => text).join(" and ")}.`;
  const error = { type: "invalid_request_error", status: "INVALID_ARGUMENT", code: 400, message };
  return Response.json({ type: "error", error }, { status: 400 });
}
