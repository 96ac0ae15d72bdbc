import { everyCall } from "./define.ts";

// The other half of this rule, that a lookup changes nothing at the provider, is a fact about the provider's
// statechart and not about a run; test/models/provider.test.ts checks it in every state of every provider.
export const readOnlyReconciliation = everyCall(
  "read-only-reconciliation",
  "A call is not sent again after its tool lost track of it.",
  (call) =>
    call.dispatchesAfterLostTrack > 0 && `The tool had lost track of ${call.id}, yet it sent the request again.`,
);
