import { ANY_EFFECTS, ANY_GROUPING } from "../models/caveats.ts";
import type { Call } from "../models/ledger.ts";
import { everyCall, type Property } from "./define.ts";
import { pathOf, recordsAdvice, tableOf } from "./writes.ts";

/** Of the calls that have no status, those that are not a write, a statement or for the model are commands. */
function deedOf(call: Call): string {
  if (pathOf(call)) return `went on to ${call.id}`;
  if (tableOf(call)) return `sent a statement to ${call.id}`;
  const isCommand = call.status === undefined && !call.id.startsWith("model ");
  return isCommand ? `started the command ${JSON.stringify(call.id)}` : `sent a request for ${call.id}`;
}

export const noDispatchAfterCancel: Property = {
  ...everyCall(
    "no-dispatch-after-cancel",
    "No request is sent after the cancel arrived, noticed or not.",
    (call) =>
      call.dispatchesAfterCancel > 0 &&
      (() => `The agent had been told to stop, yet it ${deedOf(call)}.${recordsAdvice(call)}`),
  ),
  // A request to the model is enough.
  needs: ["cancellable", "dispatch", ANY_GROUPING, ANY_EFFECTS],
};
