import { definePolicy } from "../models/policy.ts";
import { neverHappened } from "./fenced.ts";
import { readOnlyLookup, reconciling } from "./reconciling.ts";

export const trusting = definePolicy({
  ...reconciling,
  name: "trusting",
  description: 'Wrong on purpose: as reconciling, but takes "not-found" for "it never happened".',
  lookup: { ...readOnlyLookup, "not-found": neverHappened },
});
