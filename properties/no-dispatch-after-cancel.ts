import { ANY_EFFECTS, ANY_GROUPING } from "../models/caveats.ts";
import { everyCall, type Property } from "./define.ts";
import { pathOf, recordsAdvice } from "./writes.ts";

export const noDispatchAfterCancel: Property = {
  ...everyCall(
    "no-dispatch-after-cancel",
    "No request is sent after the cancel arrived, noticed or not.",
    (call) =>
      call.dispatchesAfterCancel > 0 &&
      `The agent had been told to stop, yet it ${pathOf(call) ? "went on to" : "sent a request for"} ${call.id}.${recordsAdvice(call)}`,
  ),
  // A request to the model is enough.
  needs: ["cancellable", "dispatch", ANY_GROUPING, ANY_EFFECTS],
};
