import { everyCall } from "./define.ts";

export const stableStatus = everyCall(
  "stable-status",
  "A status that makes a claim never changes, except by a compensation.",
  (call) =>
    call.retracted !== undefined &&
    `The tool reported ${call.id} as "${call.retracted}", then changed it to "${call.status}".`,
);
