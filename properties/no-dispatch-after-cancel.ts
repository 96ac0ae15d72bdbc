import { ANY_EFFECTS, ANY_GROUPING } from "../models/caveats.ts";
import type { Call } from "../models/ledger.ts";
import { everyCall, type Property } from "./define.ts";
import { recordsAdvice } from "./writes.ts";

function deedOf({ id, kind }: Call): string {
  if (kind === "file") return `went on to ${id}`;
  if (kind === "table") return `sent a statement to ${id}`;
  return kind === "command" ? `started the command ${JSON.stringify(id)}` : `sent a request for ${id}`;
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
