import { everyCall } from "./define.ts";

export const knownOutcome = everyCall(
  "known-outcome",
  "The run does not end with a call whose outcome is unknown or unresolved.",
  (call, { ended }) =>
    ended &&
    (call.status === "cancelled-outcome-unknown" || call.status === "unresolved") &&
    `The run ended with ${call.id} "${call.status}": the agent cannot say whether it happened.`,
);
