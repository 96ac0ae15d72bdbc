import { neverHappened } from "./fenced.ts";
import { readOnlyLookup, reconciling } from "./reconciling.ts";
import { wrongOnPurpose } from "./wrong-on-purpose.ts";

export const trusting = wrongOnPurpose({
  ...reconciling,
  name: "trusting",
  description: 'as reconciling, but takes "not-found" for "it never happened".',
  lookup: { ...readOnlyLookup, "not-found": neverHappened },
});
